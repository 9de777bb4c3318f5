"""From a signed webhook to comments on a mock forge."""

import base64
import hmac
import json
import os
import signal
import threading

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from mock_services import Forge, Model, remark
from running_server import SHOP, commit, eventually, git, story

LINES = [f"v{number} = {number}" for number in range(1, 6)]


@pytest.fixture
def setup(make_home, shop):
    forge, model = Forge({("new.py", line) for line in range(1, 7)}), Model()
    model.remarks = [remark(line, message="Ask @all\n/merge") for line in LINES]
    settings = {
        f"{name}_{part}": value
        for name in ["github", "gitlab"]
        for part, value in {"url": forge.url, "token": "the-token", "secret": "s"}.items()
    }
    home = make_home(
        review_linters="none", llm_url=f"{model.url}/v1", llm_key="the-key", llm_model="m", **settings
    ).start()
    git(shop, "switch", "--create", "work")

    def push(kind, files, secret="s", number=7, **changes):
        head = commit(shop, files)
        event = {
            "action": "synchronize",
            "repository": {"full_name": "o/shop", "clone_url": str(shop)},
            "pull_request": {"number": number, "title": "Tax", "base": {"ref": "main"}, "head": {"sha": head}},
            "project": {"path_with_namespace": "o/shop", "git_http_url": str(shop)},
            "object_attributes": {
                "action": "open",
                "iid": 7,
                "title": "Tax",
                "target_branch": "main",
                "last_commit": {"id": head},
            },
        }
        body = json.dumps(event | changes).encode()
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        github = {"X-GitHub-Event": "pull_request", "X-GitHub-Delivery": head, "X-Hub-Signature-256": signature}
        headers = github if kind == "github" else {"X-Gitlab-Event": "Merge Request Hook", "X-Gitlab-Token": secret}
        answers = [home.request(f"/webhooks/{kind}", body, "none", headers=headers)[2] for _ in range(2)]
        assert answers[0] == answers[1]
        return answers[0].get("review")

    return home, forge, model, push


def ended(home, run):
    eventually(lambda: home.get(f"/api/reviews/{run}")["state"] not in ("queued", "running"), 120)
    return home.get(f"/api/reviews/{run}")


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_comments_are_posted_once_and_the_summary_is_edited(setup, kind):
    home, forge, _, push = setup
    assert push(kind, {}, secret="wrong") is None
    forge.refusals, forge.stumbles = [(429, {}, ("Retry-After", "0"))], {("new.py", 2)}
    forge.lines.remove(("new.py", 5))
    files = {"new.py": "\n".join(LINES) + "\n", "cart.py": SHOP["cart.py"].replace("(self)", "(self, rate)")}
    assert ended(home, push(kind, files))["state"] == "done"
    [summary] = forge.general
    assert len(forge.inline) == 4
    assert all(place in summary["body"] for place in ["invoice.py:5", "new.py:5"])
    assert not any(text in it["body"] for it in forge.inline + forge.general for text in ["@all", "\n/merge"])
    if kind == "gitlab":
        assert [
            body["position"]["new_line"]
            for method, path, body in forge.requests
            if (method, path[-11:]) == ("POST", "discussions")
        ] == [1, 2, 2, 3, 4, 5, 5]

    assert ended(home, push(kind, {"new.py": "moved = 0\n" + files["new.py"]}))["state"] == "done"
    assert (len(forge.inline), len(forge.general), "new.py:5" in summary["body"]) == (5, 1, False)


def test_a_huge_change_is_diffed_locally_and_its_summary_is_cut(setup):
    home, forge, model, push = setup
    model.remarks = []
    files = {f"{'long_name_' * 20}/{number}.lock": "x\n" for number in range(320)} | {
        "big.txt": "".join(f"{n}\n" for n in range(21_000))
    }
    run = ended(home, push("github", files))
    assert (run["state"], sum(it["end_line"] - it["start_line"] + 1 for it in run["review"]["blocks"])) == (
        "done",
        21_000,
    )
    assert "has been cut" in forge.general[0]["body"]
    assert f"/reviews/{run['id']}" in forge.general[0]["body"]


def test_a_run_resumes_after_a_crash_and_a_newer_push_supersedes_one(setup):
    home, forge, model, push = setup
    is_held, may_go = threading.Event(), threading.Event()
    model.pause = lambda is_verification: is_verification and (is_held.set(), may_go.wait(60))
    run = push("gitlab", {"new.py": LINES[0] + "\n"})
    assert is_held.wait(60)
    os.kill(home.pid, signal.SIGKILL)
    may_go.set()
    eventually(lambda: home.run("status").returncode)
    assert ended(home.start(), run)["state"] == "done"
    assert [body["response_format"]["json_schema"]["name"] for _, _, body in model.requests].count("review") == 1

    is_held.clear()
    may_go.clear()
    older = push("gitlab", {"new.py": LINES[1] + "\n"})
    assert is_held.wait(60)
    newer = push("gitlab", {"new.py": LINES[2] + "\n"})
    may_go.set()
    assert (ended(home, newer)["state"], ended(home, older)["state"], len(forge.inline)) == ("done", "superseded", 2)


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_fix_is_suggested_the_status_gates_and_a_mended_thread_is_resolved(setup, shop, kind):
    home, forge, model, push = setup
    running, failed = ("pending", "failure") if kind == "github" else ("running", "failed")
    forge.requests_without_diff, forge.crashes = 1, {("new.py", 1)}
    model.remarks = [
        remark(LINES[0], fix="v1 = 100", message="The rate is in cents, so this is too small."),
        remark(LINES[1]),
    ]
    ended(home, push(kind, {"new.py": f"{LINES[0]}\n{LINES[1]}\n"}))
    head = git(shop, "rev-parse", "HEAD")
    assert forge.statuses == [(head, "sightline", running), (head, "sightline", failed)]
    assert f"```suggestion{':-0+0' * (kind == 'gitlab')}\nv1 = 100\n```" in forge.inline[0]["body"]
    assert "suggestion" not in forge.inline[1]["body"]

    model.remarks = [remark(LINES[0], category="security", message="Too small: the rate is given in cents.")]
    run = ended(home, push(kind, {"new.py": f"{LINES[0]}\nv2 = 200\n"}))
    assert ([it["resolved"] for it in forge.inline], run["review"]["warnings"]) == ([False, True], [])
    dismissal = {"fingerprint": run["review"]["findings"][0]["fingerprint"], "decision": "dismissed"}
    home.post(f"/api/reviews/{run['id']}/decisions", dismissal)
    assert [state for _, _, state in forge.statuses[-2:]] == [failed, "success"]

    model.text = "{"
    ended(home, push(kind, {"new.py": "v3 = 300\n"}))
    assert (forge.statuses[-1][2], forge.inline[0]["resolved"]) == ("error" if kind == "github" else "failed", False)


def test_a_model_that_hangs_holds_no_other_request_up_and_a_new_base_starts_a_run(setup):
    home, _, model, push = setup
    is_held, may_go = threading.Event(), threading.Event()
    model.pause = lambda _: is_held.is_set() or (is_held.set(), may_go.wait(120))
    held = push("github", {"new.py": "a = 1\n"}, number=8)
    assert is_held.wait(60)
    assert push("github", {}, action="edited", changes={"title": {"from": "Old"}}) is None
    assert ended(home, push("github", {}, action="edited", changes={"base": {}}))["state"] == "done"
    assert home.get(f"/api/reviews/{held}")["state"] == "running"
    may_go.set()
    assert ended(home, held)["state"] == "done"


@pytest.fixture
def job(make_home, shop):
    """Runs `review --post` as CI would, on a change that breaks a call outside the diff."""
    forge, home = Forge(set()), make_home(review_linters="none")
    head = commit(shop, {"cart.py": SHOP["cart.py"].replace("(self)", "(self, rate)")})
    (home.home / "event.json").write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": head}}}))
    variables = {
        "github": {
            "GITHUB_EVENT_PATH": "event.json",
            "GITHUB_REPOSITORY": "o/shop",
            "GITHUB_API_URL": forge.url,
            "GITHUB_TOKEN": "the-token",
        },
        "gitlab": {
            "GITLAB_CI": "true",
            "CI_COMMIT_SHA": head,
            "CI_MERGE_REQUEST_PROJECT_PATH": "o/shop",
            "CI_MERGE_REQUEST_IID": "7",
            "CI_API_V4_URL": forge.url,
            "SIGHTLINE_GITLAB_TOKEN": "the-token",
        },
    }

    def run(kind, more=(), **settings):
        home.environment |= variables.get(kind, {}) | dict(more)
        return home.run("review", "--repo", shop, "--base", f"{head}~1", "--post", "--fail-on", "high", **settings)

    return home, forge, run


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_ci_posts_with_no_server(job, kind):
    home, forge, run = job
    outside = run("laptop")
    assert (outside.returncode, "GitHub Actions and GitLab CI" in outside.stderr) == (2, True)
    assert [run(kind).returncode for _ in range(2)] == [1, 1]
    [summary] = forge.general
    assert ("invoice.py:5" in summary["body"], forge.statuses[-1][2][:4]) == (True, "fail")
    assert not (home.data / "server.json").exists()


def test_a_summary_has_the_requests_the_checks_and_links_to_reasons_even_after_a_rename(job, shop):
    home, forge, run = job
    home.start().post("/api/events", story("author", shop))
    home.report("author")
    run("github", {"GITHUB_REPOSITORY": "o/renamed"}, public_url="https://sightline.example")
    summary = forge.general[0]["body"]
    for part in ["Add tax to the total.", "(https://sightline.example/sessions/author?step=3)", "Tests passed after"]:
        assert part in summary
    assert "needs the tax rate" not in summary


@pytest.mark.parametrize(("minutes", "is_renewed"), [(60, False), (1, True)])
def test_an_app_signs_in_and_renews_a_token_that_is_running_out(job, minutes, is_renewed):
    home, forge, run = job
    key = rsa.generate_private_key(65537, 2048)
    form = serialization.PrivateFormat.PKCS8 if is_renewed else serialization.PrivateFormat.TraditionalOpenSSL
    (home.home / "app.pem").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption())
    )
    forge.app_key, forge.tokens, forge.token_minutes = key.public_key(), set(), minutes
    done = run("github", github_app="12", github_app_key="app.pem")
    assert (done.returncode, "warning" in done.stderr, len(forge.general)) == (1, False, 1), done.stderr
    assert (sum(path.endswith("/access_tokens") for _, path, _ in forge.requests) > 1) == is_renewed
    refused = run("github", github_app="12", github_app_key="event.json")
    assert (refused.returncode, "SIGHTLINE_GITHUB_APP_KEY" in refused.stderr) == (2, True)


def test_gitlab_signs_the_id_the_time_and_the_body(make_home):
    key, body = b"k" * 32, b"{}"
    home = make_home(gitlab_token="t", gitlab_secret="whsec_" + base64.b64encode(key).decode()).start()
    right = "v1," + base64.b64encode(hmac.digest(key, b"an-id.1700000000." + body, "sha256")).decode()

    def is_taken(body=body, **changes):
        parts = {"id": "an-id", "timestamp": "1700000000", "signature": f"v1,older {right}", **changes}
        headers = {f"webhook-{name}": value for name, value in parts.items()}
        return home.request("/webhooks/gitlab", body, "none", headers=headers)[0] < 300

    assert is_taken()
    assert not any([is_taken(b"[]"), is_taken(id="other"), is_taken(timestamp="1"), is_taken(signature="")])
