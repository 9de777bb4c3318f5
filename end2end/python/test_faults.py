"""Kills two servers and their Postgres at random under concurrent writers. SIGHTLINE_TEST_KILLS sets how often."""

import contextlib
import http.client
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from running_server import KILLS, eventually


def kill_postgres(host):
    leader = int(next(host.data.glob("*/postmaster.pid")).read_text().split()[0])
    children = Path(f"/proc/{leader}/task/{leader}/children").read_text().split()
    for pid in [leader, *map(int, children)]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def is_healthy(server):
    with contextlib.suppress(OSError, http.client.HTTPException):
        return server.request("/healthz")[0] == 200
    return False


def test_nothing_acknowledged_is_lost_or_doubled(make_home, shop):
    first = make_home().start()
    servers, is_over = [first, make_home(database_url=first.postgres_url()).start()], threading.Event()

    def acknowledged(chance, path, body):
        with contextlib.suppress(OSError, http.client.HTTPException):
            status, _, answer = chance.choice(servers).request(path, body)
            assert status in (200, 429, 503), answer
            return status == 200
        return False

    def write(writer):
        chance, sent, notes = random.Random(writer), 0, []
        while not is_over.is_set():
            edit = {"path": "cart.py", "old_string": f"return {sent + 1}", "new_string": f"return {sent + 2}"}
            event = {"session_id": f"w{writer}", "seq": sent, "cwd": str(shop), "tool_name": "edit", "input": edit}
            eventually(lambda event=event: acknowledged(chance, "/api/events", event), 120)
            sent += 1
            note = {"kind": "note", "symbol": "total", "text": f"{writer}-{sent}"}
            if sent % 10 == 0 and acknowledged(chance, f"/api/sessions/w{writer}/corrections", note):
                notes.append(note["text"])
            time.sleep(0.05)
        return sent, notes

    chance = random.Random(7)
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, writer) for writer in range(4)]
        try:
            victims = [None, *servers] * KILLS
            for victim in chance.sample(victims[:KILLS], KILLS):
                time.sleep(chance.uniform(0.1, 0.8))
                if victim:
                    os.kill(victim.pid, signal.SIGKILL)
                    eventually(lambda victim=victim: not is_healthy(victim))
                    victim.start()
                else:
                    kill_postgres(first)
                eventually(lambda: all(map(is_healthy, servers)), 120)
        finally:
            is_over.set()

    time.sleep(2)
    graphs = [servers[1].get(f"/api/sessions/w{writer}/graph") for writer in range(4)]
    first.output("rebuild")
    for writer, (sent, notes) in enumerate(it.result() for it in writers):
        assert first.report(f"w{writer}")["tool_calls"] == sent > 0
        assert first.get(f"/api/sessions/w{writer}/graph") == graphs[writer]
        kept = [it["entry"]["text"] for it in first.get(f"/api/sessions/w{writer}/corrections")]
        assert [kept.count(note) for note in notes] == [1] * len(notes)


def test_without_its_database_a_server_answers_503_and_then_recovers(make_home):
    host = make_home().start()
    second, event = make_home(database_url=host.postgres_url()).start(), {"session_id": "s", "tool_name": "x"}
    host.stop()
    status, headers, _ = second.request("/api/events", event)
    assert (status, headers["Retry-After"], second.request("/healthz")[0]) == (503, "1", 503)
    host.start()
    eventually(lambda: second.request("/api/events", event)[0] == 200)
    with host.stream("/api/sessions/s/stream") as stream:
        second.post("/api/events", {**event, "tool_name": "through_the_other_server"})
        assert any(b"through_the_other_server" in line for line in stream)


def test_overload_is_refused_with_a_time_to_return(server):
    with contextlib.ExitStack() as uploads:

        def one_more_upload_fills_it():
            upload = http.client.HTTPConnection(server.url.removeprefix("http://"))
            uploads.callback(upload.close)
            headers = {"Authorization": f"Bearer {server.token}", "Content-Length": str(63 << 20)}
            upload.request("POST", "/api/events", b"{", headers)
            # The probe takes room too, and if it comes first it is the upload that is refused.
            time.sleep(0.1)
            return server.request("/api/events", [])[0] == 429

        eventually(one_more_upload_fills_it)
        assert server.request("/api/events", [])[1]["Retry-After"] == "1"
    eventually(lambda: server.request("/api/events", [])[0] != 429)
