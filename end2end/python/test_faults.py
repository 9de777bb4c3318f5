"""Kills two servers and their Postgres at random under concurrent writers. SIGHTLINE_TEST_KILLS sets how often."""

import contextlib
import fcntl
import http.client
import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import pytest
from running_server import KILLS, eventually, free_port, story


def kill_server(server):
    os.kill(server.pid, signal.SIGKILL)
    # It stops answering before it lets go of its folder, and until then a command takes it to be running.
    with (server.data / "server.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)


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
                    kill_server(victim)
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


def test_a_delta_that_cannot_be_stored_is_taken_back_from_an_open_page(make_home):
    server = make_home().start()
    server.post("/api/events", {"session_id": "s", "seq": 0, "tool_name": "kept"})
    server.get("/api/sessions/s")
    server.psql("--command", "ALTER TABLE steps ADD CHECK (number < 2)")
    with server.stream("/api/sessions/s/deltas") as stream:
        messages = (json.loads(line.removeprefix(b"data:")) for line in stream if line.startswith(b"data:"))
        deltas = (message["Delta"] for message in messages if "Delta" in message)
        assert next(deltas)["summary"]["steps"] == 1
        server.post("/api/events", {"session_id": "s", "seq": 1, "tool_name": "refused"})
        assert next(deltas)["summary"]["steps"] == 2
        stored = next(deltas)
        assert "Whole" in stored["report"]
        assert stored["summary"]["steps"] < 2
        assert any("refused its analysis" in (it["summary"].get("error") or "") for it in chain([stored], deltas))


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


@pytest.fixture
def on_a_small_disk(make_home):
    """A home whose data folder has 200 MB. Its commands run in the mount namespace that holds that."""
    home = make_home()
    home.data.mkdir()
    mount = f"mount -t tmpfs -o size=200m,mode=700 none {home.data} && echo ready && exec cat"
    is_root = os.geteuid() == 0
    if not shutil.which("unshare"):
        pytest.skip("it needs Linux")
    isolate = ["unshare", "--mount", *([] if is_root else ["--map-current-user", "--keep-caps"]), "sh", "-c", mount]
    with subprocess.Popen(isolate, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("it needs a mount namespace")
        enter = f"nsenter --target {holder.pid} --mount {'' if is_root else '--user --preserve-credentials'}"
        script = home.home / "in-namespace"
        script.write_text(f'#!/bin/sh\nexec {enter} {home.binary} "$@"\n')
        script.chmod(0o755)
        home.binary, home.data = script, Path(f"/proc/{holder.pid}/root{home.data}")
        yield home.start()
        home.stop()


def test_a_full_disk_is_named_and_loses_nothing(on_a_small_disk):
    home, acknowledged, is_over = on_a_small_disk, [], threading.Event()

    def write():
        while not is_over.is_set():
            seq = len(acknowledged)
            event = {
                "session_id": "s",
                "seq": seq,
                "tool_name": "x",
                "output": random.Random(seq).randbytes(9000).hex(),
            }
            while (status := home.request("/api/events", event)[0]) != 200:
                assert status == 503
                time.sleep(0.05)
            acknowledged.append(seq)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        try:
            eventually(lambda: len(acknowledged) > 20)
            with contextlib.suppress(OSError), open(home.data / "filler", "wb", buffering=0) as filler:
                while filler.write(bytes(1 << 20)):
                    pass
            complaints = [home.request(*asked)[2]["error"] for asked in [("/healthz",), ("/api/events", [])]]
            assert all("is full" in it and "Free some space" in it for it in [*complaints, home.run("doctor").stdout])
            call = {"session_id": "h", "hook_event_name": "UserPromptSubmit", "prompt": "go " * 2_000_000}
            assert home.run("hook", "claude-code", stdin=json.dumps(call)).returncode == 0
            assert not list((home.data / "spool").glob(".*"))
            # With no room, it may not come back until there is some.
            kill_postgres(home)
            time.sleep(1)
        finally:
            (home.data / "filler").unlink(missing_ok=True)
            stored_before = len(acknowledged)
            eventually(lambda: len(acknowledged) > stored_before + 5 or writer.done(), 120)
            is_over.set()
        writer.result()
    assert home.report("s")["tool_calls"] == len(acknowledged)


@pytest.mark.skipif(not shutil.which("pgbouncer"), reason="PgBouncer is not installed")
def test_two_servers_work_behind_pgbouncer_in_session_mode(make_home, shop, tmp_path):
    host = make_home().start()
    port = free_port()
    host.psql("--command", "CREATE DATABASE pooled")
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\npooled = host={host.data / 'postgres'} user=sightline\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = session\ndefault_pool_size = 50\n"
    )
    # Like Postgres, it refuses to run as root.
    as_user = ["unshare", "--user", "--map-user=1000"] if os.geteuid() == 0 else []
    with subprocess.Popen([*as_user, "pgbouncer", "--quiet", tmp_path / "pgbouncer.ini"]) as pgbouncer:
        try:
            first, second = (make_home(database_url=f"postgres://sightline@127.0.0.1:{port}/pooled") for _ in range(2))
            eventually(lambda: first.run("doctor").returncode == 0)
            first.start().post("/api/events", story("s", shop))
            assert second.start().report("s")["verdict"] == "red"
            with second.stream("/api/sessions/s/stream") as stream:
                first.post("/api/events", {"session_id": "s", "seq": 99, "tool_name": "through_the_pool"})
                assert any(b"through_the_pool" in line for line in stream)
            first.output("backup", "backup.jsonl")
            first.output("delete", "s")
            assert second.get("/api/sessions") == []
        finally:
            pgbouncer.kill()
