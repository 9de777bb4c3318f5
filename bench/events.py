"""What one more event costs as its session grows, and how soon it is on the screen."""

import gzip
import statistics
from dataclasses import dataclass
from pathlib import Path

from common import BASELINE, Connection, committed_copy, in_browser, p95, row, session, table, timed
from running_server import Server, temporary_home

EVENTS = 100
SHORT, LONG, ON_SCREEN = 100, 2000, 1000


@dataclass
class Cost:
    milliseconds: float
    kilobytes: float


def log_position(server: Server) -> int:
    """How much Postgres has written to its log, which every change of a row goes through."""
    return int(server.psql("--command", "SELECT pg_current_wal_insert_lsn() - '0/0'"))


def begin(server: Server, repository: Path, steps: int) -> str:
    """Leaves a session running at this step. Its last ten steps come one at a time."""
    name = f"{repository.name}-{steps}"
    events = session(name, repository, steps)
    for batch in [events[:-10], *([event] for event in events[-10:])]:
        server.post("/api/events", batch)
        server.get(f"/api/sessions/{name}")
    return name


def costs(server: Server, repository: Path) -> dict[int, Cost]:
    """The mean, from posting an event until its analysis is stored. The two sessions take turns, ten events each."""
    connection = Connection(server)
    names = {steps: begin(server, repository, steps) for steps in (SHORT, LONG)}
    totals = {steps: Cost(0, 0) for steps in names}

    def post(name: str, event: object) -> None:
        connection.send("/api/events", event)
        connection.send(f"/api/sessions/{name}")

    for done in range(0, EVENTS, 10):
        for steps, name in names.items():
            events = session(name, repository, 10, steps + done)
            before = log_position(server)
            totals[steps].milliseconds += sum(timed(post, name, event) for event in events) / EVENTS
            totals[steps].kilobytes += (log_position(server) - before) / 1000 / EVENTS
    return totals


def measured(binary: Path | None) -> tuple[dict[int, Cost], dict[str, list[float]]]:
    with temporary_home() as server:
        server.binary = binary or server.binary
        django = committed_copy(server.start(), "django")
        cost = costs(server, django)
        name = begin(server, django, ON_SCREEN)
        page = f"/sessions/{name}"
        return cost, {
            "From event to pixels": in_browser(server, "arriving", page, session(name, django, 60, ON_SCREEN)),
            "A step change": in_browser(server, "stepping", f"{page}?step={ON_SCREEN // 2}", 100),
        }


def gzipped_wasm_bytes() -> int:
    with temporary_home() as server:
        return len(gzip.compress(Connection(server.start()).send("/pkg/sightline_bg.wasm")))


def main() -> None:
    runs = {"Now": measured(None)} | ({"Baseline": measured(BASELINE)} if BASELINE else {})
    table("An event on Django", f"After step {SHORT}", f"After step {LONG:,}", "Ratio")
    for title, (cost, _) in runs.items():
        for measure, field, unit in [("time", "milliseconds", "ms"), ("bytes written", "kilobytes", "kB")]:
            short, long = (getattr(cost[steps], field) for steps in (SHORT, LONG))
            row(f"{title}: {measure}", f"{short:.1f} {unit}", f"{long:.1f} {unit}", f"{long / short:.2f}")
    table(f"At step {ON_SCREEN:,}, in Chromium", "Median", "95th percentile", "The baseline's", "Ratio")
    for measure, times in runs["Now"][1].items():
        baseline = p95(runs["Baseline"][1][measure]) if BASELINE else None
        compared = (f"{baseline:.0f} ms", f"{p95(times) / baseline:.2f}") if baseline else ("", "")
        row(measure, f"{statistics.median(times):.0f} ms", f"{p95(times):.0f} ms", *compared)
    print(f"\nThe WASM is {gzipped_wasm_bytes() / 1e6:.2f} MB gzipped.")


if __name__ == "__main__":
    main()
