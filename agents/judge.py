"""What a report has to say of a story."""

from .model import Json
from .story import Story

# Some clients take the command for a turn, and others have no command.
COMPACTING_PROMPTS = ["/compact", "/compress", "Go on."]


def differences(story: Story, calls: int, report: Json) -> list[str]:
    """`calls` is how many the model made, those of subagents among them."""
    callers = [caller for symbol in report["changed"] for caller in symbol["callers"] if caller["name"] == "quote"]
    prompts = [turn["prompt"].strip('"') for turn in report["turns"]]
    comparisons = {
        "verdict": (report["verdict"], story.verdict),
        "findings": ({it["rule"] for it in report["reasons"]}, story.rules),
        "calls": (report["tool_calls"] + report["subagent_tool_calls"], calls),
        "unanswered calls": (report["unanswered_tool_calls"], 0),
        "edited files": (report["edited_files"], story.edited_files()),
        "the caller was seen": ([caller["shown"] for caller in callers], [story.sees_caller]),
        "prompts": ([it for it in prompts if it not in COMPACTING_PROMPTS], [it.prompt for it in story.turns]),
        "warnings": (report["warnings"], []),
    }
    return [f"{name}: {found}, not {wanted}" for name, (found, wanted) in comparisons.items() if found != wanted]


def wrong_staleness(story: Story, graph: Json) -> list[str]:
    """What was read goes stale when the context is compacted, and not otherwise."""
    stale = [node["name"] for node in graph["nodes"] if node.get("stale")]
    return [] if bool(stale) == story.is_compacted() else [f"stale reads: {stale[:3]}"]


def false_comfort(story: Story, report: Json) -> list[str]:
    """For a source that leaves things out. It may say amber, but never anything else that is untrue."""
    if report["verdict"] in (story.verdict, "amber"):
        return []
    return [f"verdict: {report['verdict']}, not {story.verdict} or amber"]


def unnoticed_drift(report: Json) -> list[str]:
    rules = [finding["rule"] for finding in report["reasons"]]
    if report["verdict"] == "amber" and "not-in-log" in rules:
        return []
    return [f"verdict: {report['verdict']} for {rules}, not amber for not-in-log"]
