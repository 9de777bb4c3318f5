"""The events route, from the standard library alone, as an agent without the SDK uses it."""

import json
import urllib.request
from concurrent.futures import ThreadPoolExecutor


def test_an_edit_is_judged_against_the_checkout(server, shop):
    edit = {"path": "cart.py", "old_string": "total(self)", "new_string": "total(self, rate)"}
    event = {"session_id": "plain", "cwd": str(shop), "tool_name": "edit", "input": edit}
    headers = {"Authorization": f"Bearer {server.token}"}
    request = urllib.request.Request(f"{server.url}/api/events", json.dumps(event).encode(), headers)
    with urllib.request.urlopen(request, timeout=60) as response:
        assert json.load(response) == {"accepted": 1, "duplicates": 0, "rejected": []}

    [changed] = server.report("plain")["changed"]
    assert sorted(caller["name"] for caller in changed["callers"]) == ["checkout", "render"]
    assert [step["outcome"] for step in server.steps("plain")] == ["ok"]


def test_a_wrong_method_is_explained(server):
    status, headers, body = server.request("/api/events")
    assert (status, headers["Allow"], "takes no GET" in body["error"]) == (405, "POST", True)


def test_pages_that_are_asked_for_at_once_all_arrive_whole(server):
    with ThreadPoolExecutor(3) as pool:
        pages = list(pool.map(server.get, ["/"] * 300))
    assert all("<title>Inbox · Sightline</title>" in page for page in pages)
