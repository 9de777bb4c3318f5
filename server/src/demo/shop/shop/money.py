from decimal import ROUND_HALF_UP, Decimal

SMALLEST_COIN = {"USD": Decimal("0.01"), "CHF": Decimal("0.05")}


def to_cents(amount: Decimal) -> int:
    return int((amount * 100).quantize(Decimal(1), ROUND_HALF_UP))


def to_coins(amount: Decimal, currency: str) -> Decimal:
    coin = SMALLEST_COIN[currency]
    return (amount / coin).quantize(Decimal(1), ROUND_HALF_UP) * coin
