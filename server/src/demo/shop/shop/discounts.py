from decimal import Decimal

RATES = {"TEN": Decimal("0.10"), "HALF": Decimal("0.50")}


def apply_discount(price: Decimal, code: str) -> Decimal:
    return price * (1 - RATES.get(code, Decimal(0)))
