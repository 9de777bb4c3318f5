"""How the session page copes with length and with crowds."""

from statistics import median

from common import committed_copy, in_browser, p95, row, session, table
from running_server import temporary_home

with temporary_home() as server:
    crowds = {
        f"crowd_{size}/uses_{part}.py": f"from crowd_{size}.hub import hub_{size}\n"
        + "".join(f"def use_{n}():\n    hub_{size}()\n" for n in range(10))
        for size in (20, 2000)
        for part in range(size // 10)
    } | {f"crowd_{size}/hub.py": f"def hub_{size}():\n    pass\n" for size in (20, 2000)}
    django = committed_copy(server.start(), "django", crowds)
    for steps in (100, 10_000):
        server.post("/api/events", session(str(steps), django, steps))
        server.report(str(steps))

    def compare(what: str, against: str, small: str, large: str) -> None:
        times = in_browser(server, "opening", [small, large], 8)[2:]
        base, time = median(times[::2]), median(times[1::2])
        row(what, f"{time:.0f} ms", f"{against}, {base:.0f} ms", f"{time / base:.2f}")

    table("On Django, in Chromium", "Time", "Against", "Ratio")
    compare("Opening a session of 10,000 steps", "100 steps", "/sessions/100", "/sessions/10000")
    hubs = [server.graphql(f'{{ symbol(name: "hub_{size}") {{ id }} }}')["symbol"]["id"] for size in (20, 2000)]
    compare("Opening a symbol with 2,000 callers", "20 callers", *(f"/sessions/100?focus={hub}" for hub in hubs))
    row(
        "A step change in the long session, 95th percentile",
        f"{p95(in_browser(server, 'stepping', '/sessions/10000?step=5000', 100)):.0f} ms",
        "",
        "",
    )
