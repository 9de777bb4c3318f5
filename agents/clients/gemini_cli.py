"""Gemini CLI."""

from pathlib import Path

from ..model import Answer, ToolCall
from ..story import Ask, Delegate, Edit, Move, Read, Reply, Run, Search
from ..wires import GeminiContent
from .client import MADE_UP_KEY, Client, add_hooks, write_json

EVENTS = ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "PreCompress", "AfterAgent"]

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class GeminiCli(Client):
    name = "gemini-cli"
    package = "@google/gemini-cli"
    wire = GeminiContent()
    edit_record = ('"type":"gemini"', '"type":"hologram"')

    def set_up(self) -> None:
        write_json(self.home / ".gemini/settings.json", SETTINGS)
        write_json(self.home / ".gemini/trustedFolders.json", {str(self.home): "TRUST_FOLDER"})

    def add_hook(self, command: Path) -> None:
        add_hooks(self.home / ".gemini/settings.json", EVENTS, command)

    def settings_files(self) -> list[Path]:
        return [self.home / ".gemini/settings.json"]

    def program(self) -> list[str]:
        return [str(self.modules / ".bin/gemini")]

    def variables(self) -> dict[str, str]:
        # It would start itself a second time, to have a larger heap.
        quicker = {"GEMINI_CLI_NO_RELAUNCH": "true"}
        return {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": MADE_UP_KEY} | quicker

    def arguments(self, prompt: str, resumes: bool) -> list[str]:
        resuming = ["--resume", "latest"] if resumes else []
        return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", *resuming, "-p", prompt]

    def call(self, move: Move, repo: Path) -> ToolCall:
        match move:
            case Read(path):
                return ToolCall("read_file", {"file_path": path})
            case Search(pattern):
                return ToolCall("grep_search", {"pattern": pattern})
            case Edit(path, old, new):
                replacement = {"old_string": old, "new_string": new}
                return ToolCall("replace", {"file_path": path, "instruction": "Change the line."} | replacement)
            case Run(command):
                return ToolCall("run_shell_command", {"command": command})
            case Ask(tool, arguments):
                return ToolCall(f"mcp_sightline_{tool}", arguments)
            case Delegate(task):
                return ToolCall("invoke_agent", {"agent_name": "generalist", "prompt": task})

    def subagent_answers(self, replies: list[Reply], repo: Path) -> list[Answer]:
        ending = Answer("Done.", [ToolCall("complete_task", {"result": {"response": "Done."}})])
        return [*self.answers(replies, repo), ending]

    def compact(self, repo: Path) -> str:
        return self.run(self.arguments("/compress", resumes=True), repo)

    def logs(self) -> set[Path]:
        return set(self.home.glob(".gemini/tmp/*/chats/*.jsonl"))

    def subagent_logs(self, log: Path, session: str) -> list[Path]:
        return sorted(log.parent.glob(f"{session}/*.jsonl"))
