"""One module for each real client."""

from .claude_code import ClaudeCode
from .client import Client
from .cline import Cline
from .codex import Codex
from .gemini_cli import GeminiCli
from .opencode import OpenCode
from .qwen_code import QwenCode

CLIENTS: list[type[Client]] = [ClaudeCode, Codex, GeminiCli, OpenCode, QwenCode, Cline]
