"""Plays stories through one client. Each run is watched by several servers at once, each fed in its own way."""

import json
import re
import shlex
import shutil
import subprocess
import time
import urllib.error
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from . import judge, recording
from .clients.client import Client, ClientFailed
from .model import Script
from .sightline import CommandFailed, Sightline
from .stories import BREAK_A_CALLER, make_repository
from .story import Ask, Story

# A server reads a database, and finds a new folder of logs, a few seconds late.
CATCH_UP_SECONDS = 20

# A way in which a story was checked, and what was wrong in it.
Outcome = tuple[str, list[str]]


@dataclass
class Performance:
    repo: Path
    log: Path
    session: str
    calls: int
    printed: str
    # Every request that the model got.
    heard: str


def eventually(find_faults: Callable[[], list[str]]) -> list[str]:
    deadline = time.monotonic() + CATCH_UP_SECONDS
    while True:
        try:
            faults = find_faults()
        except urllib.error.HTTPError as refusal:
            faults = [refusal.read().decode()]
        if not faults or time.monotonic() > deadline:
            return faults
        time.sleep(0.3)


class Stage:
    def __init__(self, client: Client, binary: Path, keeps_home: bool) -> None:
        self.client = client
        self.keeps_home = keeps_home
        self.connected = Sightline(binary, client.home, "connected")
        self.hooks_alone = Sightline(binary, client.home, "hooks")
        self.log_alone = Sightline(binary, client.home, "log")
        self.telemetry = Sightline(binary, client.home, "telemetry")
        self.servers = {"log with a server": self.log_alone}
        if client.has_hooks:
            self.servers |= {"hooks with the log": self.connected, "hooks alone": self.hooks_alone}
        self.hook_calls = client.home / "hook-calls.jsonl"
        self.sessions: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for server in [self.connected, self.hooks_alone, self.log_alone, self.telemetry]:
            if (server.data / "server.json").exists():
                server.run("stop")
        if self.keeps_home:
            print(f"Kept {self.client.home}")
        else:
            shutil.rmtree(self.client.home)

    def set_up(self) -> None:
        client = self.client
        client.set_up()
        for server in self.servers.values():
            server.start(discovers=server is not self.hooks_alone)
        if client.exports_otlp:
            self.telemetry.start(discovers=False)
        if client.has_hooks:
            self.connected.run("connect", client.name, "--write", "--guide")
            client.add_hook(self.own_hook())
            client.trust_hooks(client.home)
            # Writing again must leave the user's hook where it is, and trusted.
            self.connected.run("connect", client.name, "--write", "--guide")

    def own_hook(self) -> Path:
        """The user's own hook keeps each call, and passes it to the server that has hooks alone."""
        data, binary, calls = map(
            shlex.quote, map(str, [self.hooks_alone.data, self.hooks_alone.binary, self.hook_calls])
        )
        script = self.client.home / "own-hook"
        script.write_text(
            f'#!/bin/sh\ncall=$(cat)\nprintf "%s\\n" "$call" >> {calls}\n'
            f'printf %s "$call" | SIGHTLINE_DATA_DIR={data} {binary} hook {self.client.name}\n'
        )
        script.chmod(0o755)
        return script

    def play_all(self, stories: list[Story], records: bool) -> int:
        """Prints a line for each story. Returns how many failed."""
        client = self.client
        print(f"{client.name} {client.version()}", flush=True)
        self.set_up()
        parts = {story.name: self.play(story, records) for story in stories if client.can_play(story)}
        if client.has_hooks and BREAK_A_CALLER in stories:
            parts["undo"] = self.undo()
        parts["doctor"] = self.doctor()
        failures = 0
        for name, part in parts.items():
            try:
                outcomes = list(part)
            except (ClientFailed, CommandFailed, subprocess.TimeoutExpired) as error:
                outcomes = [("the run", [str(error)])]
            faults = [f"          {way}: {fault}" for way, found in outcomes for fault in found]
            ways = ", ".join(way for way, _ in outcomes)
            print(f"  {'FAIL' if faults else 'ok  '}  {name} ({ways})", *faults, sep="\n", flush=True)
            failures += bool(faults)
        return failures

    def perform(self, story: Story, folder: str) -> Performance:
        client, model = self.client, self.client.model
        repo = make_repository(client.home / "work" / folder)
        self.hook_calls.write_text("")
        model.requests.clear()
        model.exports.clear()
        model.calls_made = 0
        printed = ""
        for number, turn in enumerate(story.turns):
            if turn.starts_with_compaction:
                model.script = Script()
                printed += client.compact(repo)
            model.script = client.script(turn, repo)
            printed += client.run(client.arguments(turn.prompt, resumes=number > 0), repo)
        log = max(client.logs(), key=lambda it: it.stat().st_mtime, default=None)
        if log is None:
            raise ClientFailed("it left no log")
        session = json.loads(self.connected.run("report", log, "--json"))["session_id"]
        self.sessions.add(session)
        return Performance(repo, log, session, model.calls_made, printed, "\n".join(model.requests))

    def play(self, story: Story, records: bool) -> Iterator[Outcome]:
        client = self.client
        played = self.perform(story, story.name)
        report = self.connected.report(played.log, "--session", played.session)
        yield "report LOG", judge.differences(story, played.calls, report)
        for way, server in self.servers.items():
            yield way, self.check_stored(server, story, played)
        if client.has_hooks:
            yield "what the model was told", self.check_heard(story, played)
        if client.prints_a_log:
            kept = client.home / "printed.jsonl"
            kept.write_text(played.printed)
            yield "its output", judge.false_comfort(story, self.connected.report(kept, "--repo", played.repo))
        if client.exports_otlp:
            for export in client.model.exports:
                self.telemetry.request("/v1/logs", export.body, export.content_type)
            yield (
                "OTLP",
                eventually(lambda: judge.false_comfort(story, self.telemetry.stored(played.session, "report"))),
            )
        if story is BREAK_A_CALLER:
            drifted = client.with_unknown_edit_record(played.log, client.home / "drifted")
            yield "drift", judge.unnoticed_drift(self.connected.report(drifted, "--session", played.session))
        if records:
            recording.record(
                client, story, played.log, played.session, played.calls, self.hook_calls, self.connected.binary
            )

    def check_stored(self, server: Sightline, story: Story, played: Performance) -> list[str]:
        def find_faults() -> list[str]:
            strays = [f"a session of its own: {it}" for it in server.sessions() - self.sessions]
            in_report = judge.differences(story, played.calls, server.stored(played.session, "report"))
            return in_report + judge.wrong_staleness(story, server.stored(played.session, "graph")) + strays

        return eventually(find_faults)

    def check_heard(self, story: Story, played: Performance) -> list[str]:
        answers = [move.answer for move in story.moves() if isinstance(move, Ask)]
        guidance = [story.guidance] if story.guidance and self.client.can_be_held else []
        faults = [f"it never heard `{words}`" for words in answers + guidance if words not in played.heard]
        if not story.guidance and "Sightline, before you stop" in played.heard:
            faults.append("it was held back with nothing wrong")
        return faults

    def undo(self) -> Iterator[Outcome]:
        client = self.client
        self.connected.run("connect", client.name, "--undo")
        binary = str(self.connected.binary)
        left = [f"still in {it.name}" for it in client.settings_files() if it.exists() and binary in it.read_text()]
        yield "settings", left
        played = self.perform(BREAK_A_CALLER, "undo")
        yield "the user's own hook", self.check_stored(self.hooks_alone, BREAK_A_CALLER, played)
        yield "silence", ["the model still heard from Sightline"] if "Sightline" in played.heard else []

    def doctor(self) -> Iterator[Outcome]:
        lines = [line for line in self.log_alone.run("doctor").splitlines() if f" {self.client.name}: " in line]
        is_sound = len(lines) == 1 and re.search(r"recent logs? understood", lines[0])
        yield "its logs", [] if is_sound else [f"it says {lines}"]
