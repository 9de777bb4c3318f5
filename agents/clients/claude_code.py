"""Claude Code."""

from pathlib import Path

from ..model import ToolCall
from ..story import Ask, Delegate, Edit, Move, Read, Run, Search
from ..wires import AnthropicMessages
from .client import MADE_UP_KEY, Client, add_hooks, write_json

EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PreCompact", "Stop"]


class ClaudeCode(Client):
    name = "claude-code"
    package = "@anthropic-ai/claude-code"
    wire = AnthropicMessages()
    prints_a_log = True
    exports_otlp = True

    def set_up(self) -> None:
        write_json(self.home / ".claude/settings.json", {"includeCoAuthoredBy": False})

    def add_hook(self, command: Path) -> None:
        add_hooks(self.home / ".claude/settings.json", EVENTS, command)

    def settings_files(self) -> list[Path]:
        return [self.home / ".claude/settings.json", self.home / ".claude.json"]

    def program(self) -> list[str]:
        return [self.native_program("@anthropic-ai/claude-code-linux-*/claude")]

    def variables(self) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": MADE_UP_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
            "OTEL_LOGS_EXPORTER": "otlp",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.model.url,
            "OTEL_LOG_USER_PROMPTS": "1",
            "OTEL_LOG_TOOL_DETAILS": "1",
        }

    def arguments(self, prompt: str, resumes: bool) -> list[str]:
        permissions = ["--permission-mode", "default", "--allowedTools", "Read,Grep,Edit,Bash,Agent,mcp__sightline"]
        output = ["--output-format", "stream-json", "--verbose"]
        return ["-p", prompt, *output, *(["--continue"] if resumes else []), *permissions]

    def call(self, move: Move, repo: Path) -> ToolCall:
        match move:
            case Read(path):
                return ToolCall("Read", {"file_path": str(repo / path)})
            case Search(pattern):
                return ToolCall("Grep", {"pattern": pattern, "output_mode": "content"})
            case Edit(path, old, new):
                return ToolCall("Edit", {"file_path": str(repo / path), "old_string": old, "new_string": new})
            case Run(command):
                return ToolCall("Bash", {"command": command})
            case Ask(tool, arguments):
                return ToolCall(f"mcp__sightline__{tool}", arguments)
            case Delegate(task):
                details = {"subagent_type": "general-purpose", "run_in_background": False}
                return ToolCall("Agent", {"description": "Add a parameter", "prompt": task} | details)

    def logs(self) -> set[Path]:
        return set(self.home.glob(".claude/projects/*/*.jsonl"))

    def subagent_logs(self, log: Path, session: str) -> list[Path]:
        return sorted(log.with_suffix("").glob("subagents/*.jsonl"))
