"""How much a team's database grows for each developer and month, and what it costs to drop the sessions again."""

import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from clones import borrowed, session_logs
from common import clone, row, table
from running_server import Server, temporary_home

PROJECTS = ["git-sync", "context-evaluator"]
MEGABYTE = 1e6


def developer_month(log: str) -> tuple[str, str] | None:
    """A developer is known by the home folder in which the session ran."""
    home = re.search(r'"cwd": ?"/(?:Users|home)/([^/"]+)', log)
    month = re.search(r'"timestamp": ?"(\d{4}-\d\d)', log)
    return (home[1], month[1]) if home and month else None


def stored_bytes(server: Server) -> int:
    server.psql("--command", "VACUUM")
    return int(server.metric("database_bytes"))


def measure(name: str, origin: Path, scratch: Path) -> None:
    repository = borrowed(origin, scratch / name)
    logs = scratch / f"{name}-logs"
    logs.mkdir()
    log_bytes = Counter[tuple[str, str]]()
    for number, (_, log) in enumerate(session_logs(origin)):
        if key := developer_month(log):
            log_bytes[key] += (logs / f"{number}.jsonl").write_text(log)
    with temporary_home() as server:
        empty = stored_bytes(server.start())
        started = time.monotonic()
        server.output("import", logs, "--repo", repository)
        importing = time.monotonic() - started
        grown = stored_bytes(server) - empty
        sessions = len(server.get("/api/sessions"))
        server.psql("--command", "UPDATE sessions SET changed_at = now() - interval '2 days'")
        with temporary_home(database_url=server.postgres_url(), retention_days="1") as second:
            second.start()
            started = time.monotonic()
            while (
                server.psql("--command", "SELECT EXISTS (SELECT FROM sessions UNION ALL SELECT FROM contents)") == "t"
            ):
                time.sleep(0.05)
            dropping = time.monotonic() - started
        left = stored_bytes(server) - empty
    busiest = grown * max(log_bytes.values()) / log_bytes.total()
    row(
        name,
        f"{sessions}",
        f"{len(log_bytes)}",
        f"{grown / MEGABYTE:.0f} MB, {grown / log_bytes.total():.2f} of the logs",
        f"{grown / len(log_bytes) / MEGABYTE:.0f} MB; the busiest {busiest / MEGABYTE:.0f} MB",
        f"{dropping:.1f} s, {dropping / importing:.2f} of the import",
    )
    print(f"{name}: {left / MEGABYTE:.0f} MB stay with Postgres, to be used again", file=sys.stderr)


def main() -> None:
    table("Repository", "Sessions", "Developer-months", "Database", "For each developer-month", "Dropping them all")
    with tempfile.TemporaryDirectory() as scratch:
        for name in PROJECTS:
            if origin := clone(name):
                measure(name, origin, Path(scratch).resolve())


if __name__ == "__main__":
    main()
