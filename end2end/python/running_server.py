"""Fixtures for every folder of pytest files: the real binary in a home of its own, and a repository to work on."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KILLS = int(os.environ.get("SIGHTLINE_TEST_KILLS", "6"))

# No test reaches the network or the developer's own server. The frameworks read these when they are imported.
for name in [name for name in os.environ if name.startswith(("SIGHTLINE_", "OTEL_", "LANGCHAIN_", "LANGSMITH_"))]:
    if not name.startswith(("SIGHTLINE_BINARY", "SIGHTLINE_TEST_", "SIGHTLINE_BENCH_")):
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
    """Also a home in which commands run, whether or not a server has been started there."""

    def __init__(self, home, **settings):
        self.binary = Path(os.environ.get("SIGHTLINE_BINARY", ROOT / "target/debug/sightline")).resolve()
        self.home, self.data = home, home / "data"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(home), "SIGHTLINE_DATA_DIR": str(self.data)}
        self.environment |= {f"SIGHTLINE_{name.upper()}": value for name, value in {"port": "0", **settings}.items()}

    def run(self, *arguments, stdin="", **settings):
        environment = self.environment | {f"SIGHTLINE_{name.upper()}": value for name, value in settings.items()}
        command = [self.binary, *arguments]
        return subprocess.run(
            command,
            env=environment,
            cwd=self.home,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    def output(self, *arguments, **settings):
        done = self.run(*arguments, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self):
        # A command that needs the server starts it, and returns once it has answered.
        asked = self.run("report", "no-such-session")
        assert (self.data / "server.json").exists(), asked.stderr
        address = json.loads((self.data / "server.json").read_text())
        self.url, self.pid, self.token = address["url"], address["pid"], (self.data / "token").read_text().strip()
        return self

    def stop(self):
        self.run("stop")

    def request(self, path, body=None, token=None, method=None, headers=None):
        """The status, the headers, and the body, as JSON if it is that. A stream is left unread."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {
            "Authorization": f"Bearer {token or self.token}",
            "Content-Type": "application/json",
            **(headers or {}),
        }
        try:
            response = urllib.request.urlopen(
                urllib.request.Request(self.url + path, data, headers, method=method), timeout=300
            )
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            kind = response.headers.get_content_type()
            text = "" if kind == "text/event-stream" else response.read().decode(errors="replace")
            return response.status, response.headers, json.loads(text) if kind == "application/json" else text

    def get(self, path, body=None, **options):
        status, _, answer = self.request(path, body, **options)
        assert status < 300, (path, status, answer)
        return answer

    post = get

    def graphql(self, query, **options):
        answer = self.post("/graphql", {"query": query}, **options)
        assert "errors" not in answer, answer
        return answer["data"]

    def metric(self, name):
        return next(
            float(line.split()[1])
            for line in self.get("/metrics").splitlines()
            if line.startswith(f"sightline_{name} ")
        )

    def stream(self, path, body=None, token=None):
        headers = {
            "Authorization": f"Bearer {token or self.token}",
            "Content-Type": "application/json",
            "Accept": "text/event-stream",
        }
        return urllib.request.urlopen(
            urllib.request.Request(self.url + path, body and json.dumps(body).encode(), headers), timeout=60
        )

    def postgres_url(self, database="postgres"):
        """Of the private cluster, for a second server."""
        lines = next(self.data.glob("*/postmaster.pid")).read_text().splitlines()
        return f"postgres://sightline@localhost:{lines[3]}/{database}?host={urllib.parse.quote(lines[4])}"

    def postgres_program(self, name):
        return Path(next(self.data.glob("*/postmaster.opts")).read_text().split(' "')[0]).with_name(name)

    def psql(self, *arguments, database="postgres"):
        command = [
            self.postgres_program("psql"),
            "-XAtq",
            "--set=ON_ERROR_STOP=1",
            self.postgres_url(database),
            *arguments,
        ]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def report(self, session):
        return self.get(f"/api/sessions/{urllib.parse.quote(session, safe='')}/report")

    def steps(self, session):
        """The session's steps, from the first message of its stream."""
        self.report(session)
        with self.stream(f"/api/sessions/{urllib.parse.quote(session, safe='')}/stream") as stream:
            return next(json.loads(line[5:])["steps"] for line in stream if line.startswith(b"data:"))


@contextlib.contextmanager
def temporary_home(**settings):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # Where root has no user namespaces, Postgres runs as another user and has to get through.
        os.chmod(folder, 0o711)
        server = Server(Path(folder).resolve(), **settings)
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def server():
    with temporary_home() as home:
        yield home.start()


@pytest.fixture
def make_home():
    with contextlib.ExitStack() as homes:
        yield lambda **settings: homes.enter_context(temporary_home(**settings))


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", *arguments]
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, files, message="Work"):
    """Makes the repository if need be. A file whose text is None is deleted."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink() if text is None else (folder / path).write_text(text)
    for line in ["init --quiet --initial-branch=main", "add --all"]:
        git(folder, *line.split())
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=30):
    """The first result that is true."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


SHOP = json.loads((ROOT / "fixtures/shop.json").read_text())


def story(session, cwd):
    """The fixtures' session, as events."""
    lines = (ROOT / "fixtures/sightline.jsonl").read_text().splitlines()
    return [{**json.loads(line), "session_id": session, "cwd": str(cwd)} for line in lines]


@pytest.fixture
def shop(tmp_path):
    """A repository of its own, in which `Cart.total` is called by `checkout` and by `render`."""
    folder = tmp_path.resolve() / "shop"
    commit(folder, SHOP, str(folder))
    return folder
