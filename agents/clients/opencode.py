"""OpenCode. Its sessions are in one database, and its hooks are plugins."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from ..model import Answer, Json, ToolCall
from ..story import Ask, Delegate, Edit, Move, Read, Run, Search
from ..wires import OpenAiChat
from .client import MADE_UP_KEY, Client, write_json

CONTEXT_TOKENS = 200_000
SWITCHED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]


class OpenCode(Client):
    name = "opencode"
    package = "opencode-ai"
    wire = OpenAiChat()
    can_be_held = False

    def set_up(self) -> None:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": MADE_UP_KEY},
            "models": {"m": {"limit": {"context": CONTEXT_TOKENS, "output": 8000}}},
        }
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "model": "mock/m",
            "autoupdate": False,
            "share": "disabled",
            "provider": {"mock": provider},
        }
        folder = self.home / ".config/opencode"
        write_json(folder / "opencode.json", settings)
        # With any plugin, it would wait over a minute for npm to install the plugins' library.
        library = {"dependencies": {"@opencode-ai/plugin": self.version()}}
        write_json(folder / "package.json", library)
        write_json(folder / "package-lock.json", {"lockfileVersion": 3, "packages": {"": library}})
        (folder / "node_modules").mkdir()

    def add_hook(self, command: Path) -> None:
        plugin = self.home / ".config/opencode/plugins/sightline.js"
        own = re.sub(r"const COMMAND = .*", f"const COMMAND = {json.dumps(str(command))};", plugin.read_text())
        plugin.with_name("own.js").write_text(own)

    def settings_files(self) -> list[Path]:
        return [self.home / ".config/opencode/opencode.json", self.home / ".config/opencode/plugins/sightline.js"]

    def compact(self, repo: Path) -> str:
        """`run` has no command for that, but compacts a context that is over the model's limit."""
        self.model.script.answers.append(Answer("Done.", input_tokens=CONTEXT_TOKENS))
        return self.run(self.arguments("Go on.", resumes=True), repo)

    def program(self) -> list[str]:
        return [self.native_program("opencode-linux-*/bin/opencode")]

    def variables(self) -> dict[str, str]:
        return {f"OPENCODE_DISABLE_{name}": "1" for name in SWITCHED_OFF}

    def arguments(self, prompt: str, resumes: bool) -> list[str]:
        return ["run", *(["--continue"] if resumes else []), prompt]

    def call(self, move: Move, repo: Path) -> ToolCall:
        match move:
            case Read(path):
                return ToolCall("read", {"filePath": str(repo / path)})
            case Search(pattern):
                return ToolCall("bash", {"command": f"grep -n {pattern} *.py", "description": "Search"})
            case Edit(path, old, new):
                return ToolCall("edit", {"filePath": str(repo / path), "oldString": old, "newString": new})
            case Run(command):
                return ToolCall("bash", {"command": command, "description": "Run the tests"})
            case Ask(tool, arguments):
                return ToolCall(f"sightline_{tool}", arguments)
            case Delegate(task):
                return ToolCall("task", {"description": "Add a parameter", "prompt": task, "subagent_type": "general"})

    def logs(self) -> set[Path]:
        return set(self.home.glob(".local/share/opencode/opencode*.db"))

    def to_record(self, log: Path, session: str) -> dict[str, list[Json]]:
        """The rows of the session and of its subagents, each with the name of its table."""
        own = "SELECT id FROM session WHERE :session IN (id, parent_id)"
        rows = []
        with closing(sqlite3.connect(f"file:{log}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            for table, column in [("session", "id"), ("message", "session_id"), ("part", "session_id")]:
                for row in map(
                    dict, database.execute(f"SELECT * FROM {table} WHERE {column} IN ({own})", {"session": session})
                ):
                    rows.append(
                        {"table": table, "row": row | ({"data": json.loads(row["data"])} if "data" in row else {})}
                    )
        return {"rows.jsonl": rows}

    def with_unknown_edit_record(self, log: Path, copy: Path) -> Path:
        with closing(sqlite3.connect(f"file:{log}?mode=ro", uri=True)) as own, closing(sqlite3.connect(copy)) as other:
            own.backup(other)
            other.execute(
                "UPDATE part SET data = json_set(data, '$.type', 'hologram') WHERE data ->> '$.tool' = 'edit'"
            )
            other.commit()
        return copy
