"""Qwen Code. Sightline reads its logs, and has no hooks for it."""

from pathlib import Path

from ..model import ToolCall
from ..story import Ask, Delegate, Edit, Move, Read, Run, Search, Story
from ..wires import OpenAiChat
from .client import MADE_UP_KEY, Client, write_json

SETTINGS = {
    "security": {"auth": {"selectedType": "openai"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
    "memory": {"enableManagedAutoMemory": False},
}


class QwenCode(Client):
    name = "qwen-code"
    package = "@qwen-code/qwen-code"
    wire = OpenAiChat()
    has_hooks = False

    def set_up(self) -> None:
        write_json(self.home / ".qwen/settings.json", SETTINGS)

    def program(self) -> list[str]:
        return [str(self.modules / ".bin/qwen")]

    def variables(self) -> dict[str, str]:
        return {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_API_KEY": MADE_UP_KEY, "OPENAI_MODEL": "mock"}

    def arguments(self, prompt: str, resumes: bool) -> list[str]:
        return ["--approval-mode", "yolo", *(["--continue"] if resumes else []), "-p", prompt]

    def call(self, move: Move, repo: Path) -> ToolCall:
        match move:
            case Read(path):
                return ToolCall("read_file", {"file_path": str(repo / path)})
            case Search(pattern):
                return ToolCall("grep_search", {"pattern": pattern})
            case Edit(path, old, new):
                return ToolCall("edit", {"file_path": str(repo / path), "old_string": old, "new_string": new})
            case Run(command):
                return ToolCall("run_shell_command", {"command": command, "is_background": False})
            case Ask(tool, arguments):
                return ToolCall(f"mcp__sightline__{tool}", arguments)
            case Delegate(task):
                details = {"subagent_type": "general-purpose", "run_in_background": False}
                return ToolCall("agent", {"description": "Add a parameter", "prompt": task} | details)

    def can_play(self, story: Story) -> bool:
        """It refuses to compress a context as small as a story's."""
        return super().can_play(story) and not story.is_compacted()

    def logs(self) -> set[Path]:
        return set(self.home.glob(".qwen/projects/*/chats/*.jsonl"))

    def subagent_logs(self, log: Path, session: str) -> list[Path]:
        return sorted(log.parent.parent.glob(f"subagents/{session}/*.jsonl"))
