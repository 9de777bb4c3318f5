"""`cargo xtask agents`: installs the clients, and plays the stories through each with no network."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from . import isolation
from .clients import CLIENTS
from .play import Stage
from .stories import STORIES

PINS = Path(__file__).with_name("package.json")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="cargo xtask agents", description=__doc__)
    parser.add_argument("--client", action="append", choices=[it.name for it in CLIENTS], help="default: all")
    parser.add_argument("--story", action="append", choices=[it.name for it in STORIES], help="default: all")
    parser.add_argument("--latest", action="store_true", help="take the newest versions, and not the pinned ones")
    parser.add_argument("--record", action="store_true", help="write the logs to fixtures/recorded")
    parser.add_argument("--keep", action="store_true", help="keep the temporary homes")
    parser.add_argument("--binary", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.latest and options.record:
        parser.error("fixtures are recorded with the pinned versions; change those in agents/package.json")
    return options


def install(folder: Path, takes_latest: bool) -> None:
    manifest = json.loads(PINS.read_text())
    if takes_latest:
        manifest["dependencies"] = dict.fromkeys(manifest["dependencies"], "latest")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps(manifest))
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
    subprocess.run(["npm", "update" if takes_latest else "install", *quietly], cwd=folder, check=True)


def main() -> int:
    options = parse_options()
    folder = options.cache / ("latest" if options.latest else "pinned")
    if not options.isolated:
        install(folder, options.latest)
        return isolation.run([sys.executable, "-B", "-m", "agents", "--isolated", *sys.argv[1:]])
    isolation.enter()
    stories = [story for story in STORIES if story.name in (options.story or [story.name])]
    failures = 0
    for kind in (it for it in CLIENTS if it.name in (options.client or [it.name])):
        home = Path(tempfile.mkdtemp(prefix=f"{kind.name}-")).resolve()
        # Postgres may run as another user, and has to get through.
        os.chmod(home, 0o711)
        with Stage(kind(folder / "node_modules", home), options.binary, options.keep) as stage:
            failures += stage.play_all(stories, options.record)
    print(f"{failures} failed" if failures else "All passed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
