"""Reading other projects' git directories, which are never written to."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

LOG_BRANCH = "entire/checkpoints/v1"


def git_output(repository: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", repository, *arguments], stdout=subprocess.PIPE, check=True)
    return done.stdout.decode(errors="replace")


def borrowed(origin: Path, folder: Path) -> Path:
    """A clone that shares its objects. Pull requests stand in for branches; only ignore files are checked out."""
    git_output(folder.parent, "clone", "--quiet", "--shared", "--no-checkout", str(origin), str(folder))
    git_output(folder, "fetch", "--quiet", "origin", "+refs/pull/*:refs/remotes/pull/*")
    paths = git_output(folder, "ls-tree", "-rz", "--name-only", "HEAD").split("\0")
    if ignore_files := [it for it in paths if Path(it).name == ".gitignore"]:
        git_output(folder, "checkout", "--quiet", "HEAD", "--", *ignore_files)
    return folder


def longest_logs(repository: Path) -> list[str]:
    """The place of each session's longest log. One whose blob is absent is left out."""
    entries = [line.split(maxsplit=4) for line in git_output(repository, "ls-tree", "-rl", LOG_BRANCH).splitlines()]
    sizes = {path: int(size) for *_, size, path in entries if size.isdigit()}
    longest = {}
    for path in sorted(sizes, key=sizes.__getitem__):
        beside = path.replace("full.jsonl", "metadata.json")
        if path.endswith("/full.jsonl") and beside in sizes:
            longest[json.loads(git_output(repository, "show", f"{LOG_BRANCH}:{beside}"))["session_id"]] = path
    return [path.removesuffix("/full.jsonl") for path in sorted(longest.values())]


def read_log(repository: Path, place: str) -> str:
    return git_output(repository, "show", f"{LOG_BRANCH}:{place}/full.jsonl")


def session_logs(repository: Path) -> Iterator[tuple[str, str]]:
    return ((place, read_log(repository, place)) for place in longest_logs(repository))
