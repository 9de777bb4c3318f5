"""Precision and recall of a model's findings on a labelled set, with and without the verifier. See docs/review.md."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def is_near(finding: Any, fault: Any) -> bool:
    return bool(finding["path"] == fault["path"] and abs(finding["line"] - fault["line"]) <= 3)


def score(labels: Path, verify: str) -> str:
    right = reported = found = faults = 0
    for case in json.loads(labels.read_text(encoding="utf-8-sig")):
        flags = [
            "--repo",
            labels.parent / case["repo"],
            "--base",
            case["base"],
            "--head",
            case["head"],
            "--format",
            "json",
        ]
        settings = os.environ | {"SIGHTLINE_REVIEW_VERIFY": verify, "SIGHTLINE_REVIEW_LINTERS": "none"}
        done = subprocess.run(
            [os.environ["SIGHTLINE_BINARY"], "review", *flags], env=settings, stdout=subprocess.PIPE, check=True
        )
        findings = [it for it in json.loads(done.stdout)["findings"] if it["source"] == "llm"]
        right += sum(any(is_near(it, fault) for fault in case["faults"]) for it in findings)
        found += sum(any(is_near(it, fault) for it in findings) for fault in case["faults"])
        reported, faults = reported + len(findings), faults + len(case["faults"])
    return f"| {verify} | {right / max(reported, 1):.2f} ({right} of {reported}) | {found / max(faults, 1):.2f} ({found} of {faults}) |"


if "SIGHTLINE_BENCH_LABELS" in os.environ and "SIGHTLINE_LLM_MODEL" in os.environ:
    print("\n| Verifier | Precision | Recall |\n|---|---|---|")
    for switch in ["on", "off"]:
        print(score(Path(os.environ["SIGHTLINE_BENCH_LABELS"]), switch))
else:
    print("skipped: the quality of findings needs SIGHTLINE_BENCH_LABELS and a model", file=sys.stderr)
