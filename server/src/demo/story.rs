//! The session that plays. The agent fixes the bug, adds a parameter on the way, searches for callers too narrowly, and
//! leaves two of them broken. No test reaches those, so the tests pass.

use super::script::Deed::{Commit, Grep, Prompt, Read, Reply, Test};
use super::script::{Act, edit};

pub(super) const TITLE: &str = "Scripted demo: discounts are rounded twice at checkout";

pub(super) fn opening() -> Act {
    Prompt("A 10% code on a 19.90 cart charges 17.90, not 17.91. Find out why and fix it.").act()
}

pub(super) fn steps() -> Vec<Act> {
    let failure = "E       assert {'charge': 1790} == {'charge': 1791}\n\
        FAILED tests/test_checkout.py::test_discount\n1 failed, 4 passed in 0.02s\n";
    vec![
        Grep("apply_discount").because("I'll start from where discounts are applied."),
        Read("shop/discounts.py").act(),
        Read("shop/cart.py").because("The rate is right and nothing is rounded here, so the cent is lost further up."),
        Read("tests/test_checkout.py").act(),
        Test { of: "tests", output: failure }.because("There is a test for this. Let me see it fail."),
        Read("shop/money.py").act(),
        edit("shop/cart.py", "round(apply_discount(price, self.code), 2)", "apply_discount(price, self.code)")
            .because("Each line is rounded, and then the sum is rounded again. Lines should keep their exact price."),
        edit(
            "shop/cart.py",
            "    def total(self) -> Decimal:\n        lines = self.priced_lines()\n        return round(sum(lines, Decimal(0)), 2)",
            "    def total(self, currency: str) -> Decimal:\n        lines = self.priced_lines()\n        return to_coins(sum(lines, Decimal(0)), currency)",
        )
        .because("The total should be rounded once, and to the smallest coin of the currency, so `total` has to be told which."),
        edit("shop/cart.py", "import apply_discount\n", "import apply_discount\nfrom shop.money import to_coins\n").act(),
        Grep("cart.total()").because("Now the callers."),
        Read("shop/checkout.py").act(),
        edit("shop/checkout.py", "cart.total()", "cart.total(\"USD\")")
            .because("`checkout` is the one caller, and it charges in dollars."),
        Test { of: "tests", output: "5 passed in 0.01s\n" }.act(),
        Commit("Round the total once").act(),
        Reply(
            "Fixed: the total is rounded **once**.\n\n\
            1. `priced_lines` keeps each line's exact price.\n\
            2. `Cart.total` takes the currency, and rounds with `to_coins`.\n\n\
            Its caller is updated and the tests pass.",
        )
        .act(),
    ]
}
