"""Access, and data over time."""

import json
import re
import subprocess

import pytest
from running_server import ROOT, SHOP, commit, eventually, git, story, temporary_home

ROLES = ["ingest", "viewer", "reviewer", "admin"]
FIXTURE = ROOT / "fixtures/sightline.jsonl"


@pytest.fixture(scope="module")
def team():
    with temporary_home(team="true") as home:
        home.start()
        home.tokens = {role: home.output("token", "add", role, "--role", role) for role in ROLES}
        for name in ["open", "closed"]:
            commit(home.home / name, {**SHOP, f"{name}_only.py": f"def {name}_only():\n    pass\n"}, name)
            (home.home / f"{name}.json").write_text(json.dumps(story(f"{name}-session", "/home/dev/shop")))
            home.output("import", f"{name}.json", "--repo", name)
        home.scoped = home.output("token", "add", "scoped", "--role", "reviewer", "--repo", "open")
        yield home


def operations(server):
    for path, methods in server.get("/api/openapi.json")["paths"].items():
        for method, operation in methods.items():
            yield method.upper(), path, operation.get("x-roles")


def test_every_route_answers_the_roles_that_it_names_and_no_other(team):
    for method, path, roles in operations(team):
        address, body = re.sub(r"\{\w+\}", "none", path), {} if method == "POST" else None
        if roles is None:
            assert path.startswith(("/healthz", "/pkg/", "/webhooks/"))
            continue
        assert team.request(address, body, "wrong", method)[0] == 401, path
        assert (
            "viewer" not in roles
            or method == "GET"
            or path.endswith(
                ("graphql", "mcp", "{name}", "guidance", "context", "query", "authors", "viewed", "sign-out")
            )
        )
        for role, token in team.tokens.items():
            assert (team.request(address, body, token, method)[0] == 403) == (role not in roles), (role, method, path)
    assert team.request("/", token=team.tokens["ingest"])[0] == 403


def test_a_viewer_can_change_nothing_through_graphql_or_a_tool(team):
    calls = {
        "correct": 'correct(entry: {note: {on: "total", text: "x"}}) { id }',
        "declareType": 'declareType(name: "T")',
        "putInstance": 'putInstance(instance: {type: "T", name: "a"}) { name }',
        "deleteInstance": 'deleteInstance(id: "a")',
    }
    assert {
        it["name"]
        for it in team.graphql("{ __schema { mutationType { fields { name } } } }")["__schema"]["mutationType"][
            "fields"
        ]
    } == set(calls)
    for call in calls.values():
        assert "role viewer" in json.dumps(
            team.post("/graphql", {"query": f"mutation {{ {call} }}"}, token=team.tokens["viewer"])
        ), call
    assert team.request("/api/tools/record?repo=open", {"name": "total", "text": "x"}, team.tokens["viewer"])[0] == 403


def test_outside_its_repositories_a_token_finds_nothing(team):
    assert team.get("/api/sessions/open-session/report", token=team.scoped)["verdict"] == "red"
    for method, path, roles in operations(team):
        if method == "GET" and path.startswith("/api/sessions/{id}"):
            address = re.sub(r"\{\w+\}", "1", path.replace("{id}", "closed-session"))
            assert team.request(address + "?format=html", token=team.scoped)[0] == 404, (path, roles)
    pages = [
        "/",
        "/live",
        "/map",
        "/search?q=only",
        "/search?q=total",
        "/reviews",
        "/templates",
        "/compare",
        "/api/sessions",
        "/api/pages/search/suggestions?q=total",
        "/api/pages/insights/landings",
        "/query",
    ]
    answers = [team.request(page, token=team.scoped)[2] for page in pages]
    fields = [
        "sessions { id }",
        'session(id: "closed-session") { title }',
        'repository(name: "closed") { id }',
        'symbol(name: "total") { actions { sessionId } }',
    ]
    answers += [team.post("/graphql", {"query": f"{{ {field} }}"}, token=team.scoped)["data"] for field in fields]
    assert "open-session" in json.dumps(answers)
    assert not re.search("closed[-_]", json.dumps(answers))
    assert answers[-2] is None
    change = team.get("/api/pages/changes?session=closed-session")
    closed = f"repository={change['heading']['repository']}"
    for asked in [
        "changes?session=closed-session",
        f"changes/hunks?session=closed-session&version={change['version']}&hunks=0",
        f"changes?{closed}&branch=main",
        "code?session=closed-session",
    ]:
        assert team.request(f"/api/pages/{asked}", token=team.scoped)[0] == 404, asked
    assert team.get(f"/api/pages/code?{closed}", token=team.scoped)["content"] == "Nothing"
    mark = {"sessions": [change["sessions"][0]["progress"]], "is_reviewed": True, "author": ""}
    assert team.request("/api/forms/reviewed", mark, team.scoped)[0] == 404
    for tool in ["symbol", "impact", "missed", "similar", "map", "record"]:
        assert team.request(f"/api/tools/{tool}?repo=closed", {"name": "total", "text": "x"}, team.scoped)[0] == 404
    team.request("/api/events", {"session_id": "closed-session", "tool_name": "x"}, team.scoped)
    assert team.report("closed-session")["tool_calls"] == 5


def test_a_confined_token_sends_nothing_of_another_repository_and_is_never_printed(team, make_home):
    token = team.output("token", "add", "ci", "--role", "ingest", "--repo", "open")
    ci = make_home(url=team.url, token=token)
    for name in ["open", "closed"]:
        (ci.home / f"{name}.json").write_text(json.dumps(story(f"ci-{name}", team.home / name)))
    said = ci.output("import", "open.json")
    assert ("verdict" in said, token in said, team.report("ci-open")["verdict"]) == (False, False, "red")
    assert "not for the repository closed" in ci.run("import", "closed.json").stderr
    assert (
        "nothing was sent"
        in ci.run("watch", "-", "--repo", team.home / "closed", "--session", "ci-closed", stdin="$ ls\n").stderr
    )
    assert team.request("/api/sessions/ci-closed")[0] == 404
    team.output("delete", "ci-open")


def test_the_tools_answer_about_the_askers_session_and_this_clone(make_home, shop):
    team, clone = make_home(team="true").start(), shop.with_name("another-name")
    git(shop, "clone", "--quiet", shop, clone)
    people = {}
    for name, events in [("alice", story("alice", shop)), ("bob", story("bob", clone)[:2])]:
        people[name] = make_home(url=team.url, token=team.output("token", "add", name, "--role", "reviewer"))
        (people[name].home / "log.json").write_text(json.dumps(events))
        people[name].output("import", "log.json")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "missed", "arguments": {}}},
    ]
    for name, home in people.items():
        command, pipe = [home.binary, "mcp", "--repo", clone], subprocess.PIPE
        with subprocess.Popen(command, env=home.environment, stdin=pipe, stdout=pipe, text=True) as mcp:
            print(*(json.dumps({"jsonrpc": "2.0", **it}) for it in messages), sep="\n", file=mcp.stdin, flush=True)
            answers = [mcp.stdout.readline() for _ in range(2)]
        assert f"Session {name} " in answers[1]


def test_a_team_server_opens_no_path_that_a_client_names(team):
    assert team.request(f"/api/import?repo={team.home}/open", FIXTURE.read_bytes(), team.tokens["reviewer"])[0] in (
        400,
        403,
    )
    assert team.request(f"/api/tools/map?repo={team.home}/open", {}, team.tokens["viewer"])[0] in (400, 403, 404)


def test_corrections_carry_the_tokens_name_and_a_revoked_token_loses_its_stream(team):
    token, note = (
        team.output("token", "add", "leaver", "--role", "reviewer"),
        {"kind": "note", "symbol": "total", "text": "x"},
    )
    assert (
        team.post("/api/sessions/open-session/corrections", {**note, "author": "owner"}, token=token)["author"]
        == "leaver"
    )
    assert token not in team.get("/api/backup")
    with team.stream("/api/stream", token=token) as stream:
        team.output("token", "revoke", "leaver")
        assert stream.read()
    assert team.request("/api/sessions", token=token)[0] == 401


def test_cookies_are_safe_and_pages_have_a_policy(team):
    _, headers, page = team.request(f"/?token={team.token}", headers={"X-Forwarded-Proto": "https"})
    assert {"HttpOnly", "SameSite=Lax", "Secure"} <= set(headers["Set-Cookie"].split("; "))
    nonce = re.search("'nonce-(.+?)'", headers["Content-Security-Policy"])[1]
    assert page.count("<script") == page.count(f'nonce="{nonce}"') - len(re.findall("<link[^>]*nonce", page))
    cookie = {"Cookie": headers["Set-Cookie"].split(";")[0], "Authorization": ""}
    statuses = [
        team.request("/graphql", {"query": "{ types }"}, headers=cookie | more)[0]
        for more in [{}, {"Origin": "http://other.test"}, {"Origin": team.url}]
    ]
    assert statuses == [403, 403, 200]


def test_a_token_past_its_rate_is_told_when_to_return(make_home):
    home = make_home(team="true", rate_limit="1").start()
    token = home.output("token", "add", "eager", "--role", "viewer")
    answers = [home.request("/api/about", token=token) for _ in range(20)]
    assert answers[0][0] == 200
    assert {headers["Retry-After"] for status, headers, _ in answers if status == 429} == {"1"}


def test_backup_restore_rebuild_and_delete(team, make_home):
    other, backup, route = make_home(team="true").start(), team.home / "backup.jsonl", "/api/sessions/open-session"
    team.output("backup", backup)
    (team.home / "cut.jsonl").write_text("".join(backup.read_text().splitlines(keepends=True)[:-3]))
    assert other.run("restore", team.home / "cut.jsonl").returncode == 2
    lines = backup.read_text().splitlines(keepends=True)
    session = next(line for line in lines if line.startswith('{"table":"sessions"'))
    (team.home / "twice.jsonl").write_text("".join(lines).replace(session, session * 2))
    assert "duplicate key" in other.run("restore", team.home / "twice.jsonl").stderr
    other.output("restore", backup)
    assert other.run("restore", backup).returncode == 2
    other.output("rebuild")
    for part in ["report", "graph", "corrections"]:
        assert other.get(f"{route}/{part}", token=team.tokens["viewer"]) == team.get(f"{route}/{part}")
    assert "def closed_only" in other.get("/api/backup")
    assert "nope" in other.run("delete", "nope", "closed-session").stderr
    assert "def closed_only" not in other.get("/api/backup")
    other.output("rebuild")
    assert other.report("open-session") == team.report("open-session")


def test_code_that_another_server_has_deleted_is_stored_again(make_home, tmp_path):
    """The news of a deletion comes after it, and an analysis may begin in between."""
    server = make_home().start()
    commit(tmp_path, {**SHOP, "unread.py": "def never_read():\n    pass\n"})

    def import_on_a_new_commit(session):
        commit(tmp_path, {f"{session}.py": "pass\n"})
        (server.home / "log.json").write_text(json.dumps(story(session, str(tmp_path))))
        server.output("import", "log.json", "--rev", "HEAD")
        server.report(session)

    import_on_a_new_commit("stores_the_facts")
    import_on_a_new_commit("reads_them_into_memory")
    server.psql("--command", "TRUNCATE facts, contents")
    import_on_a_new_commit("later")
    assert "def never_read" in server.get("/api/backup")


def test_retention_deletes_idle_sessions_and_a_newer_database_is_refused(make_home, shop):
    host = make_home().start()
    host.post("/api/events", story("old", shop) + story("new", shop))
    host.report("old")
    host.psql("--command", "UPDATE sessions SET changed_at = now() - interval '9 days' WHERE id = 'old'")
    make_home(database_url=host.postgres_url(), retention_days="7").start()
    eventually(lambda: [it["id"] for it in host.get("/api/sessions")] == ["new"])
    assert "retention\tdeleted session\told" in host.output("audit")
    host.psql("--command", "INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)")
    assert "newer Sightline" in make_home(database_url=host.postgres_url()).run("serve", "--no-open").stderr


def test_doctor_completions_and_the_settings_file(make_home):
    home = make_home()
    assert "ok    database" in home.output("doctor")
    assert (
        subprocess.run(["bash", "-n"], input=home.output("completions", "bash"), text=True, check=False).returncode == 0
    )
    (home.data / "config.toml").write_text("\ufeffteam = true\r\n")
    assert home.start().get("/api/about")["team"]
    home.stop()
    (home.data / "config.toml").write_text("\ntaem = true\n")
    assert "config.toml: line 2" in home.run("doctor").stderr


def test_the_server_keeps_a_confined_tokens_sessions_within_its_repositories(team):
    for route in ["/api/events", "/api/import"]:
        status, _, answer = team.request(route, story("stray", "/work/closed"), team.scoped)
        assert (status, answer["error"]) == (403, "this token is not for the repository closed")
    assert team.request("/api/sessions/stray")[0] == 404
    team.post("/api/events", story("own", "/ci/build"), token=team.scoped)
    assert team.get("/api/sessions/own/report", token=team.scoped)["tool_calls"] == 5
    assert team.graphql('{ session(id: "own") { repository } }')["session"]["repository"] == "open"
    team.output("delete", "own")


def test_a_session_names_each_token_that_added_to_it(team):
    for seq, role in enumerate(["ingest", "reviewer", "reviewer"]):
        team.post("/api/events", {"session_id": "shared", "seq": seq, "tool_name": "x"}, token=team.tokens[role])
    assert "ingest began this session, and reviewer added to it" in team.report("shared")["warnings"]
    team.output("delete", "shared")


def test_a_confined_token_writes_nothing_outside_its_repositories_by_any_route(team):
    token = team.output("token", "add", "walker", "--role", "admin", "--repo", "open")
    change = team.get("/api/pages/changes?session=closed-session")
    closed = change["heading"]["repository"]
    key = {"root_commit": closed, "aliases": [], "name": "closed"}
    events = story("closed-session", "/work/closed")
    note = {"kind": "note", "symbol": "total", "text": "x"}
    review = json.loads(team.output("review", "--repo", "closed", "--format", "json", review_linters="none"))
    team.post("/api/templates", {"name": "theirs", "session": "closed-session"})
    team.report("review-1")
    identity = {"format": "sightline", "own_id": "stray", "source": "events", "fingerprint": ""}
    records = [{"id": "1", "position": 1, "body": json.dumps({**events[0], "session_id": "stray"})}]
    bodies = {
        "/api/events": events,
        "/api/import": team.get("/api/sessions/closed-session/export?format=sightline"),
        "/api/records": {"batches": [{"identity": identity, "records": records}]},
        "/api/sessions/{id}/code": {
            "repository": key,
            "offered": [],
            "contents": {"a": "b"},
            "bases": [],
            "ignored": [],
        },
        "/api/sessions/{id}/corrections": note,
        "/graphql": {
            "query": 'mutation { correct(session: "closed-session", entry: {note: {on: "total", text: "x"}}) { id } }'
        },
        "/api/tools/{name}": {"name": "total", "text": "x"},
        "/api/coverage": b"SF:cart.py\nFN:2,total\nFNDA:1,total\nend_of_record\n",
        "/api/templates": {"name": "theirs", "session": "closed-session", "goal": "x"},
        "/api/templates/delete": {"name": "theirs"},
        "/api/reviews": {"repository": key, "subject": "main", "review": review},
        "/api/reviews/context": {"repository": key, "paths": [], "named": []},
        "/api/reviews/{id}/decisions": {"fingerprint": "0" * 32, "decision": "dismissed"},
        "/api/forms/reviewed": {"sessions": [change["sessions"][0]["progress"]], "is_reviewed": True, "author": ""},
        "/api/forms/viewed": {"repository": closed, "hunk": "0" * 32, "is_viewed": True},
        "/api/forms/remark": {"repository": closed, "session": "closed-session", "author": "", "entry": note},
        "/api/forms/review": {"repository": closed, "name": "main"},
    }
    before = sorted(team.get("/api/backup").splitlines())
    for method, path, roles in operations(team):
        if method != "GET" and roles:
            subject = "1" if path.startswith("/api/reviews") else "closed-session"
            address = path.replace("{id}", subject).replace("{name}", "record") + "?repo=closed" * (
                path != "/api/import"
            )
            status, _, answer = team.request(address, bodies.get(path, {}), token, method)
            assert "deserialize" not in json.dumps(answer) or path not in bodies, (path, answer)
            assert status >= 400 or path not in bodies or "errors" in (answer or {}), (path, answer)
            assert sorted(team.get("/api/backup").splitlines()) == before, path
    team.post("/api/templates/delete", {"name": "theirs"})
    team.output("delete", "review-1")


def test_a_confined_token_sees_its_own_types_and_totals_alone(team):
    team.graphql('mutation { declareType(name: "Secretive") }')
    team.graphql('mutation { declareType(name: "Own") }', token=team.scoped)
    assert [it["name"] for it in team.graphql("{ types }", token=team.scoped)["types"]] == ["Own"]
    metrics = team.get("/metrics", token=team.scoped)
    own = len(team.get("/api/sessions", token=team.scoped))
    assert own < len(team.get("/api/sessions"))
    assert (f"sightline_sessions {own}\n" in metrics, "requests_total" in metrics, "bytes" in metrics) == (
        True,
        False,
        False,
    )


def test_the_audit_log_says_who_changed_tokens_and_deleted_data(team):
    admin = team.tokens["admin"]
    made = team.run("token", "add", "typo", "--role", "viewer", "--repo", "opne", url=team.url, token=admin)
    assert "knows no repository `opne`" in made.stderr
    team.post("/api/events", {"session_id": "brief", "tool_name": "x"})
    team.output("delete", "brief", url=team.url, token=admin)
    team.output("token", "revoke", "typo")
    assert [line.split("\t")[1:] for line in team.output("audit", "--limit", "3").splitlines()] == [
        ["owner", "revoked token", "typo"],
        ["admin", "deleted session", "brief"],
        ["admin", "made token", "typo (viewer, opne)"],
    ]
