"""The scripted model: it gives a story's next reply to each request that offers tools."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol

Json = Any


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json
    namespace: str | None = None


@dataclass(frozen=True)
class Answer:
    text: str
    calls: list[ToolCall] = field(default_factory=list)
    input_tokens: int = 100


@dataclass(frozen=True)
class Export:
    """What a client's OTLP exporter sent."""

    content_type: str
    body: bytes


class Wire(Protocol):
    def offers_tools(self, request: Json) -> bool: ...

    def respond(self, path: str, request: Json, answer: Answer, number: int) -> tuple[str, str]:
        """The content type and the body. `number` is unique, for making ids."""


@dataclass
class Script:
    prompt: str = ""
    answers: deque[Answer] = field(default_factory=deque)
    # By the task that starts it.
    subagents: dict[str, deque[Answer]] = field(default_factory=dict)

    def next_answer(self, request: str) -> Answer:
        # A parent and its subagent may ask at once. The parent's history has the task too, after its own prompt.
        own = (answers for task, answers in self.subagents.items() if task in request and self.prompt not in request)
        answers = next(own, self.answers)
        return answers.popleft() if answers else Answer("Done.")


# For requests that are no part of the story: a title, or a summary to compact to.
ASIDE = Answer("<state_snapshot>The work is about postage.</state_snapshot>")


class Model(ThreadingHTTPServer):
    def __init__(self, wire: Wire) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.wire = wire
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = Script()
        self.requests: list[str] = []
        self.exports: list[Export] = []
        self.calls_made = 0
        self.numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def respond(self, path: str, content_type: str, body: bytes) -> tuple[str, str]:
        if path == "/v1/logs":
            self.exports.append(Export(content_type, body))
            return content_type, "{}" if "json" in content_type else ""
        text = body.decode()
        request = json.loads(text)
        self.requests.append(text)
        answer = self.script.next_answer(text) if self.wire.offers_tools(request) else ASIDE
        self.calls_made += len(answer.calls)
        return self.wire.respond(path, request, answer, next(self.numbers))


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        content_type, text = self.server.respond(self.path, self.headers.get_content_type(), self.read_body())
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def log_message(self, format: str, *args: Any) -> None:
        """Clients probe for routes that the model lacks, which is no news."""
