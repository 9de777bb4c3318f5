from shop.cart import Cart
from shop.money import to_cents


def checkout(cart: Cart) -> dict[str, int]:
    cents = to_cents(cart.total())
    return {"charge": cents}
