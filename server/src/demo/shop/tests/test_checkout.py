from decimal import Decimal

from shop.cart import Cart
from shop.checkout import checkout


def test_no_code():
    assert checkout(Cart([Decimal("5.00")])) == {"charge": 500}


def test_discount():
    cart = Cart([Decimal("9.85"), Decimal("10.05")], "TEN")
    assert checkout(cart) == {"charge": 1791}
