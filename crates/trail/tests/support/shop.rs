//! Small projects for sessions to work on.

use super::{Files, edit, sh};
use serde_json::Value;

pub const CART: &str =
    "def total(lines):\n    amount = sum(line.price for line in lines)\n    return round(amount, 2)\n";
pub const INVOICE: &str =
    "from cart import total\n\ndef render(order):\n    title = 'Invoice'\n    return title + total(order)\n";
pub const TEST: &str = "from invoice import render\n\ndef test_render():\n    assert render([]) == 'Invoice'\n";

pub const PYTHON: &Files = &[
    ("cart.py", CART),
    ("invoice.py", INVOICE),
    ("test_invoice.py", TEST),
    ("mail.py", "def subject():\n    return 'Your order'\n"),
    ("test_mail.py", "from mail import subject\n\ndef test_subject():\n    assert subject()\n"),
    ("README.md", "A shop\n"),
    ("release.yaml", "channel: beta\n"),
];

pub const GO: &Files = &[
    ("go.mod", "module shop\n"),
    ("cart/cart.go", "package cart\n\nfunc Total(count int) int {\n\treturn count * 2\n}\n"),
    (
        "cart/cart_test.go",
        "package cart\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tTotal(1)\n}\n\nfunc TestOther(t *testing.T) {}\n",
    ),
    ("bill/bill.go", "package bill\n\nimport \"shop/cart\"\n\nfunc Sum() {\n\tprintln(cart.Total(count()))\n}\n"),
    ("mail/mail.go", "package mail\n\nfunc Send() {}\n"),
    ("mail/mail_test.go", "package mail\n\nimport \"testing\"\n\nfunc TestSend(t *testing.T) {\n\tSend()\n}\n"),
];

pub const REACT: &Files = &[
    ("package.json", "{\"name\": \"shop\"}\n"),
    ("src/Badge.tsx", "export function Badge({ text }: { text: string }) {\n  return <b>{text}</b>;\n}\n"),
    (
        "src/Page.tsx",
        "import { Badge } from './Badge';\n\nexport function Page() {\n  return <Badge text=\"new\" />;\n}\n",
    ),
    ("api/rates.ts", "import { table } from './generated';\n\nexport const rate = () => table.vat;\n"),
];

pub fn body_edit() -> Value {
    edit("cart.py", "line.price", "line.net_price")
}

pub fn required_parameter() -> Value {
    edit("cart.py", "total(lines)", "total(lines, tax)")
}

pub fn passing() -> Value {
    sh("pytest", "2 passed in 0.1s")
}
