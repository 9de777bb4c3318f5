import pytest


@pytest.fixture(autouse=True)
def environment(server, monkeypatch):
    monkeypatch.setenv("SIGHTLINE_DATA_DIR", str(server.data))
    monkeypatch.setenv("HOME", str(server.home))
