"""A model and two forges on local ports. Each refuses what the real service's contract refuses."""

import json
import re
import threading
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Mock:
    def __init__(self):
        self.requests, self.refusals, mock = [], [], self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                mock.requests.append((self.command, self.path, body))
                status, reply, *headers = (
                    mock.refusals.pop(0) if mock.refusals else mock.answer(self.command, self.path, self.headers, body)
                )
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = do_PATCH = do_PUT = answer

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()


def is_strict(schema):
    if schema["type"] == "object":
        fields = schema["properties"]
        return (
            schema["additionalProperties"] is False
            and set(schema["required"]) == set(fields)
            and all(map(is_strict, fields.values()))
        )
    return set(schema) <= {"type", "enum", "items"} and ("items" not in schema or is_strict(schema["items"]))


def remark(quote, **more):
    usual = {
        "block": 1,
        "side": "new",
        "severity": "high",
        "category": "correctness",
        "confidence": 0.9,
        "claim": "other",
        "name": "",
    }
    return {**usual, "quote": quote, "message": f"Wrong: {quote}", **more}


class Model(Mock):
    remarks, skips, stop, text = (), (), None, None

    def pause(self, is_verification):
        pass

    def answer(self, _, path, headers, body):
        is_anthropic = path == "/v1/messages"
        if is_anthropic and headers["x-api-key"] == "the-key" and headers["anthropic-version"] and body["max_tokens"]:
            schema = body["output_config"]["format"]["schema"]
        elif path == "/v1/chat/completions" and headers["Authorization"] == "Bearer the-key":
            schema = body["response_format"]["json_schema"]["schema"]
        else:
            return 404, {"error": {"message": f"Nothing here for {headers['Authorization']}"}}
        if not is_strict(schema):
            return 400, {"error": {"message": "The schema is not strict"}}
        self.pause("refuted" in schema["properties"])
        if "refuted" in schema["properties"]:
            answer = {"evidence": "It is guarded.", "refuted": "REFUTABLE" in body["messages"][-1]["content"]}
        else:
            items = schema["properties"]["checked"]["items"]["enum"]
            answer = {"findings": list(self.remarks), "checked": [item for item in items if item not in self.skips]}
        text = self.text or json.dumps(answer)
        if is_anthropic:
            return 200, {
                "content": [{"type": "text", "text": text}],
                "stop_reason": self.stop or "end_turn",
                "usage": {"input_tokens": 100, "output_tokens": 10},
            }
        choice = {"message": {"content": text, "refusal": None}, "finish_reason": self.stop or "stop"}
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


class Forge(Mock):
    """Speaks as GitHub or GitLab, by the path. `lines` holds each (path, line) that takes a comment."""

    def __init__(self, lines):
        super().__init__()
        self.lines, self.inline, self.general, self.stumbles = lines, [], [], set()

    def add(self, notes, note):
        notes.append({**note, "id": len(self.inline) + len(self.general) + 1})
        return 201, notes[-1]

    def answer(self, method, address, headers, body):
        path, _, query = address.partition("?")
        if "the-token" not in (headers["PRIVATE-TOKEN"], (headers["Authorization"] or "").removeprefix("Bearer ")):
            return 401, {"message": "Bad credentials"}
        if method == "GET" and re.search(r"merge_requests/\d+$", path):
            return 200, {"diff_refs": {"base_sha": "b", "start_sha": "s", "head_sha": "h"}}
        if method == "GET":
            notes = (
                self.inline
                if "/pulls/" in path
                else self.general
                if "/issues/" in path
                else [{"notes": [it]} for it in self.inline + self.general]
            )
            page = int(urllib.parse.parse_qs(query).get("page", [1])[0])
            more = [("Link", f'<{self.url}{path}?page={page + 1}>; rel="next"')] if page < len(notes) else []
            return 200, notes[page - 1 : page], *more
        if len(body["body"]) > 65_535:
            return 422, {"message": "Body is too long"}
        if path.endswith("/reviews"):
            if (
                body["event"] != "COMMENT"
                or not body["commit_id"]
                or any((it["path"], it["line"]) not in self.lines for it in body["comments"])
            ):
                return 422, {"message": "Line could not be resolved"}
            return 200, [self.add(self.inline, comment) for comment in body["comments"]]
        if path.endswith("/discussions"):
            place = (body["position"]["new_path"], body["position"].get("new_line"))
            if place in self.stumbles or place not in self.lines or not body["position"]["old_path"]:
                self.stumbles.discard(place)
                return 400, {"message": "line_code is invalid"}
            return self.add(self.inline, body)
        if method == "POST":
            return self.add(self.general, body)
        next(it for it in self.general if it["id"] == int(path.rsplit("/", 1)[1])).update(body)
        return 200, {}
