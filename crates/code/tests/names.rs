use sightline_code::{CodeGraph, Content, Symbol, spelling};

fn file(path: &str, text: &str) -> (String, Content) {
    (path.into(), Content::from_text(path, text))
}

fn shop() -> CodeGraph {
    CodeGraph::build([
        file(
            "shop/cart.py",
            "class Cart:\n    def total(self): pass\n    def subtotal(self): pass\ndef total_tax(): pass\n",
        ),
        file("shop/billing.py", "def charge_card(): pass\ndef total(): pass\n"),
        file("tests/test_cart.py", "def total(): pass\n"),
        file("web/pay.ts", "export function chargeCard() {}\n"),
    ])
}

fn names(symbols: Vec<Symbol<'_>>) -> Vec<String> {
    symbols.into_iter().map(|it| format!("{}:{}", it.path(), it.qualified_name())).collect()
}

#[test]
fn finds_by_name_qualified_name_and_path() {
    let graph = shop();
    assert_eq!(
        names(graph.named("total")),
        ["shop/billing.py:total", "shop/cart.py:Cart.total", "tests/test_cart.py:total"]
    );
    assert_eq!(names(graph.named("Cart.total")), ["shop/cart.py:Cart.total"]);
    assert_eq!(names(graph.named("charge_card")), ["shop/billing.py:charge_card"]);
    assert_eq!(graph.spelled_like("ChargeCard").count(), 2);
    for spelling in ["cart.py", "shop/cart.py"] {
        assert_eq!(names(graph.named(spelling)), ["shop/cart.py:shop/cart.py"]);
    }
    assert!(graph.named("").is_empty() && graph.named("len").is_empty());
}

#[test]
fn the_index_follows_updates_and_leaves_clones_alone() {
    let base = shop();
    let change = |(path, content)| (path, Some(content));
    let mut graph = base.clone();
    graph.update(vec![change(file("shop/billing.py", "def refund(): pass\n")), ("web/pay.ts".into(), None)]);
    assert_eq!(graph.spelled_like("charge_card").count(), 0);
    graph.update(vec![change(file("shop/billing.py", "def void(): pass\ndef refund(): pass\n"))]);
    assert_eq!(names(graph.named("refund")), ["shop/billing.py:refund"]);
    assert_eq!((base.spelled_like("charge_card").count(), base.named("refund").len()), (2, 0));
}

#[test]
fn ranks_what_a_person_types() {
    let graph = shop();
    let first = |query: &str| names(graph.similar(query, 1, |_| true)).concat();
    assert_eq!(
        names(graph.similar("total", 9, |_| true))[2..],
        ["tests/test_cart.py:total", "shop/cart.py:total_tax", "shop/cart.py:Cart.subtotal"]
    );
    assert_eq!(first("chargeCard()"), "web/pay.ts:chargeCard");
    for query in ["charge_crad", "card charge", "cc", "CHARGE"] {
        assert_eq!(first(query), "shop/billing.py:charge_card", "{query}");
    }
    for query in ["cart::total", "carttotal", "carttotl"] {
        assert_eq!(first(query), "shop/cart.py:Cart.total", "{query}");
    }
    assert_eq!([first("zebra"), first("?"), first("折扣")], ["", "", ""]);
}

#[test]
fn splits_names_into_words() {
    assert_eq!(spelling::words("_parseHTTPHeader_v2").collect::<Vec<_>>(), ["parse", "HTTP", "Header", "v2"]);
    assert_eq!(spelling::words("计算Total").collect::<Vec<_>>(), ["计算", "Total"]);
}
