"""Money is exact to the cent."""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")
ZERO = Decimal("0.00")


def exact(number: float) -> Decimal:
    """The decimal that a float was meant to be."""
    return Decimal(f"{number:.9f}")


def round_down(amount: float) -> Decimal:
    """For stakes, which must not pass a limit."""
    return exact(amount).quantize(CENT, ROUND_DOWN)


def round_off(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_UP) + ZERO  # the sum turns -0.00 into 0.00
