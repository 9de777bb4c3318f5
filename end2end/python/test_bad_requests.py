"""Requests and commands that must neither lose anything nor take the server down."""

import gzip
import json


def event(session):
    return json.dumps({"session_id": session, "tool_name": "x"}).encode()


def test_junk_gets_its_first_rejections_and_a_count(server):
    receipt = server.post("/api/events", event("among-junk") + b"\nx" * 5000)
    assert (receipt["accepted"], len(receipt["rejected"]), receipt["rejected_count"]) == (1, 1000, 5000)


def test_compressed_events_bundles_and_backups_are_read(make_home):
    first, second, third = (make_home().start() for _ in range(3))
    assert first.post("/api/events", gzip.compress(event("packed")))["accepted"] == 1
    assert first.request("/api/events", gzip.compress(event("cut"))[:-12])[0] == 400
    assert first.request("/api/events", gzip.compress(b" " * (65 << 20), 1))[0] == 413
    bundle = json.dumps(first.get("/api/sessions/packed/export?format=sightline")).encode()
    second.post("/api/import", gzip.compress(bundle))
    first.output("backup", "backup")
    (third.home / "backup.gz").write_bytes(gzip.compress((first.home / "backup").read_bytes()))
    third.output("restore", "backup.gz")
    assert [it.report("packed")["tool_calls"] for it in [second, third]] == [1, 1]


def test_a_file_is_replaced_by_one_of_its_own_kind_alone(server):
    server.post("/api/events", event("saved"))
    log = server.home / "log.jsonl"
    log.write_bytes(event("precious"))
    exports = [["export", "saved", "--format", it, "-o"] for it in ["sightline", "html", "markdown"]]
    for number, command in enumerate([["backup"], *exports]):
        assert "log.jsonl exists and is not" in server.run(*command, log).stderr
        for _ in range(2):
            server.output(*command, f"saved-{number}")
    assert log.read_bytes() == event("precious")


def test_an_id_with_a_nul_is_not_found(server):
    assert server.request("/api/sessions/a%00b/report")[0] == 404


def test_a_wrong_token_in_a_link_is_said_to_be_wrong(server):
    status, _, page = server.request("/?token=wrong", token="wrong")
    assert (status, "That token is wrong" in page) == (401, True)
