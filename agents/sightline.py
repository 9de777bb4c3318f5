"""The binary under test, with a data folder of its own."""

import json
import os
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

from .model import Json


class Sightline:
    def __init__(self, binary: Path, home: Path, name: str) -> None:
        self.binary = binary
        self.home = home
        self.data = home / f"data-{name}"
        self.variables = {"PATH": os.environ["PATH"], "HOME": str(home), "SIGHTLINE_DATA_DIR": str(self.data)}

    def run(self, *arguments: str | Path, **more_variables: str) -> str:
        variables = self.variables | more_variables
        done = subprocess.run(
            [self.binary, *arguments], env=variables, cwd=self.home, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise CommandFailed(f"`sightline {arguments[0]}` exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def report(self, log: Path, *options: str | Path) -> Json:
        return json.loads(self.run("report", log, "--json", *options))

    def start(self, discovers: bool) -> None:
        # A command that needs the server starts it.
        self.run("query", "{ sessions { id } }", SIGHTLINE_PORT="0", SIGHTLINE_DISCOVER=str(discovers).lower())

    def request(self, path: str, body: bytes | None = None, content_type: str = "application/json") -> bytes:
        url = json.loads((self.data / "server.json").read_text())["url"]
        headers = {"Authorization": f"Bearer {(self.data / 'token').read_text().strip()}", "Content-Type": content_type}
        with urllib.request.urlopen(urllib.request.Request(url + path, body, headers), timeout=60) as response:
            return bytes(response.read())

    def sessions(self) -> set[str]:
        return {summary["id"] for summary in json.loads(self.request("/api/sessions"))}

    def stored(self, session: str, part: str) -> Json:
        return json.loads(self.request(f"/api/sessions/{urllib.parse.quote(session, safe='')}/{part}"))


class CommandFailed(Exception):
    pass
