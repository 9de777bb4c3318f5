"""What every client has: a package, a home of its own, and its own words for a story's moves."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from collections import deque
from pathlib import Path
from typing import ClassVar

from ..model import Answer, Json, Model, Script, ToolCall, Wire
from ..stories import BREAK
from ..story import Ask, Delegate, Move, Reply, Story, Turn

MADE_UP_KEY = "made-up-key"
# A client retries a model that it cannot understand for minutes.
PATIENCE_SECONDS = 240


def write_json(file: Path, content: Json) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content, indent=2) + "\n")


def add_hooks(file: Path, events: list[str], command: Path) -> None:
    settings = json.loads(file.read_text()) if file.exists() else {}
    for event in events:
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        groups.append({"hooks": [{"type": "command", "command": str(command)}]})
    write_json(file, settings)


class Client(ABC):
    # As Sightline names the agent and its format.
    name: ClassVar[str]
    package: ClassVar[str]
    wire: ClassVar[Wire]
    has_hooks: ClassVar[bool] = True
    # Whether what it prints, as CI would keep it, is a log that Sightline reads.
    prints_a_log: ClassVar[bool] = False
    exports_otlp: ClassVar[bool] = False
    # Whether a hook can send it back to work when it is about to stop.
    can_be_held: ClassVar[bool] = True
    # In a line of its log, what says that the line is an edit; and the same with a type that nobody knows.
    edit_record: ClassVar[tuple[str, str]] = ('"type":"assistant"', '"type":"hologram"')

    def __init__(self, modules: Path, home: Path) -> None:
        self.modules = modules
        self.home = home
        self.model = Model(self.wire)

    @abstractmethod
    def set_up(self) -> None:
        """Writes the settings that a user has before Sightline is connected."""

    @abstractmethod
    def program(self) -> list[str]: ...

    @abstractmethod
    def variables(self) -> dict[str, str]: ...

    @abstractmethod
    def arguments(self, prompt: str, resumes: bool) -> list[str]: ...

    @abstractmethod
    def call(self, move: Move, repo: Path) -> ToolCall: ...

    @abstractmethod
    def logs(self) -> set[Path]:
        """The files that hold sessions, without those of subagents."""

    def version(self) -> str:
        return str(json.loads((self.modules / self.package / "package.json").read_text())["version"])

    def can_play(self, story: Story) -> bool:
        """The MCP server comes with `connect`, as the hooks do."""
        return self.has_hooks or not any(isinstance(move, Ask) for move in story.moves())

    def subagent_logs(self, log: Path, session: str) -> list[Path]:
        return []

    def to_record(self, log: Path, session: str) -> dict[str, list[Json]]:
        """The session's files, its own first, by their paths below a folder that holds them all."""
        files = [log, *self.subagent_logs(log, session)]
        top = Path(os.path.commonpath([file.parent.parent for file in files]))
        return {str(file.relative_to(top)): list(map(json.loads, file.read_text().splitlines())) for file in files}

    def with_unknown_edit_record(self, log: Path, copy: Path) -> Path:
        lines = log.read_text().splitlines(keepends=True)
        copy.write_text("".join(line.replace(*self.edit_record) if BREAK.new in line else line for line in lines))
        return copy

    def add_hook(self, command: Path) -> None:
        """Adds a hook of the user's own, after any that are there."""
        raise NotImplementedError(f"{self.name} has no hooks")

    def settings_files(self) -> list[Path]:
        """The files that `connect` may change."""
        return []

    def trust_hooks(self, repo: Path) -> None:
        """Does what a user has to do before the client runs a new hook."""

    def compact(self, repo: Path) -> str:
        """Has the latest session's context compacted. Returns what the client printed."""
        return self.run(self.arguments("/compact", resumes=True), repo)

    def answers(self, replies: list[Reply], repo: Path) -> list[Answer]:
        return [Answer("Next.", [self.call(move, repo) for move in reply]) for reply in replies]

    def subagent_answers(self, replies: list[Reply], repo: Path) -> list[Answer]:
        return self.answers(replies, repo)

    def script(self, turn: Turn, repo: Path) -> Script:
        delegations = [move for reply in turn.replies for move in reply if isinstance(move, Delegate)]
        subagents = {move.task: deque(self.subagent_answers(move.replies, repo)) for move in delegations}
        return Script(turn.prompt, deque(self.answers(turn.replies, repo)), subagents)

    def command(self, arguments: list[str], repo: Path) -> list[str]:
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.home), "PWD": str(repo)} | self.variables()
        return ["env", "-i", *(f"{name}={value}" for name, value in variables.items()), *self.program(), *arguments]

    def run(self, arguments: list[str], repo: Path) -> str:
        done = subprocess.run(
            self.command(arguments, repo),
            cwd=repo,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        if done.returncode != 0:
            raise ClientFailed(f"it exited with {done.returncode}: {(done.stdout + done.stderr)[-2000:]}")
        return done.stdout

    def native_program(self, pattern: str) -> str:
        """Install scripts are not run, so a program is taken from the package for this platform."""
        return str(min(self.modules.glob(pattern)))


class ClientFailed(Exception):
    pass
