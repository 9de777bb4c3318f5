//! What happened before the session that plays: a branch that was merged, a question, and the start of `rounding`.

use super::script::Deed::{Commit, Git, Grep, Prompt, Read, Reply, Test, Write};
use super::script::{Act, LARGE_MODEL, SMALL_MODEL, Scene, edit};

const HOUR: i64 = 60;
const DAY: i64 = 24 * HOUR;

pub(super) fn scenes() -> Vec<Scene> {
    let session = |minutes_ago, title, model, acts| Scene { minutes_ago, title: Some(title), model, acts };
    let by_hand = |minutes_ago, acts| Scene { minutes_ago, title: None, model: "", acts };
    let settings = Write { path: "shop/settings.py", text: "DEFAULT_CURRENCY = \"USD\"\n" };
    vec![
        by_hand(3 * DAY + HOUR, vec![Git(&["switch", "--create", "any-case"]).act()]),
        session(3 * DAY, "Accept discount codes in any letter case", SMALL_MODEL, any_case()),
        by_hand(
            2 * DAY,
            vec![Git(&["switch", "main"]).act(), Git(&["merge", "--no-ff", "--no-edit", "any-case"]).act()],
        ),
        session(DAY, "How is a refund worked out?", SMALL_MODEL, question()),
        by_hand(4 * HOUR, vec![Git(&["switch", "--create", "rounding"]).act()]),
        session(3 * HOUR, "Yen has no cents", LARGE_MODEL, yen()),
        by_hand(2 * HOUR, vec![settings.act(), Commit("Name the default currency").act()]),
        session(HOUR, "Give invoices a number", SMALL_MODEL, invoice_number()),
    ]
}

fn any_case() -> Vec<Act> {
    let test = "from decimal import Decimal\n\nfrom shop.discounts import apply_discount\n\n\n\
        def test_any_case():\n    assert apply_discount(Decimal(10), \"half\") == 5\n";
    vec![
        Prompt("Customers type \"ten\" and get no discount. Accept codes in any letter case.").act(),
        Read("shop/discounts.py").act(),
        edit("shop/discounts.py", "RATES.get(code,", "RATES.get(code.upper(),").because(
            "The keys of `RATES` are in capitals, so `apply_discount` has to raise the code before it looks it up.",
        ),
        Write { path: "tests/test_discounts.py", text: test }
            .because("No test has a code in small letters, so `test_any_case` pins that down."),
        Test { of: "tests/test_discounts.py", output: "1 passed in 0.01s\n" }.act(),
        Commit("Accept codes in any letter case").act(),
        Reply("`apply_discount` now takes a code in any letter case, and a new test covers it.").act(),
    ]
}

fn question() -> Vec<Act> {
    vec![
        Prompt("How is a refund worked out? Don't change anything.").act(),
        Grep("refund").act(),
        Read("shop/refunds.py").act(),
        Read("shop/cart.py").act(),
        Reply("`refund_order` pays back the whole of `Cart.total`, in cents. There is no partial refund.").act(),
    ]
}

fn yen() -> Vec<Act> {
    let [to_cents, to_whole] = ["(amount * 100).quantize", "amount.quantize"];
    let tests = "from decimal import Decimal\n\nfrom shop.money import to_coins\n\n\n\
        def test_yen_are_whole():\n    assert to_coins(Decimal(\"120.5\"), \"JPY\") == 121\n\n\n\
        def test_francs_go_by_five_cents():\n    assert to_coins(Decimal(\"1.03\"), \"CHF\") == Decimal(\"1.05\")\n";
    vec![
        Prompt("We open in Japan next month, and yen has no cents. Make amounts in yen whole.").act(),
        Grep("to_cents").act(),
        Read("shop/money.py").act(),
        Read("shop/checkout.py").act(),
        edit("shop/money.py", to_cents, to_whole).because("`to_cents` multiplies by 100, which is wrong for yen."),
        Reply("I took the factor of 100 out of `to_cents`, so amounts stay whole.").act(),
        Prompt("No, that is wrong: dollars are still charged in cents. Undo it, and look at how we handle francs.").act(),
        edit("shop/money.py", to_whole, to_cents).because("You are right. I'll put `to_cents` back as it was."),
        edit("shop/money.py", "Decimal(\"0.05\")}", "Decimal(\"0.05\"), \"JPY\": Decimal(1)}")
            .because("Francs round through `SMALLEST_COIN`, so yen needs no new code, just a coin of 1."),
        Write { path: "tests/test_money.py", text: tests }.because("`to_coins` has no test, so I'll cover yen and francs together."),
        Test { of: "tests/test_money.py", output: "2 passed in 0.01s\n" }.act(),
        Commit("Round yen to whole coins").act(),
        Reply("Yen now rounds to whole coins:\n\n| Currency | Smallest coin |\n|---|---|\n| USD | 0.01 |\n| CHF | 0.05 |\n| JPY | 1 |\n\n`to_cents` is as it was.").act(),
    ]
}

fn invoice_number() -> Vec<Act> {
    vec![
        Prompt("The accountant wants a number on every invoice.").act(),
        Read("shop/invoice.py").act(),
        edit("shop/invoice.py", "    order: Cart\n", "    order: Cart\n    number: int = 0\n")
            .because("`Invoice` gets a number with a default, so that the code which makes one keeps working."),
        edit("shop/invoice.py", "f\"Amount due", "f\"Invoice {self.number:05}. Amount due")
            .because("`render` pads the number to five digits, so that invoices sort by name."),
        Commit("Number the invoices").act(),
        Reply("Invoices now have a `number`, which `render` prints first.").act(),
    ]
}
