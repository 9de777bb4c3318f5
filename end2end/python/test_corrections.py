"""What people say about the graph has to hold, whoever else is at work."""

from running_server import story


def begin(server, shop, session):
    server.post("/api/events", story(session, shop))
    return lambda **entry: server.request(f"/api/sessions/{session}/corrections", entry)


def test_an_entry_that_two_people_undid_is_restored_and_counted(make_home, shop):
    server = make_home().start()
    say = begin(server, shop, "marked")

    def marks():
        return server.get("/api/compare")["without_graph"]["marked_by_a_person"]

    mark = say(kind="outcome", succeeded=False)[2]["id"]
    undos = [say(kind="undo", entry=mark)[2]["id"] for _ in range(2)]
    assert marks() == 0
    say(kind="undo", entry=undos[1])
    assert marks() == 1


def test_a_merge_holds_when_another_session_renames_its_symbol(server, shop):
    def said(session, **fields):
        return {"session_id": session, "cwd": str(shop), **fields}

    def meant(session):
        graph = server.get(f"/api/sessions/{session}/graph")
        names = {node["id"]: node["qualified_name"] for node in graph["nodes"]}
        return [names[edge["to"]] for edge in graph["edges"] if "as a person merged it" in edge["reason"]]

    words = {"reasoning": "Look at `grand_sum()`.", "tool_name": "read_file", "input": {"path": "checkout.py"}}
    begin(server, shop, "merging")(kind="merge", name="grand_sum", into="Cart.total")
    rename = {"path": "cart.py", "old_string": "def total(", "new_string": "def amount("}
    server.post("/api/events", said("renaming", tool_name="edit", input=rename))
    assert server.report("renaming")["changed"][0]["renamed_from"]
    server.post("/api/events", said("later", **words))
    assert meant("later") == ["Cart.total"]


def test_a_caller_has_to_be_another_symbol_and_new(server, shop):
    say = begin(server, shop, "adding")
    for caller, words in [("Cart.total", "this symbol itself"), ("checkout", "already has"), (" ", "name a symbol")]:
        status, _, answer = say(kind="add_relation", edge={"from": caller, "to": "Cart.total"})
        assert (status, words in answer["error"]) == (400, True), answer
    assert say(kind="add_relation", edge={"from": "test_checkout", "to": "Cart.total"})[0] == 200
