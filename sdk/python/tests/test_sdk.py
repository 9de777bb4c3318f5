import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from running_server import eventually

import sightline


def test_declared_tools_give_reads_edits_and_a_verdict(server, shop):
    @sightline.track(reads="path")
    def look(path):
        return (shop / path).read_text()

    @sightline.track(action_type="FIX", edits="path")
    async def widen(path):
        (shop / path).write_text((shop / path).read_text().replace("(self)", "(self, rate)"))

    with sightline.session("declared", cwd=shop) as session:
        session.prompt("Add tax.")
        look("checkout.py")
        asyncio.run(widen("cart.py"))

    [changed] = server.report("declared")["changed"]
    assert {caller["name"]: caller["shown"] for caller in changed["callers"]} == {"checkout": True, "render": False}
    assert [step["kind"] for step in server.steps("declared")] == ["ANALYZE", "FIX"]


def test_calls_from_many_threads_are_all_kept(server, shop):
    double = sightline.track(lambda number: number * 2)
    with sightline.session("threads", cwd=shop), ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(double, range(200))) == 39800
    assert server.report("threads")["tool_calls"] == 200


def test_a_tools_error_is_its_own_and_odd_values_raise_nothing(server, shop):
    class Hostile:
        def __repr__(self):
            raise RuntimeError

    @sightline.track
    def fail(value):
        raise KeyError("mine")

    loop = []
    loop.append(loop)
    with sightline.session("odd", cwd=shop):
        for value in [Hostile(), loop, float("nan"), b"\xff", "\ud800"]:
            with pytest.raises(KeyError, match="mine"):
                fail(value)
    assert [step["outcome"] for step in server.steps("odd")] == ["failed"] * 5


def test_events_wait_on_disk_without_their_secrets_until_a_server_runs(make_home, shop, monkeypatch):
    home, secret = make_home(), "sk-" + "a1B2" * 10
    monkeypatch.setenv("SIGHTLINE_DATA_DIR", str(home.data))
    with sightline.session("spooled", cwd=shop) as session:
        session.record("shell", {"command": f"echo {secret}"}, "done")
    spooled = "".join(file.read_text() for file in home.data.rglob("*") if file.is_file())
    assert "echo" in spooled
    assert secret not in spooled
    home.start()
    assert eventually(lambda: home.request("/api/sessions/spooled/report")[2].get("tool_calls")) == 1
