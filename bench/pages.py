"""How the changes, the conversation and the inbox cope with size."""

from pathlib import Path
from statistics import median

from common import Event, in_browser, p95, row, table
from running_server import Server, commit, eventually, git, temporary_home

RUNS = 7
WHEEL_TURNS = 150
# Each has five lines removed and five added.
FUNCTIONS_IN_A_FILE = 10


def module(number: int, version: int) -> str:
    def function(name: int) -> str:
        body = "".join(f"    total = scale(total, {line}) + rates[{version}]  # part {line}\n" for line in range(5))
        return f"def price_{number}_{name}(rates, total):\n{body}    return total\n\n\n"

    return "from shop.base import scale\n\n\n" + "".join(function(name) for name in range(FUNCTIONS_IN_A_FILE))


def change(session: str, folder: Path, lines: int, version: int) -> list[Event]:
    writes: list[Event] = [
        {
            "tool_name": "write",
            "input": {"path": f"shop/part_{number}.py", "content": module(number, version)},
            "reasoning": f"`price_{number}_0` and its neighbours read the wrong rate, so they have to use the new one.",
        }
        for number in range(lines // (10 * FUNCTIONS_IN_A_FILE))
    ]
    events: list[Event] = [{"prompt": "Use the new rates."}, *writes]
    return [{"session_id": session, "seq": seq, "cwd": str(folder), **event} for seq, event in enumerate(events)]


def conversation(session: str, folder: Path, messages: int) -> list[Event]:
    reply = "The rate comes from `price_0_{}`, which **rounds** twice.\n\n- It calls `scale`.\n- No test has it.\n\n"
    read = {"tool_name": "read", "input": {"path": "shop/part_0.py"}, "output": {"content": module(0, 0)}}
    turns: list[list[Event]] = [
        [{"prompt": f"Why is order {turn} a cent short?"}, read, {"reply": reply.format(turn % 10) * 3}]
        for turn in range(messages // 2)
    ]
    events = [event for turn in turns for event in turn]
    return [{"session_id": session, "seq": seq, "cwd": str(folder), **event} for seq, event in enumerate(events)]


def store(server: Server, events: list[Event]) -> None:
    server.post("/api/events", events)
    server.report(events[0]["session_id"])


def fill_inbox(server: Server, folder: Path, sessions: range) -> None:
    for first in sessions[::100]:
        edits = [
            {
                "session_id": f"task-{number}",
                "cwd": str(folder),
                "prompt": f"Task {number}",
                "tool_name": "write",
                "input": {"path": "shop/base.py", "content": f"def scale(total, by):\n    return total * {number}\n"},
            }
            for number in range(first, first + 100)
        ]
        server.post("/api/events", edits)
    eventually(lambda: server.get("/api/pages/inbox")["being_analysed"] == 0, seconds=3600)


def compare(what: str, against: str, small: list[float], large: list[float]) -> None:
    base, time = median(small), median(large)
    row(what, f"{time:.0f} ms", f"{against}, {base:.0f} ms", f"{time / base:.2f}")


def in_turn(server: Server, selector: str, paths: list[str]) -> tuple[list[float], list[float]]:
    """The paths are small and large by turns. The first two warm the browser up."""
    times = in_browser(server, "showing", paths, selector)[2:]
    return times[::2], times[1::2]


def scroll(what: str, server: Server, path: str, pane: str) -> None:
    longest = in_browser(server, "scrolling", path, pane, WHEEL_TURNS)
    row(f"Scrolling {what}: the longest task of a turn of the wheel, 95th percentile", f"{p95(longest):.0f} ms", "", "")


def measure_sessions(server: Server, folder: Path) -> None:
    paths = []
    for run in range(RUNS + 1):
        for lines in (100, 10_000):
            store(server, change(f"change-{lines}-{run}", folder, lines, run + 1))
            paths.append(f"/sessions/change-{lines}-{run}?tab=changes")
    compare("The first hunk of 10,000 lines, never opened before", "100 lines", *in_turn(server, ".line", paths))
    compare("The same, opened again", "100 lines", *in_turn(server, ".line", paths[-2:] * (RUNS + 1)))
    scroll("that diff", server, paths[-1], ".reading")
    for messages in (20, 2000):
        store(server, conversation(f"talk-{messages}", folder, messages))
    paths = [f"/sessions/talk-{messages}?tab=conversation" for messages in (20, 2000)]
    compare("The first of 2,000 messages", "20 messages", *in_turn(server, ".message", paths * (RUNS + 1)))
    scroll("that conversation", server, paths[-1], ".reading")


def measure_branches(server: Server, folder: Path) -> None:
    """Each is one commit, with the session that wrote it."""
    paths = []
    for run in range(RUNS + 1):
        for lines in (100, 10_000):
            name, version = f"branch-{lines}-{run}", 100 + run
            events = change(name, folder, lines, version)
            store(server, events)
            git(folder, "switch", "--quiet", "--create", name)
            commit(folder, {it["input"]["path"]: it["input"]["content"] for it in events if "input" in it})
            git(folder, "switch", "--quiet", "main")
            paths.append(f"/changes?repository={folder.name}&branch={name}")
    compare("The same as a branch, never opened before", "100 lines", *in_turn(server, ".line", paths))


def measure_inboxes(few: Server, many: Server, folder: Path) -> None:
    fill_inbox(few, folder, range(100))
    fill_inbox(many, folder, range(10_000))
    small, large = (in_browser(it, "showing", ["/"] * (RUNS + 2), ".session-row")[2:] for it in (few, many))
    compare("An inbox of 10,000 sessions", "100 sessions", small, large)
    scroll("that inbox", many, "/", ".sheet")


if __name__ == "__main__":
    with temporary_home() as first, temporary_home() as second, temporary_home() as third:
        shop = first.home / "shop"
        modules = {f"shop/part_{number}.py": module(number, 0) for number in range(100)}
        base = {"shop/base.py": "def scale(total, by):\n    return total * by\n"}
        commit(shop, modules | base)
        table("In Chromium", "Time", "Against", "Ratio")
        measure_sessions(first.start(), shop)
        measure_branches(first, shop)
        first.stop()
        # The inbox reads no code, and sessions in one file are soonest analysed.
        commit(first.home / "stall", base)
        measure_inboxes(second.start(), third.start(), first.home / "stall")
