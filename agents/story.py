"""A story says what the model does, in terms that each client puts into its own tools."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Search:
    pattern: str


@dataclass(frozen=True)
class Edit:
    """Replaces one whole line."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Run:
    command: str


@dataclass(frozen=True)
class Ask:
    """A call to one of Sightline's MCP tools, and some words that its answer has."""

    tool: str
    arguments: dict[str, str]
    answer: str


@dataclass(frozen=True)
class Delegate:
    task: str
    replies: list["Reply"]


Move = Read | Search | Edit | Run | Ask | Delegate
# The moves of one reply are asked for at once.
Reply = list[Move]


@dataclass(frozen=True)
class Turn:
    """One run of the client. Each turn but the first resumes the session."""

    prompt: str
    replies: list[Reply]
    starts_with_compaction: bool = False


@dataclass(frozen=True)
class Story:
    name: str
    turns: list[Turn]
    verdict: str
    rules: set[str] = field(default_factory=set)
    # Whether the main agent saw `quote`, the caller of the function that changes.
    sees_caller: bool = False
    # What the hooks have to tell the model.
    guidance: str | None = None

    def moves(self) -> list[Move]:
        """With those of subagents."""
        own = [move for turn in self.turns for reply in turn.replies for move in reply]
        return own + [move for it in own if isinstance(it, Delegate) for reply in it.replies for move in reply]

    def edited_files(self) -> list[str]:
        return sorted({move.path for move in self.moves() if isinstance(move, Edit)})

    def is_compacted(self) -> bool:
        return any(turn.starts_with_compaction for turn in self.turns)
