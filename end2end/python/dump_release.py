"""Writes the stored data and the names of the binary's version to `fixtures/stored`. Run it once for each release."""

import json
import re
import subprocess

from interface import answered_fields, interface
from running_server import ROOT, SHOP, commit, story, temporary_home

with temporary_home(team="true", review_linters="none") as home:
    home.start()
    commit(home.home / "shop", SHOP)
    (home.home / "log.json").write_text(json.dumps(story("stored", "/home/dev/shop")))
    home.output("import", "log.json", "--repo", "shop")
    home.post("/api/sessions/stored/corrections", {"kind": "note", "symbol": "total", "text": "In cents."})
    home.output("token", "add", "kept", "--role", "viewer")
    home.output("token", "revoke", "kept")
    home.post("/api/templates", {"name": "Add a parameter", "session": "stored"})
    home.graphql('mutation { declareType(name: "Flag") }')
    commit(home.home / "shop", {"cart.py": SHOP["cart.py"].replace("(self)", "(self, rate)")})
    review = json.loads(home.output("review", "--repo", "shop", "--base", "HEAD~1", "--format", "json"))
    home.post("/api/reviews/1/decisions", {"fingerprint": review["findings"][0]["fingerprint"], "decision": "accepted"})
    home.report("review-1")

    command = [home.postgres_program("pg_dump"), "--no-owner", "--no-privileges", home.postgres_url()]
    dump = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    dump = re.sub(r"(?m)^(--.*|\\(un)?restrict .*)?\n", "", dump).replace(str(home.home), "/home/dev")
    version = home.output("--version").split()[1]
    (ROOT / f"fixtures/stored/{version}.sql").write_text(dump)
    (ROOT / f"fixtures/stored/{version}.json").write_text(json.dumps(home.report("stored")) + "\n")
    (ROOT / f"fixtures/stored/{version}.names").write_text("".join(f"{name}\n" for name in sorted(interface(home))))
    (ROOT / f"fixtures/stored/{version}.fields").write_text("".join(f"{it}\n" for it in sorted(answered_fields(home))))
    (ROOT / f"fixtures/stored/{version}.backup").write_text(home.get("/api/backup").replace(str(home.home), "/home/dev"))
