"""Fixtures for every folder of pytest files: the real binary in a home of its own, and a repository to work on."""

import json
import os
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# No test reaches the network or the developer's own server. The frameworks read these when they are imported.
for name in [name for name in os.environ if name.startswith(("SIGHTLINE_", "OTEL_", "LANGCHAIN_", "LANGSMITH_"))]:
    if name != "SIGHTLINE_BINARY":
        del os.environ[name]
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    LANGSMITH_TRACING="false",
    NO_PROXY="127.0.0.1,localhost",
    no_proxy="127.0.0.1,localhost",
)


class Server:
    def __init__(self, home):
        self.binary = Path(os.environ.get("SIGHTLINE_BINARY", ROOT / "target/debug/sightline")).resolve()
        self.data = home / "data"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "SIGHTLINE_DATA_DIR": str(self.data)}

    def run(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=180, check=False)

    def start(self):
        # A command that needs the server starts it, and returns once it has answered.
        asked = self.run("report", "no-such-session")
        assert (self.data / "server.json").exists(), asked.stderr
        self.url = json.loads((self.data / "server.json").read_text())["url"]
        self.token = (self.data / "token").read_text().strip()

    def stop(self):
        self.run("stop")

    def get(self, path):
        request = urllib.request.Request(self.url + path, headers={"Authorization": f"Bearer {self.token}"})
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def report(self, session):
        return self.get(f"/api/sessions/{urllib.parse.quote(session, safe='')}/report")

    def steps(self, session):
        """The session's steps, from the first message of its stream."""
        url = f"{self.url}/api/sessions/{urllib.parse.quote(session, safe='')}/stream"
        self.report(session)
        request = urllib.request.Request(url, headers={"Authorization": f"Bearer {self.token}"})
        with urllib.request.urlopen(request, timeout=60) as stream:
            return next(json.loads(line[5:])["steps"] for line in stream if line.startswith(b"data:"))


@pytest.fixture(scope="session")
def server():
    with tempfile.TemporaryDirectory() as home:
        # Where root has no user namespaces, Postgres runs as another user and has to get through.
        os.chmod(home, 0o711)
        server = Server(Path(home))
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture
def shop(tmp_path):
    """A checkout in which `Cart.total` is called by `checkout` and by `render`."""
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    for path, text in json.loads((ROOT / "fixtures/shop.json").read_text()).items():
        (folder / path).write_text(text)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for line in ["init --quiet", "add --all", "commit --quiet --message=Work"]:
        subprocess.run(git + line.split(), cwd=folder, env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}, check=True)
    return folder
