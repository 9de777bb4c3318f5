from decimal import Decimal

from shop.cart import Cart
from shop.checkout import checkout


def test_plain_price():
    assert checkout(Cart([Decimal("5.00")])) == {"charge": 500}


def test_discount_is_rounded_once():
    cart = Cart([Decimal("9.85"), Decimal("10.05")], "TEN")
    assert checkout(cart) == {"charge": 1791}
