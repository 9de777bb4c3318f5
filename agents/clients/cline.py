"""Cline's command-line client. Sightline reads its logs, and has no hooks for it."""

import json
from pathlib import Path

from ..model import Json, ToolCall
from ..story import Ask, Delegate, Edit, Move, Read, Run, Search, Story
from ..wires import OpenAiChat
from .client import MADE_UP_KEY, Client


class Cline(Client):
    name = "cline"
    package = "cline"
    wire = OpenAiChat()
    has_hooks = False

    def set_up(self) -> None:
        provider = ["--provider", "openai-compatible", "--baseurl", f"{self.model.url}/v1", "--modelid", "mock"]
        self.run(["auth", *provider, "--apikey", MADE_UP_KEY], self.home)

    def program(self) -> list[str]:
        return [self.native_program("@cline/cli-linux-*/bin/cline")]

    def variables(self) -> dict[str, str]:
        # It would leave a daemon running.
        return {"CLINE_SESSION_BACKEND_MODE": "local", "CLINE_NO_AUTO_UPDATE": "1"}

    def can_play(self, story: Story) -> bool:
        """It resumes a session in its terminal interface alone."""
        return len(story.turns) == 1 and not any(isinstance(move, Ask | Delegate) for move in story.moves())

    def arguments(self, prompt: str, resumes: bool) -> list[str]:
        return ["--act", "--auto-approve", "true", prompt]

    def call(self, move: Move, repo: Path) -> ToolCall:
        match move:
            case Read(path):
                return ToolCall("read_files", {"files": [{"path": str(repo / path)}]})
            case Search(pattern):
                return ToolCall("search_codebase", {"queries": [pattern]})
            case Edit(path, old, new):
                return ToolCall("editor", {"path": str(repo / path), "old_text": old, "new_text": new})
            case Run(command):
                return ToolCall("run_commands", {"commands": [command]})
        raise NotImplementedError(move)

    def logs(self) -> set[Path]:
        return set(self.home.glob(".cline/data/sessions/*/*.messages.json"))

    def to_record(self, log: Path, session: str) -> dict[str, list[Json]]:
        files = [log, log.with_name(f"{session}.json")]
        return {f"{session}/{file.name}": [json.loads(file.read_text())] for file in files}

    def with_unknown_edit_record(self, log: Path, copy: Path) -> Path:
        session = json.loads(log.read_text())
        for block in (block for message in session["messages"] for block in message["content"]):
            if block["type"] == "tool_use" and block["name"] == "editor":
                block["type"] = "hologram"
        copy.write_text(json.dumps(session))
        return copy
