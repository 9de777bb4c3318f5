"""GraphQL, MCP, templates and exchange."""

import asyncio
import json
import os
import re

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamablehttp_client
from running_server import ROOT, commit, eventually, git, story


def names(items):
    return sorted(item["qualifiedName"] for item in items)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_drives_every_tool(server, shop, transport):
    async def drive():
        program = StdioServerParameters(
            command=str(server.binary), args=["mcp", "--repo", str(shop)], env=server.environment
        )
        url, headers = f"{server.url}/mcp?repo={shop}", {"Authorization": f"Bearer {server.token}"}
        connection = stdio_client(program) if transport == "stdio" else streamablehttp_client(url, headers)
        async with connection as (reader, writer, *_), ClientSession(reader, writer) as client:
            await client.initialize()
            used = set()

            async def call(tool, fails=False, **arguments):
                used.add(tool)
                answer = await client.call_tool(tool, arguments)
                assert answer.isError == fails, answer
                return answer.content[0].text

            assert "invoice.py:5" in await call("symbol", name="Cart.total")
            assert "total" in await call("symbol", fails=True, name="totl")
            assert "test_checkout" in await call("impact", name="total", change="signature")
            assert "cart.py" in await call("map", task="tax in the cart total")
            await call("record", name="total", text="Callers expect cents.")
            assert "Callers expect cents." in await call("symbol", name="total")
            server.post("/api/events", story(f"mcp-{transport}", shop))
            assert "render" in await call("missed", session=f"mcp-{transport}")
            assert "Add tax" in await call("similar", name="total")
            assert used == {tool.name for tool in (await client.list_tools()).tools}

    asyncio.run(drive())


def test_tools_see_the_files_as_they_are_now_and_keep_to_a_budget(server, shop):
    def symbol():
        return server.post(f"/api/tools/symbol?repo={shop}", {"name": "Cart.total"})

    assert "many.py" not in symbol()
    callers = "".join(f"def caller_{number}(cart: Cart):\n    cart.total()\n" for number in range(3000))
    (shop / "many.py").write_text(f"from cart import Cart\n{callers}")
    eventually(lambda: "many.py" in symbol())
    assert len(symbol()) < 20_000
    assert "more" in symbol()


def test_the_schema_is_as_released(server):
    snapshot = ROOT / "docs/schema.graphql"
    if os.environ.get("UPDATE_EXPECT"):
        snapshot.write_text(server.get("/graphql"))
    assert server.get("/graphql") == snapshot.read_text()


def test_every_query_in_the_manual_runs(make_home, shop):
    home = make_home().start()
    home.post("/api/events", story("s-42", shop))
    queries = re.findall(r"```graphql\n(.*?)```", (ROOT / "docs/queries.md").read_text(), re.DOTALL)
    answers = [
        json.loads(home.output("query", query))["data"] for query in queries if not query.startswith("subscription")
    ]
    assert names(answers[0]["symbol"]["callers"]) == ["checkout", "render"]
    assert [it["id"] for it in answers[3]["symbol"]["changedIn"]] == ["s-42"]
    assert {it["qualifiedName"]: names(it["callers"]) for it in answers[4]["session"]["changed"]}["Cart.total"] == [
        "render"
    ]
    [live] = [query for query in queries if query.startswith("subscription")]
    with home.stream("/graphql", {"query": live}) as stream:
        assert "Read `Cart.total`" in next(line.decode() for line in stream if line.startswith(b"data:"))


def test_limits_and_wrong_properties_are_named(server, shop):
    server.post("/api/events", story("limits", shop))
    deep = '{ symbol(name: "total") ' + "{ callers " * 40 + "{ name }" + " }" * 41
    assert "depth limit" in server.run("query", deep).stderr
    server.graphql('mutation { declareType(name: "Flag", properties: [{name: "level", type: INTEGER}]) }')
    wrong = {
        "session_id": "limits",
        "tool_name": "x",
        "instances": [{"type": "Flag", "name": "a", "properties": {"level": "high"}}],
    }
    assert "level" in json.dumps(server.post("/api/events", wrong)["rejected"])


def test_a_bundle_gives_the_same_report_graph_and_corrections_elsewhere(server, make_home, shop):
    server.post("/api/events", story("bundled", shop))
    route, edge = "/api/sessions/bundled", {"from": "render", "to": "Cart.total"}
    assert server.report("bundled")["verdict"] == "red"
    server.post(f"{route}/corrections", {"kind": "note", "symbol": "total", "text": "In cents.", "author": "reviewer"})
    server.post(f"{route}/corrections", {"kind": "remove_relation", "edge": edge})
    assert server.report("bundled")["verdict"] == "green"
    other, bundle = make_home().start(), shop.parent / "bundle.json"
    server.output("export", "bundled", "--format", "sightline", "-o", bundle)
    shop.rename(shop.parent / "gone")
    other.output("import", bundle)
    for part in ["report", "graph"]:
        assert other.get(f"{route}/{part}") == server.get(f"{route}/{part}")
    here, there = ([{**it, "id": 0} for it in home.get(f"{route}/corrections")] for home in (server, other))
    assert here == there


def test_missed_is_about_the_session_in_this_worktree(server, shop):
    worktree = shop / "trees/second"
    git(shop, "worktree", "add", "--quiet", worktree)
    places = {"in-the-checkout": shop, "in-the-worktree": worktree}
    for session, folder in places.items():
        server.post("/api/events", story(session, folder))
        server.report(session)
    for session, folder in places.items():
        assert f"Session {session} " in server.post(f"/api/tools/missed?repo={folder}", {})


def test_umodel_relations_join_entities_that_exist(server, shop):
    server.post("/api/events", story("umodel", shop))
    server.output("export", "umodel", "--format", "umodel", "-o", shop.parent / "out")
    entities, relations = (
        json.loads(next(shop.parent.rglob(name)).read_text()) for name in ["entities.json", "relations.json"]
    )
    ends = {it[end] for it in relations for end in ["__src_entity_id__", "__dest_entity_id__"]}
    assert ends
    assert ends <= {it["__entity_id__"] for it in entities}


def test_a_long_output_is_whole_in_umodel_and_comes_to_an_agent_in_parts(server, shop):
    output = "".join(f"row {number}\n" for number in range(1, 5001))
    call = {"tool_name": "shell", "input": {"command": "make report"}, "output": {"stdout": output, "exit_code": 0}}
    server.post("/api/events", {"session_id": "rows", "cwd": str(shop), "prompt": "List the rows.", **call})
    entities = json.loads(server.get("/api/sessions/rows/export?format=umodel")["entities.json"])
    assert [it["text"] for it in entities if it["kind"] == "prompt"] == ["List the rows."]
    assert any(output.strip() in it.get("output", "") for it in entities)
    ending = server.post(f"/api/tools/symbol?repo={shop}", {"name": "rows#1:4999"})
    assert "row 4999\n  row 5000" in ending
    assert "row 4998" not in ending


PRICING = """def price(items, rate):
    total = 0
    for item in items:
        if item.taxed and item.cost > 0:
            total += item.cost * rate
        else:
            total += item.cost
    return round(total, 2)


def bill(order):
    return price(order.items, order.rate)
"""
PARSING = """def parse(path):
    try:
        with open(path) as file:
            return {key: value for key, value in (line.split("=") for line in file)}
    except OSError as error:
        raise SystemExit(str(error)) from error
"""


def test_a_template_matches_a_renamed_copy_and_not_unrelated_code(make_home, tmp_path):
    home = make_home().start()
    renamed = re.sub(r"\b(price|item|total|cost|bill|order|rate)", r"other_\1", PRICING)
    for name, text in {
        "first": PRICING,
        "parser": PARSING,
        "copy": renamed,
        "unrelated": PARSING.replace("try:", "try:  # x"),
    }.items():
        commit(tmp_path / name, {f"{name}.py": text}, name)
        edit = {
            "path": f"{name}.py",
            "old_string": "round(" if "round(" in text else '"="',
            "new_string": "max(" if "round(" in text else '":"',
        }
        home.post("/api/events", {"session_id": name, "cwd": str(tmp_path / name), "tool_name": "edit", "input": edit})
    home.post("/api/templates", {"name": "Mend rounding", "session": "first"})
    assert "Mend rounding" not in json.dumps(home.get("/api/sessions/unrelated/screen")["scene"]["details"])
    home.post("/api/templates", {"name": "Change a separator", "session": "parser"})
    offered = json.dumps(home.get("/api/sessions/copy/screen")["scene"]["details"])
    assert "Mend rounding" in offered
    assert "Change a separator" not in offered
    assert home.get("/api/compare")["without_graph"]["sessions"] == 4
