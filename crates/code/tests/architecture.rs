//! What lies above the symbols, and what lies inside them.

#[allow(dead_code, reason = "shared with the other tests")]
mod support;

use expect_test::{Expect, expect};
use sightline_model::{Edge, EdgeKind, Node, RepositoryId, SymbolKind};
use support::*;

fn describe<'a>(nodes: &[Node], edges: impl Iterator<Item = &'a Edge>) -> String {
    let name = |id| {
        nodes.iter().find(|node| node.id == id).map_or("?", |node| {
            if node.kind.symbol() == Some(SymbolKind::File) { &node.qualified_name } else { &node.name }
        })
    };
    let mut lines: Vec<String> =
        edges.map(|edge| format!("{} {:?} {}\n", name(edge.from), edge.kind, name(edge.to))).collect();
    lines.sort();
    lines.concat()
}

fn check_components(fixture: &str, rule: &str, expected: Expect) {
    let graph = graph(fixture).to_graph(&RepositoryId::NONE);
    let has_rule = |edge: &&Edge| {
        graph.nodes.iter().any(|node| node.id == edge.to && node.rule.is_some_and(|it| it.as_str() == rule))
    };
    expected.assert_eq(&describe(&graph.nodes, graph.edges.iter().filter(has_rule)));
}

#[test]
fn endpoints_come_from_the_routes_of_each_framework() {
    let fixture = r#"
--- flask_app.py
shop = Blueprint("shop", __name__, url_prefix="/shop")
@shop.route("/cart", methods=["GET", "POST"])
def cart(): ...
@mock.patch("a.b")
def no_route(): ...
--- fastapi_app.py
@router.delete("/orders/{id}")
async def cancel(id): ...
--- urls.py
import views
urlpatterns = [path("help/", views.Help.as_view(), name="help"), path("a/", include("a.urls"))]
--- views.py
class Help: ...
--- express.js
function list() {}
app.get("/items", auth, list);
app.route("/items").post(() => {});
axios.get("/items", options);
--- main.go
package main
func health(w, r) {}
func main() { mux.Handle("GET /health", logged(http.HandlerFunc(health))) }
--- main.rs
fn show() {} fn save() {}
fn app() { Router::new().route("/note", get(show).put(save)); }
--- Users.java
@RequestMapping("/users") class Users { @GetMapping(value = "/{id}") void one() {} @RequestMapping(method = RequestMethod.POST) void add() {} }
--- BooksController.cs
[Route("api/[controller]")] class BooksController { [HttpGet("{id}")] public void Book() {} }
class Start { void Ping() {} void Main() { app.MapPost("/ping", Ping); } }
--- Routes.kt
fun Route.shelves() {
    route("/shelves") {
        get("/{id}") { }
    }
}
--- web.php
<?php
class Loans { function index() {} function renew() {} }
Route::prefix('v1')->group(function () {
    Route::put('/renew', [Loans::class, 'renew']);
    Route::apiResource('loans', Loans::class);
});
"#;
    check_components(
        fixture,
        "route",
        expect![[r#"
        Book BelongsTo GET /api/books/{id}
        Help BelongsTo ANY /help/
        Ping BelongsTo POST /ping
        add BelongsTo POST /users
        cancel BelongsTo DELETE /orders/{id}
        cart BelongsTo GET /shop/cart
        cart BelongsTo POST /shop/cart
        express.js BelongsTo POST /items
        health BelongsTo GET /health
        index BelongsTo GET /v1/loans
        list BelongsTo GET /items
        one BelongsTo GET /users/{id}
        renew BelongsTo PUT /v1/renew
        save BelongsTo PUT /note
        shelves BelongsTo GET /shelves/{id}
        show BelongsTo GET /note
    "#]],
    );
}

const TWO_SERVICES: &str = r#"
--- sightline.toml
[components]
money = ["pay"]
cards = ["pay/card*.ts"]
--- pay/package.json
{"name": "payments"}
--- pay/card.ts
import { log } from "./ledger"; export function charge() { log(); log(); }
--- pay/ledger.ts
export function log() {}
--- web/Dockerfile
FROM scratch
--- web/page.ts
import { charge } from "../pay/card"; import { draw } from "./ui/view"; draw();
draw();
draw();
--- web/ui/view.ts
export function draw() {}
"#;

#[test]
fn files_are_divided_by_folder_manifest_cluster_and_the_users_rules() {
    check_components(
        TWO_SERVICES,
        "folder",
        expect![[r#"
        pay/card.ts BelongsTo pay
        pay/ledger.ts BelongsTo pay
        web DependsOn pay
        web DependsOn web/ui
        web/page.ts BelongsTo web
        web/ui/view.ts BelongsTo web/ui
    "#]],
    );
    check_components(
        TWO_SERVICES,
        "manifest",
        expect![[r#"
        pay/card.ts BelongsTo payments
        pay/ledger.ts BelongsTo payments
        web DependsOn payments
        web/page.ts BelongsTo web
        web/ui/view.ts BelongsTo web
    "#]],
    );
    check_components(
        TWO_SERVICES,
        "cluster",
        expect![[r#"
        around web/page.ts DependsOn around pay/card.ts
        pay/card.ts BelongsTo around pay/card.ts
        pay/ledger.ts BelongsTo around pay/card.ts
        web/page.ts BelongsTo around web/page.ts
        web/ui/view.ts BelongsTo around web/page.ts
    "#]],
    );
    check_components(
        TWO_SERVICES,
        "sightline.toml",
        expect![[r#"
        cards DependsOn money
        pay/card.ts BelongsTo cards
        pay/ledger.ts BelongsTo money
    "#]],
    );
}

#[test]
fn a_mistake_in_the_rules_is_reported_with_its_place() {
    assert!(graph("--- sightline.toml\n[components]\nweb = [").skipped()[0].reason.starts_with("line "));
    assert_eq!(
        graph("--- sightline.toml\n[components]\nweb = 1").skipped()[0].reason,
        "components.web: a path pattern must be text"
    );
}

#[test]
fn detail_is_the_same_in_each_language() {
    for (path, text) in [
        (
            "a.py",
            "def pay(x): ...\ndef f(price: int, free):\n    if free:\n        return\n    due = price * 2\n    if due > 9:\n        pay(due)\n",
        ),
        (
            "a.ts",
            "function pay(x) {}\nconst f = (price: number, free) => {\n  if (free) return;\n  const due = price * 2;\n  if (due > 9) { pay(due); }\n};\n",
        ),
        (
            "a.go",
            "package a\nfunc pay(x int) {}\nfunc f(price int, free bool) {\n\tif free {\n\t\treturn\n\t}\n\tdue := price * 2\n\tif due > 9 {\n\t\tpay(due)\n\t}\n}\n",
        ),
        (
            "a.rs",
            "fn pay(x: u8) {}\nfn f(price: u8, free: bool) {\n    if free { return; }\n    let due = price * 2;\n    if due > 9 { pay(due); }\n}\n",
        ),
        (
            "A.java",
            "class A { void pay(int x) {}\nvoid f(int price, boolean free) {\n  if (free) { return; }\n  int due = price * 2;\n  if (due > 9) pay(due);\n} }\n",
        ),
    ] {
        let graph = graph(&format!("--- {path}\n{text}"));
        let detail =
            graph.file(path).unwrap().contents().find(|it| it.name() == "f").unwrap().detail(text, &RepositoryId::NONE);
        let flows = describe(
            &[graph.to_graph(&RepositoryId::NONE).nodes, detail.nodes].concat(),
            detail.edges.iter().filter(|edge| edge.kind == EdgeKind::FlowsTo),
        );
        assert_eq!(flows, "due FlowsTo due > 9\ndue FlowsTo pay\nfree FlowsTo free\nprice FlowsTo due\n", "{path}");
        assert_eq!(detail.guards.into_values().collect::<Vec<_>>(), ["not (free) and due > 9"], "{path}");
    }
}
