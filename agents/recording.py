"""Keeps a client's logs as fixtures, without the makers' instructions and tool descriptions."""

import json
import platform
import shutil
from pathlib import Path

from .clients.client import Client
from .model import Json
from .story import Story

FOLDER = Path(__file__).parents[1] / "fixtures/recorded"
RECORDED_HOME = "/home/dev"
LEFT_OUT = "(left out)"

# What the story did not say is kept up to this length, which is enough for ids, paths and the wording of results.
LONGEST_FOREIGN_TEXT = 160
STORY_WORDS = ["postage", "zone_", "Ran 1 test", "grams", "Sightline"]
# Where clients keep what they tell every model.
INSTRUCTIONS = {
    "base_instructions",
    "instructions",
    "developer_instructions",
    "systemPrompt",
    "tools",
    "addedLines",
    "addedBlocks",
    "description",
    "rendered",
    "state",
}


def scrubbed(value: Json, key: str = "") -> Json:
    if key in INSTRUCTIONS and not (isinstance(value, dict) and "status" in value):
        return LEFT_OUT
    if isinstance(value, dict):
        return {name: scrubbed(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [scrubbed(inner) for inner in value]
    if not isinstance(value, str):
        return value
    if value.startswith(("<system-reminder>", "You are ")):
        return f"{value.split()[0]} {LEFT_OUT}"
    if len(value) <= LONGEST_FOREIGN_TEXT:
        return value
    # The first words tell a reader what kind of text it was.
    return value if any(word in value for word in STORY_WORDS) else f"{value.split(maxsplit=1)[0][:40]} {LEFT_OUT}"


def write_lines(file: Path, values: list[Json], home: Path, binary: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(scrubbed(value), separators=(",", ":")) + "\n" for value in values)
    text = text.replace(str(binary), "sightline").replace(platform.release(), "6.0.0")
    file.write_text(text.replace(str(home), RECORDED_HOME).replace(home.name, "dev"))


def record(client: Client, story: Story, log: Path, session: str, calls: int, hook_calls: Path, binary: Path) -> None:
    folder = FOLDER / client.name / story.name
    shutil.rmtree(folder, ignore_errors=True)
    files = client.to_record(log, session)
    for name, values in files.items():
        write_lines(folder / name, values, client.home, binary)
    if client.has_hooks:
        payloads = map(json.loads, hook_calls.read_text().splitlines())
        hooks = [{"hook_of": client.name, "received": at, "payload": it} for at, it in enumerate(payloads)]
        write_lines(folder / "hooks.jsonl", hooks, client.home, binary)
    about = {"version": client.version(), "log": next(iter(files)), "calls": calls}
    (folder / "about.json").write_text(json.dumps(about, indent=2) + "\n")
