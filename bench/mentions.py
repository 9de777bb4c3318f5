"""How many of the names in agents' own words are resolved, and how many of those rightly."""

import hashlib
import json
import sys
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from common import SESSIONS, clone, row, table
from running_server import ROOT, Server, temporary_home

# By a digest of each mention and its target, whether the target is right. Model-labelled.
LABELS = json.loads((ROOT / "bench/mention-labels.json").read_text())


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def all_steps(server: Server) -> Iterator[tuple[str, Any, Any]]:
    """Each with its session and its detail, as the session page is sent them."""
    for session in server.get("/api/sessions"):
        with server.stream(f"/api/sessions/{quote(session['id'], safe='')}/deltas") as stream:
            for message in (json.loads(line[5:]) for line in stream if line.startswith(b"data:")):
                steps = message.get("Steps") or message.get("Delta", {}).get("steps", [])
                yield from ((session["id"], step["row"], step["detail"]) for step in steps)
                if "Delta" in message:
                    break


mentions: dict[str, Any] = {}
with temporary_home() as server:
    for log in json.loads((SESSIONS / "expected.json").read_text()):
        if log.get("repo") and (folder := clone(log["repo"].split("/")[1])):
            server.output("import", SESSIONS / log["file"], "--repo", folder, "--rev", log["base_commit"])
    for name, step, detail in all_steps(server.start()):
        # File names are left out, since they are easy.
        for mention in [
            it for it in detail.get("mentions", []) if it["target"]["name"] != it["target"]["path"].split("/")[-1]
        ]:
            mentions[digest(name, step["number"], mention["spelling"])] = mention | {
                "step": step["sentence"],
                "why": detail["why"],
            }

sample = sorted(mentions)[:100]
confident = {
    digest(key, mentions[key]["target"]["path"], mentions[key]["target"]["name"]): mentions[key]
    for key in sample
    if mentions[key]["confidence"] >= 0.8
}
for key in confident.keys() - LABELS.keys():
    print(f"unlabelled: {key} {json.dumps(confident[key])}", file=sys.stderr)
table("Mentions", "Sampled", "Resolved confidently", "Of those, right", "Unlabelled")
row(
    str(len(mentions)),
    str(len(sample)),
    str(len(confident)),
    str(sum(LABELS.get(key, False) for key in confident)),
    str(len(confident.keys() - LABELS.keys())),
)
