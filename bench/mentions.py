"""How many of the names in agents' own words are resolved, and how many of those rightly."""

import hashlib
import json
import sys
from typing import Any

from common import SESSIONS, clone, row, table
from running_server import ROOT, temporary_home

# By a digest of each mention and its target, whether the target is right. Model-labelled.
LABELS = json.loads((ROOT / "bench/mention-labels.json").read_text())


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


mentions: dict[str, Any] = {}
with temporary_home() as server:
    for log in json.loads((SESSIONS / "expected.json").read_text()):
        if log.get("repo") and (folder := clone(log["repo"].split("/")[1])):
            server.output("import", SESSIONS / log["file"], "--repo", folder, "--rev", log["base_commit"])
    for line in (
        server.start()
        .psql("--command", "SELECT json_build_array(session_id, body::json, detail::json) FROM steps")
        .split("\n")
    ):
        name, step, detail = json.loads(line)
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
