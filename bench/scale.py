"""Ingest, live load, size and length. Name some of the functions below to run those alone."""

import itertools
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from common import Connection, clone, committed_copy, p95, row, session, table, timed
from running_server import Server, git, temporary_home


def settle(server: Server) -> None:
    while server.metric("sessions_waiting"):
        time.sleep(0.5)


def ingest(server: Server) -> None:
    """800 batches, ten to a session, from two clients, with analysis going on."""
    events = [
        {**it, "cwd": "/nowhere", "event_id": f"PART-{it['seq']}"}
        for it in session("NAME", committed_copy(server, "rich"), 100)
    ]
    batch, count = json.dumps(events).encode(), 400

    def body(client: int, number: int) -> bytes:
        return batch.replace(b"NAME", b"%d-%d" % (client, number // 10)).replace(b"PART", b"%d" % number)

    bodies = [[body(client, number) for number in range(count)] for client in range(2)]

    def send(client: int) -> None:
        connection = Connection(server)
        for each in bodies[client]:
            connection.send("/api/events", each)

    with ThreadPoolExecutor(2) as pool:
        ours = 2 * count * 100 / timed(lambda: list(pool.map(send, range(2)))) * 1000
    settle(server)
    # The same events as plain rows, one for each.
    bodies_in_sql = [json.dumps(event).replace("'", "''") for event in json.loads(body(0, 0))]
    values = ",".join(f"('0-0', 'events', gen_random_uuid()::text, 0, '{each}')" for each in bodies_in_sql)
    script = server.home / "insert.sql"
    script.write_text(f"INSERT INTO records (session_id, source, id, position, body) VALUES {values};")
    command = [
        server.postgres_program("pgbench"),
        "-n",
        "-c2",
        "-j2",
        f"-t{count}",
        "-f",
        script,
        server.postgres_url(),
    ]
    [rate] = re.findall(r"tps = ([\d.]+)", subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    row(
        "Durable ingest, in batches of 100",
        f"{ours:,.0f} events/s",
        f"`pgbench`, {float(rate) * 100:,.0f} rows/s",
        f"{ours / float(rate) / 100:.2f}",
    )


def live(server: Server) -> None:
    """Each session sends an event every five seconds. A viewer notes when a step arrives, and fetches the screen."""
    folder, sent, lags = committed_copy(server, "rich"), dict[tuple[int, int], float](), list[float]()
    events, connection = session("", folder, 58), Connection(server)
    for number in range(100):
        connection.send("/api/events", [{**it, "session_id": str(number)} for it in events[:50]])
    settle(server)

    def view(number: int) -> None:
        own = Connection(server)
        with server.stream(f"/api/sessions/{number}/stream") as stream:
            for steps in (json.loads(line[5:])["summary"]["steps"] for line in stream if line.startswith(b"data:")):
                lags.extend(
                    (time.monotonic() - sent.pop(key)) * 1000
                    for key in list(sent)
                    if key[0] == number and key[1] < steps
                )
                own.send(f"/api/sessions/{number}/screen")
                if steps == len(events):
                    return

    viewers = [threading.Thread(target=view, args=[number]) for number in range(0, 100, 5)]
    for viewer in viewers:
        viewer.start()
    started, busy = time.monotonic() + 1, server.metric("analysis_seconds_total")
    for turn, (event, number) in enumerate((event, number) for event in events[50:] for number in range(100)):
        time.sleep(max(0, started + turn * 0.05 - time.monotonic()))
        sent[number, event["seq"]] = time.monotonic()
        connection.send("/api/events", {**event, "session_id": str(number)})
    for viewer in viewers:
        viewer.join()
    each = (server.metric("analysis_seconds_total") - busy) / 800 * 1000
    row(
        "Analysis behind ingest: 100 live sessions, 20 viewers",
        f"{p95(lags):.0f} ms at the 95th percentile, {max(lags):.0f} ms at most",
        f"{each:.0f} ms for each event",
        "",
    )


def length(server: Server) -> None:
    django, connection = committed_copy(server, "django"), Connection(server)
    connection.send("/api/import", session("warm", django, 10))
    # Each run begins elsewhere, so that none finds its versions of the files already parsed.
    starts = itertools.count(20_000, 20_000)
    logs = {
        size: [json.dumps(session(f"{size}-{run}", django, size, next(starts))).encode() for run in range(3)]
        for size in (1000, 10_000)
    }
    short, long = (sorted(timed(connection.send, "/api/import", log) for log in runs)[1] for runs in logs.values())
    row(
        "Importing 10,000 steps on Django",
        f"{long / 1000:.1f} s",
        f"1,000 steps, {short / 1000:.2f} s",
        f"{long / short:.1f}",
    )


def commits(server: Server) -> None:
    if not (history := clone("astropy")):
        return
    query, sizes = (
        "SELECT sum(pg_total_relation_size(name::regclass)) FROM unnest(ARRAY['contents', 'facts', 'trees', 'bases', 'symbols']) name",
        [],
    )
    for rev in git(history, "rev-list", "--first-parent", "--reverse", "-101", "HEAD").split():
        server.post(
            f"/api/import?repo={history}&rev={rev}",
            {"session_id": rev, "tool_name": "read", "input": {"path": "setup.py"}},
        )
        sizes.append(int(server.psql("--command", query)) / 1e6)
    row(
        "Code stored for 100 more commits of astropy",
        f"{sizes[-1] - sizes[0]:.1f} MB",
        f"one base layer, {sizes[0]:.1f} MB",
        f"{sizes[-1] / sizes[0] - 1:.2f}",
    )


def size(server: Server) -> None:
    """Sessions of 200 steps with no repository. Each one that is opened is one that has not been opened before."""
    events = [
        {**it, "cwd": "/nowhere", "reasoning": "Step of NAME"}
        for it in session("NAME", committed_copy(server, "rich"), 200)
    ]
    batch, connection, times = json.dumps(events).encode(), Connection(server), []
    for first, last in [(0, 500), (500, 5000)]:
        for number in range(first, last):
            connection.send("/api/events", batch.replace(b"NAME", f"word{number}x".encode()))
        settle(server)
        server.psql("--command", "VACUUM ANALYZE")
        names = [f"word{number}x" for number in range(first, last, 3)][:21]
        paths = ["/sessions/{}", "/api/search?q={}", "/api/search?q=return"]
        times.append([statistics.median(timed(connection.send, path.format(it)) for it in names) for path in paths])
    for what, small, large in zip(
        ["Opening a session", "Searching for a rare word", "Searching for a common word"], *times, strict=True
    ):
        row(
            f"{what} among a million events",
            f"{large:.1f} ms",
            f"100,000 events, {small:.1f} ms",
            f"{large / small:.2f}",
        )
    row(
        "The database then",
        f"{server.metric('database_bytes') / 1e9:.1f} GB",
        f"events of {len(batch) // 200} bytes",
        "",
    )


table("One server and its Postgres", "Sightline", "Against", "Ratio")
for part in [ingest, live, length, commits, size]:
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        with temporary_home() as home:
            part(home.start())
