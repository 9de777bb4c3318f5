"""The data that each release stored opens whole. `dump_release.py` wrote it, with what that release answered."""

import json

import pytest
from interface import answered_fields
from running_server import ROOT

STORED = ROOT / "fixtures/stored"
each_release = pytest.mark.parametrize("release", sorted(it.stem for it in STORED.glob("*.sql")))


def with_fields_of(released, value):
    """Leaves out the fields that have been added since a release."""
    if isinstance(released, dict):
        return {key: with_fields_of(released[key], value[key]) for key in released}
    if isinstance(released, list):
        return [with_fields_of(old, new) for old, new in zip(released, value, strict=True)]
    return value


def check_that_it_is_whole(home, release):
    changed = json.loads((STORED / f"{release}.json").read_text())["changed"]
    assert with_fields_of(changed, home.report("stored")["changed"]) == changed
    assert [it["entry"]["text"] for it in home.get("/api/sessions/stored/corrections")] == ["In cents."]
    assert home.get("/api/reviews/1")["review"]["findings"]
    assert [it["name"] for it in home.get("/api/tokens") + home.get("/api/templates")] == ["kept", "Add a parameter"]
    home.report("review-1")
    assert set((STORED / f"{release}.fields").read_text().splitlines()) - answered_fields(home) == set()


def projection_of(home):
    return [home.report("stored"), home.get("/api/sessions/stored/graph"), home.steps("stored")]


@each_release
def test_its_database_opens(make_home, release):
    host = make_home().start()
    host.psql("--command", "CREATE DATABASE stored")
    host.psql("--file", STORED / f"{release}.sql", database="stored")
    home = make_home(database_url=host.postgres_url("stored"), team="true").start()
    check_that_it_is_whole(home, release)
    opened = projection_of(home)
    home.output("rebuild")
    check_that_it_is_whole(home, release)
    assert projection_of(home) == opened, "the analysis gives something else now; raise ANALYSIS_VERSION"
    home.stop()


@each_release
def test_its_backup_is_restored(make_home, release):
    home = make_home(team="true").start()
    home.output("restore", STORED / f"{release}.backup")
    check_that_it_is_whole(home, release)
