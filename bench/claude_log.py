"""Claude Code's logs: the edits in one, and the log as it would be had one edit not been made."""

import contextlib
import json
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

Record = dict[str, Any]

# They run checks, and may change any file without showing it.
OPAQUE_TOOLS = ("Bash", "BashOutput", "Task", "TaskOutput", "Agent")
# What follows one of these builds on a tree that holds the edit.
MOVES_HEAD = re.compile(
    r"\bgit\b[^|;&\n]*\s(commit|checkout|switch|merge|rebase|pull|reset|stash|cherry-pick|worktree)\b"
)


@dataclass(frozen=True)
class FileEdit:
    call_id: str
    path: str
    before: str
    after: str
    # What was replaced. Empty when the whole file was written.
    old: str


def read(log: str) -> list[Record]:
    records = []
    for line in log.split("\n"):
        with contextlib.suppress(ValueError):
            records.append(json.loads(line))
    return [it for it in records if isinstance(it, dict)]


def blocks(record: Record) -> list[Record]:
    content = message.get("content") if isinstance(message := record.get("message"), dict) else None
    return content if isinstance(content, list) else []


def call_id(block: Record) -> str:
    return str(block.get("tool_use_id") or (block.get("id") if block.get("type") == "tool_use" else ""))


def edits(records: list[Record]) -> list[FileEdit]:
    """Those that succeeded, and whose file's whole text the log gives."""
    found: dict[str, FileEdit] = {}
    latest: dict[str, str] = {}
    for record in records:
        result = record.get("toolUseResult")
        if not isinstance(result, dict) or "filePath" not in result or not blocks(record):
            continue
        path, old, name = result["filePath"], result.get("oldString") or "", call_id(blocks(record)[0])
        before = result.get("originalFile") or latest.get(path, "")
        if name in found:
            continue
        if old and old in before:
            latest[path] = before.replace(old, result["newString"], -1 if result.get("replaceAll") else 1)
        elif result.get("type") in ("create", "update"):
            latest[path] = result["content"]
        else:
            latest.pop(path, None)
            continue
        found[name] = FileEdit(name, path, before, latest[path], old)
    return list(found.values())


def without(records: list[Record], edit: FileEdit) -> list[Record]:
    """Also without what could later check, show or redo the edit. It ends before the next commit or checkout."""
    start = next((at for at, it in enumerate(records) if edit.call_id in map(call_id, blocks(it))), 0)
    commands = ((at, block.get("input", {}).get("command")) for at, it in enumerate(records) for block in blocks(it))
    end = next((at for at, command in commands if at > start and MOVES_HEAD.search(str(command))), len(records))
    later, file_name = records[start:end], "/".join(PurePosixPath(edit.path).parts[-2:])

    answered = {block.get("tool_use_id") for it in later for block in blocks(it)}
    dropped = {edit.call_id}
    for block, record in ((block, it) for it in later for block in blocks(it) if call_id(block)):
        result = record.get("toolUseResult")
        # An edit of another file shows nothing of this one, though its text may name it.
        shown = result["filePath"] if isinstance(result, dict) and "filePath" in result else json.dumps(block)
        shown = block.get("input", {}).get("file_path", shown)
        if block.get("name") in OPAQUE_TOOLS or file_name in shown or call_id(block) not in answered:
            dropped.add(call_id(block))

    kept, parents = records[:start], dict[str, str | None]()
    for record in later:
        remaining = [it for it in blocks(record) if call_id(it) not in dropped]
        is_aside = record.get("type") not in ("user", "assistant")
        is_about_dropped = record.get("type") == "progress" or (is_aside and file_name in json.dumps(record))
        parent = parents.get(record.get("parentUuid", ""), record.get("parentUuid"))
        if is_about_dropped or (blocks(record) and not remaining):
            # Each record names the one before, and a gap would read as a rewind.
            if "uuid" in record:
                parents[record["uuid"]] = parent
            continue
        relinked = record | ({"parentUuid": parent} if "parentUuid" in record else {})
        kept.append(relinked | ({"message": record["message"] | {"content": remaining}} if remaining else {}))
    return kept
