"""A model and two forges on local ports. Each refuses what the real service's contract refuses."""

import base64
import datetime
import json
import re
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding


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
        "fix": "",
    }
    return {**usual, "quote": quote, "message": f"Wrong: {quote}", **more}


class Model(Mock):
    remarks, skips, stop, text = (), (), None, None
    # What the verifier asks the graph, where it may; and the tokens that the model thinks for.
    look_up, thinks_for = ("nothing", ""), 0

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
            if "look_up" in schema["properties"]:
                answer |= dict(zip(["look_up", "name"], self.look_up, strict=True))
        else:
            items = schema["properties"]["checked"]["items"]["enum"]
            answer = {"findings": list(self.remarks), "checked": [item for item in items if item not in self.skips]}
        text = self.text or json.dumps(answer)
        is_cut = body.get("max_tokens", body.get("max_completion_tokens")) <= self.thinks_for
        if is_anthropic:
            return 200, {
                "content": [{"type": "text", "text": text}],
                "stop_reason": self.stop or ("max_tokens" if is_cut else "end_turn"),
                "usage": {"input_tokens": 100, "output_tokens": 10},
            }
        choice = {
            "message": {"content": text, "refusal": None},
            "finish_reason": self.stop or ("length" if is_cut else "stop"),
        }
        return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


class Forge(Mock):
    """Speaks as GitHub or GitLab, by the path. `lines` holds each (path, line) that takes a comment."""

    def __init__(self, lines):
        super().__init__()
        self.lines, self.inline, self.general, self.stumbles = lines, [], [], set()
        # Places whose comment is made, and then answered with an error of the server.
        self.crashes = set()
        self.statuses, self.requests_without_diff = [], 0
        self.tokens, self.app_key, self.token_minutes = {"the-token"}, None, 60

    def add(self, notes, note):
        notes.append({**note, "id": len(self.inline) + len(self.general) + 1, "resolved": False})
        return 201, notes[-1]

    def answer_app(self, path, bearer):
        message, _, signature = bearer.rpartition(".")
        header, claims, signature = (base64.urlsafe_b64decode(it + "==") for it in [*message.split("."), signature])
        self.app_key.verify(signature, message.encode(), padding.PKCS1v15(), hashes.SHA256())
        claims, now = json.loads(claims), time.time()
        if json.loads(header)["alg"] != "RS256" or not claims["iat"] <= now < claims["exp"] <= now + 600:
            return 401, {"message": "A JSON web token could not be decoded"}
        if path == "/repos/o/shop/installation" and claims["iss"] == "12":
            return 200, {"id": 34}
        if path != "/app/installations/34/access_tokens":
            return 404, {"message": "Not Found"}
        # The one before has run out.
        self.tokens = {f"ghs_{len(self.requests)}"}
        end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=self.token_minutes)
        return 201, {"token": min(self.tokens), "expires_at": f"{end:%Y-%m-%dT%H:%M:%SZ}"}

    def answer_status(self, path, body):
        is_github = path.startswith("/repos/")
        states = ["pending", "success", *(["failure", "error"] if is_github else ["running", "failed", "canceled"])]
        if body["state"] not in states or len(body["description"]) > (140 if is_github else 255):
            return 422 if is_github else 400, {"message": "Validation Failed"}
        self.statuses.append((path.rsplit("/", 1)[1], body["context" if is_github else "name"], body["state"]))
        return 201, {}

    def answer_graphql(self, query, variables):
        if "resolveReviewThread(input: {threadId: $id})" in query:
            next(it for it in self.inline if f"T{it['id']}" == variables["id"])["resolved"] = True
            return 200, {"data": {}}
        if (variables["owner"], variables["name"], variables["number"]) != ("o", "shop", 7):
            return 200, {"data": None, "errors": [{"message": "Could not resolve to a Repository"}]}
        at = int(variables["after"] or 0)
        nodes = [
            {"id": f"T{it['id']}", "isResolved": it["resolved"], "comments": {"nodes": [it]}}
            for it in self.inline[at : at + 1]
        ]
        page = {"nodes": nodes, "pageInfo": {"hasNextPage": at + 1 < len(self.inline), "endCursor": str(at + 1)}}
        return 200, {"data": {"repository": {"pullRequest": {"reviewThreads": page}}}}

    def answer(self, method, address, headers, body):
        path, _, query = address.partition("?")
        bearer = (headers["Authorization"] or "").removeprefix("Bearer ")
        if path.endswith(("/installation", "/access_tokens")):
            return self.answer_app(path, bearer)
        if not self.tokens & {headers["PRIVATE-TOKEN"], bearer}:
            return 401, {"message": "Bad credentials"}
        if "/o/renamed/" in path:
            return 301 if method == "GET" else 307, {}, ("Location", self.url + address.replace("renamed", "shop"))
        if "/statuses/" in path:
            return self.answer_status(path, body)
        if path == "/graphql":
            return self.answer_graphql(**body)
        if method == "PUT" and "/discussions/" in path:
            next(it for it in self.inline if path.endswith(f"/d{it['id']}"))["resolved"] = body["resolved"]
            return 200, {}
        if method == "GET" and re.search(r"merge_requests/\d+$", path):
            self.requests_without_diff -= 1
            commits = {"base_sha": "b", "start_sha": "s", "head_sha": "h"}
            return 200, {"diff_refs": commits if self.requests_without_diff < 0 else None}
        if method == "GET":
            notes = (
                self.inline
                if "/pulls/" in path
                else self.general
                if "/issues/" in path
                else [{"id": f"d{it['id']}", "notes": [it]} for it in self.inline + self.general]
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
            if place in self.stumbles or place not in self.lines or not all(body["position"].values()):
                self.stumbles.discard(place)
                return 400, {"message": "line_code is invalid"}
            made = self.add(self.inline, body)
            return (502, {}) if place in self.crashes else made
        if method == "POST":
            return self.add(self.general, body)
        next(it for it in self.general if it["id"] == int(path.rsplit("/", 1)[1])).update(body)
        return 200, {}
