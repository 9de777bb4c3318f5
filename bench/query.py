"""Warm MCP calls against ripgrep, and the number of SQL statements in a query."""

import subprocess

from common import Connection, committed_copy, median, row, session, table
from running_server import temporary_home

NAMES = ["QuerySet.bulk_create", "get_object_or_404", "force_str"]
ACTIONS = "{ session { changed(first: %d) { name callers { name } actions { sentence changes { diff } } } } }"

with temporary_home() as server:
    django, connection = committed_copy(server.start(), "django"), Connection(server)

    def call(tool: str, arguments: dict[str, object]) -> None:
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        assert b'"isError":false' in connection.send(f"/mcp?repo={django}", request)

    def search(name: str) -> None:
        subprocess.run(["rg", "--line-number", name.split(".")[-1], django], check=True, stdout=subprocess.PIPE)

    table("On Django, over MCP", "ripgrep", "`symbol`", "Times as fast", "`impact`, depth 3", "Times as fast")
    for name in NAMES:
        call("impact", {"name": name})
        rival, symbol, impact = (
            median(15, search, name),
            median(51, call, "symbol", {"name": name}),
            median(51, call, "impact", {"name": name, "depth": 3}),
        )
        row(
            f"`{name}`",
            f"{rival:.1f} ms",
            f"{symbol:.1f} ms",
            f"{rival / symbol:.0f}",
            f"{impact:.1f} ms",
            f"{rival / impact:.0f}",
        )

    server.post("/api/events", session("long", django, 2000))
    server.graphql(ACTIONS % 1)
    table("Changed symbols with their callers, actions and diffs", "SQL statements")

    def statements(query: str) -> tuple[float, int]:
        before = server.metric("sql_statements_total")
        found = len(server.graphql(query)["session"]["changed"])
        return server.metric("sql_statements_total") - before, found

    for size in (1, 10, 100):
        # The least of several, since the server's own upkeep is counted too.
        count, found = min(statements(ACTIONS % size) for _ in range(5))
        row(str(found), f"{count:.0f}")
