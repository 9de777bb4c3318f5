"""Every name that a program may rely on, as the binary itself lists them."""

import json
import re

# What these give belongs to the pages of the same version.
PAGES_OWN = re.compile(r"/api/(pages|forms|suggestions)|/(screen|timeline)$")
SCHEMA = """{ __schema { types { name enumValues { name } inputFields { name }
    fields { name args { name } type { name ofType { name ofType { name ofType { name } } } } } } } }"""


def commands(home, words=()):
    text = home.output(*words, "--help")
    command = " ".join(["sightline", *words])
    yield command
    yield from (f"{command} {flag}" for flag in re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+)", text))
    yield from (f"{command} {flag}" for flag in re.findall(r"(?m)^ +(-\w),", text))
    listing = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"(?m)^  (\S+)", listing):
        if name != "help":
            yield from commands(home, (*words, name))


def routes(server):
    described = server.get("/api/openapi.json")
    for path, methods in described["paths"].items():
        for method, route in methods.items() if not PAGES_OWN.search(path) else []:
            yield f"{method.upper()} {path}"
            yield from (f"{method.upper()} {path} ?{it['name']}" for it in route.get("parameters", []))
    for name, schema in described["components"]["schemas"].items():
        yield from (f"json {name}.{field}" for field in schema.get("properties", []))


def graphql(server):
    def innermost(kind):
        return kind["name"] or innermost(kind["ofType"])

    for kind in (it for it in server.graphql(SCHEMA)["__schema"]["types"] if not it["name"].startswith("__")):
        yield from (f"graphql {kind['name']}.{it['name']}" for it in kind["enumValues"] or kind["inputFields"] or [])
        for field in kind["fields"] or []:
            yield f"graphql {kind['name']}.{field['name']}: {innermost(field['type'])}"
            yield from (f"graphql {kind['name']}.{field['name']}({it['name']})" for it in field["args"])


def tools(server):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    answer = server.post("/mcp", request, headers={"Accept": "application/json, text/event-stream"})
    for tool in answer["result"]["tools"]:
        yield f"mcp {tool['name']}"
        yield from (f"mcp {tool['name']}({name})" for name in tool["inputSchema"].get("properties", []))


def interface(server):
    return {*commands(server), *routes(server), *graphql(server), *tools(server)}


def paths_in(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from paths_in(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from paths_in(inner, f"{path}[]")


def first_event(server, path):
    with server.stream(path) as lines:
        return json.loads(next(line for line in lines if line.startswith(b"data:")).removeprefix(b"data:"))


def answered_fields(server):
    """Those of a server that holds a release's stored data. The OpenAPI description does not list them all."""
    session = "/api/sessions/stored"
    routes = [session, *(f"{session}/{part}" for part in ["report", "graph", "corrections"])]
    routes += [f"/api/{rest}" for rest in ["about", "sessions", "reviews/1", "templates", "tokens", "search?q=total"]]
    answers = {route: server.get(route) for route in routes}
    answers[f"{session}/stream"] = first_event(server, f"{session}/stream")
    return {f"{route} {path}" for route, answer in answers.items() for path in paths_in(answer)}
