from shop.cart import Cart
from shop.money import to_cents


def refund_order(order: Cart) -> dict[str, int]:
    return {"refund": to_cents(order.total())}
