from shop.cart import Cart
from shop.checkout import checkout
from shop.invoice import Invoice


def post_checkout(basket: Cart) -> dict[str, int]:
    return checkout(basket)


def get_invoice(basket: Cart) -> str:
    return Invoice(basket).render()
