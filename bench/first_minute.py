"""From `pip install` to a first session in the server's list, beside agentsview, on the same logs.

Both wheels are on disk beforehand, and Postgres is installed.
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from common import row, table
from first_run import LOGS, lay_out_logs
from running_server import eventually, free_port

RIVAL = "agentsview==0.46.1"
RUNS = 3
TOKEN = "a-made-up-token"


@dataclass
class Viewer:
    name: str
    wheel: Path
    arguments: list[str]
    route: str


def lists_a_session(url: str) -> bool:
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {TOKEN}"})
    with contextlib.suppress(OSError), urllib.request.urlopen(request) as response:
        answer = json.load(response)
        return bool(answer["sessions"] if isinstance(answer, dict) else answer)
    return False


def seconds_for(viewer: Viewer, logs: Path, home: Path) -> tuple[float, float]:
    """Until it is installed, and until it lists a session."""
    shutil.copytree(logs, home / ".claude/projects")
    home.chmod(0o711)
    subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
    port = free_port()
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    environment |= {"SIGHTLINE_TOKEN": TOKEN, "AGENTSVIEW_TELEMETRY_ENABLED": "0"}
    # What was copied would otherwise be flushed by whichever of the two first asks for that.
    os.sync()
    started = time.monotonic()
    install: list[str | Path] = [home / "venv/bin/pip", "install", "--quiet", "--no-index", viewer.wheel]
    subprocess.run(install, env=environment, check=True)
    installed = time.monotonic() - started
    command: list[str | Path] = [home / "venv/bin" / viewer.name, "serve", "--port", str(port), *viewer.arguments]
    with subprocess.Popen(command, env=environment, cwd=home, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: lists_a_session(f"http://127.0.0.1:{port}{viewer.route}"), 120)
            return installed, time.monotonic() - started
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        scratch.chmod(0o711)
        logs = lay_out_logs(scratch)
        subprocess.run([sys.executable, "-m", "venv", scratch / "pip"], check=True)
        subprocess.run([scratch / "pip/bin/pip", "download", "--quiet", "--dest", scratch, RIVAL], check=True)
        [own] = (it for it in Path(os.environ["SIGHTLINE_TEST_PACKAGES"]).glob("*.whl") if "-any." not in it.name)
        [rival] = scratch.glob("agentsview-*.whl")
        viewers = [
            Viewer("sightline", own, ["--no-open", "--discover"], "/api/sessions"),
            Viewer("agentsview", rival, ["--no-browser", "--no-update-check"], "/api/v1/sessions"),
        ]
        runs = [[seconds_for(it, logs, scratch / f"{it.name}-{run}") for it in viewers] for run in range(RUNS)]
        table(f"With {LOGS} logs", "Sightline", "agentsview", "Ratio")
        sizes = [viewer.wheel.stat().st_size / 1e6 for viewer in viewers]
        row("The wheel", *(f"{size:.0f} MB" for size in sizes), f"{sizes[0] / sizes[1]:.2f}")
    for moment, title in enumerate(["Installed", "A session is listed"]):
        ours, theirs = (statistics.median(run[viewer][moment] for run in runs) for viewer in range(2))
        row(title, f"{ours:.1f} s", f"{theirs:.1f} s", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
