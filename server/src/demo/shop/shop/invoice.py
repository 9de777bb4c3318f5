from dataclasses import dataclass

from shop.cart import Cart


@dataclass
class Invoice:
    order: Cart

    def render(self) -> str:
        return f"Amount due: ${self.order.total():.2f}"
