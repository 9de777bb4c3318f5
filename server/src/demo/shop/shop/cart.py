from dataclasses import dataclass, field
from decimal import Decimal

from shop.discounts import apply_discount


@dataclass
class Cart:
    prices: list[Decimal] = field(default_factory=list)
    code: str = ""

    def priced_lines(self) -> list[Decimal]:
        return [round(apply_discount(price, self.code), 2) for price in self.prices]

    def total(self) -> Decimal:
        lines = self.priced_lines()
        return round(sum(lines, Decimal(0)), 2)
