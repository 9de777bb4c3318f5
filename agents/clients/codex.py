"""Codex. Its default model reads, edits and runs commands through scripts alone."""

import json
import subprocess
from pathlib import Path

from ..model import Answer, Json, ToolCall
from ..story import Ask, Delegate, Edit, Move, Read, Reply, Run, Search
from ..wires import OpenAiResponses
from .client import MADE_UP_KEY, Client, ClientFailed, add_hooks

EVENTS = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreCompact", "Stop"]

SETTINGS = """\
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[otel]
log_user_prompt = true
metrics_exporter = "none"
exporter = {{ otlp-http = {{ endpoint = "{url}/v1/logs", protocol = "binary" }} }}
"""


def script(tool: str, argument: Json) -> ToolCall:
    return ToolCall("exec", f"text(await tools.{tool}({json.dumps(argument)}));")


class Codex(Client):
    name = "codex"
    package = "@openai/codex"
    wire = OpenAiResponses()
    prints_a_log = True
    exports_otlp = True
    edit_record = ('"type":"FileChange"', '"type":"Hologram"')

    def set_up(self) -> None:
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(SETTINGS.format(url=self.model.url))

    def add_hook(self, command: Path) -> None:
        add_hooks(self.home / ".codex/hooks.json", EVENTS, command)

    def settings_files(self) -> list[Path]:
        return [self.home / ".codex/hooks.json", self.home / ".codex/config.toml"]

    def trust_hooks(self, repo: Path) -> None:
        """As `/hooks` does."""
        command = self.command(["app-server"], repo)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=repo, text=True, **pipes) as server:  # type: ignore[call-overload]
            ask(server, "initialize", {"clientInfo": {"name": "stories", "version": "1"}})
            folders = ask(server, "hooks/list", {"cwds": [str(repo)]})["data"]
            trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for it in folders for hook in it["hooks"]}
            edit = {"keyPath": "hooks.state", "value": trusted, "mergeStrategy": "upsert"}
            ask(server, "config/batchWrite", {"edits": [edit]})

    def program(self) -> list[str]:
        return [str(self.modules / ".bin/codex")]

    def variables(self) -> dict[str, str]:
        return {"OPENAI_API_KEY": MADE_UP_KEY}

    def arguments(self, prompt: str, resumes: bool) -> list[str]:
        return ["exec", "--json", "-s", "workspace-write", *(["resume", "--last"] if resumes else []), prompt]

    def call(self, move: Move, repo: Path) -> ToolCall:
        match move:
            case Read(path):
                return script("exec_command", {"cmd": f"cat {path}"})
            case Search(pattern):
                return script("exec_command", {"cmd": f"grep -n {pattern} *.py"})
            case Edit(path, old, new):
                patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
                return script("apply_patch", patch)
            case Run(command):
                return script("exec_command", {"cmd": command})
            case Ask(tool, arguments):
                return script(f"mcp__sightline__{tool}", arguments)
            case Delegate(task):
                details = {"task_name": "helper", "message": task, "fork_turns": "none"}
                return ToolCall("spawn_agent", details, "collaboration")

    def answers(self, replies: list[Reply], repo: Path) -> list[Answer]:
        answers = []
        for reply, answer in zip(replies, super().answers(replies, repo), strict=True):
            answers.append(answer)
            if any(isinstance(move, Delegate) for move in reply):
                answers.append(Answer("Waiting.", [ToolCall("wait_agent", {"timeout_ms": 120_000}, "collaboration")]))
        return answers

    def compact(self, repo: Path) -> str:
        """It has no command for that in `exec`, but compacts a context that is over its limit before a turn."""
        return self.run(["-c", "model_auto_compact_token_limit=50", *self.arguments("Go on.", resumes=True)], repo)

    def logs(self) -> set[Path]:
        return {log for log, parent in self.parents().items() if parent is None}

    def subagent_logs(self, log: Path, session: str) -> list[Path]:
        return [log for log, parent in self.parents().items() if parent == session]

    def parents(self) -> dict[Path, str | None]:
        def parent(log: Path) -> Json:
            with log.open() as lines:
                return json.loads(next(lines))["payload"].get("parent_thread_id")

        return {log: parent(log) for log in self.home.glob(".codex/sessions/*/*/*/*.jsonl")}


def ask(server: "subprocess.Popen[str]", method: str, parameters: Json) -> Json:
    assert server.stdin and server.stdout
    print(json.dumps({"id": method, "method": method, "params": parameters}), file=server.stdin, flush=True)
    answer: Json = next((it for it in map(json.loads, server.stdout) if it.get("id") == method), {})
    if "result" not in answer:
        raise ClientFailed(f"`{method}` was answered with {answer}")
    return answer["result"]
