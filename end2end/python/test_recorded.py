"""The logs that real clients left when `cargo xtask agents --record` played its stories through them."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from running_server import ROOT, eventually

from agents import judge
from agents.recording import FOLDER, RECORDED_HOME
from agents.stories import STORIES, make_repository

RECORDINGS = sorted(str(it.parent.relative_to(FOLDER)) for it in FOLDER.glob("*/*/about.json"))


def add_rows(file, lines):
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for entry in map(json.loads, lines):
            table, row = entry["table"], entry["row"]
            values = [json.dumps(it) if isinstance(it, dict) else it for it in row.values()]
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)
        database.commit()
    return file


def unpack(recording, home):
    """Returns the story, what is known of the recording, and its folder, as if it had been made in this home."""
    story = next(it for it in STORIES if recording.endswith(f"/{it.name}"))
    repo = make_repository(home / "work" / story.name)
    folder = shutil.copytree(FOLDER / recording, home / "logs")
    # Gemini CLI keeps this beside its logs.
    (folder / ".project_root").write_text(str(repo))
    for file in folder.rglob("*.json*"):
        file.write_text(file.read_text().replace(RECORDED_HOME, str(home)))
    return story, json.loads((folder / "about.json").read_text()), folder


def test_each_pinned_client_has_recordings_of_its_version():
    pinned = json.loads((ROOT / "agents/package.json").read_text())["dependencies"]
    assert {json.loads((FOLDER / it / "about.json").read_text())["version"] for it in RECORDINGS} == {*pinned.values()}


@pytest.mark.parametrize("recording", RECORDINGS)
def test_the_log_and_the_hooks_each_tell_the_story(make_home, recording):
    home = make_home()
    story, about, folder = unpack(recording, home.home)
    log = folder / about["log"]
    if log.name == "rows.jsonl":
        log = add_rows(folder / "opencode.db", log.read_text().splitlines())
    repo = ["--repo", f"work/{story.name}"]
    assert judge.differences(story, about["calls"], json.loads(home.output("report", log, "--json", *repo))) == []
    if (folder / "hooks.jsonl").exists():
        report = json.loads(home.output("report", folder / "hooks.jsonl", "--json"))
        assert judge.differences(story, about["calls"], report) == []


def test_a_database_is_followed_as_it_grows_and_a_bad_one_stops_nothing(make_home):
    home = make_home(discover="true")
    story, about, folder = unpack("opencode/mend", home.home)
    rows = (folder / "rows.jsonl").read_text().splitlines()
    data = home.home / ".local/share/opencode"
    data.mkdir(parents=True)
    (data / "opencode-cut.db").write_bytes(b"SQLite format 3\0" + b"\xff" * 200)
    with closing(sqlite3.connect(data / "opencode-next.db")) as newer:
        newer.execute("CREATE TABLE thread (key, body)")
    last_edit = max(at for at, row in enumerate(rows) if '"tool":"edit"' in row)
    database = add_rows(data / "opencode.db", rows[:last_edit])
    home.start()
    (session,) = eventually(lambda: [it["id"] for it in home.get("/api/sessions")])
    assert home.report(session)["verdict"] == "red"

    add_rows(database, rows[last_edit:])
    eventually(lambda: judge.differences(story, about["calls"], home.report(session)) == [])
    eventually(lambda: all(name in home.get("/") for name in ["opencode-cut.db", "opencode-next.db"]))
    assert "opencode-next.db: its tables are not as in the versions that Sightline knows" in home.output("doctor")


def test_a_locked_database_is_named_and_is_read_once_it_is_free(make_home):
    home = make_home(discover="true")
    _, _, folder = unpack("opencode/break", home.home)
    data = home.home / ".local/share/opencode"
    data.mkdir(parents=True)
    database = add_rows(data / "opencode.db", (folder / "rows.jsonl").read_text().splitlines())
    with closing(sqlite3.connect(database, isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
        home.start()
        eventually(lambda: "database is locked" in home.get("/"))
    before = database.read_bytes()
    eventually(lambda: home.get("/api/sessions"))
    eventually(lambda: "database is locked" not in home.get("/"))
    assert database.read_bytes() == before
