"""Taking the margin out of a complete book, whether it is over-round or under-round."""

import math
from collections.abc import Callable, Sequence
from enum import StrEnum
from operator import mul

from quarterball.errors import InputError

# A method's probabilities at some value of its parameter, and the slope of their sum.
_Curve = Callable[[float], tuple[list[float], float]]


class DevigMethod(StrEnum):
    MULTIPLICATIVE = "multiplicative"
    POWER = "power"
    ODDS_RATIO = "odds_ratio"
    SHIN = "shin"


DEFAULT_METHOD = DevigMethod.POWER


def margin(prices: Sequence[float]) -> float:
    return sum(1 / price for price in prices) - 1


def devig(prices: Sequence[float], method: DevigMethod = DEFAULT_METHOD) -> list[float]:
    """Probabilities that sum to one, from the decimal price of every selection."""
    implied = [1 / price for price in prices if 1 < price < math.inf]
    if len(implied) < max(len(prices), 2):
        raise InputError(f"a book needs two or more decimal prices, each over 1, not {list(prices)}")
    method = DevigMethod(method)
    fair = implied if method == DevigMethod.MULTIPLICATIVE else _METHODS[method](implied)
    total = sum(fair)
    return [p / total for p in fair]


def _power(implied: list[float]) -> list[float]:
    logs = list(map(math.log, implied))

    def curve(exponent: float) -> tuple[list[float], float]:
        fair = [q**exponent for q in implied]
        return fair, sum(map(mul, fair, logs))

    # The logarithm of the sum is nearly straight in the exponent, so this start is nearly the answer.
    booksum = sum(implied)
    start = 1 - math.log(booksum) * booksum / sum(map(mul, implied, logs))
    return _solve(curve, start=max(start, 0.01), low=0.0, high=math.inf)


def _odds_ratio(implied: list[float]) -> list[float]:
    def curve(ratio: float) -> tuple[list[float], float]:
        fair = [q / (ratio * (1 - q) + q) for q in implied]
        return fair, -sum([p * (1 - p) for p in fair]) / ratio

    return _solve(curve, start=1.0, low=0.0, high=math.inf)


def _shin(implied: list[float]) -> list[float]:
    """Shin (1993): (1 - z) p^2 + z p = q^2 / booksum. An under-round book has a negative z."""
    booksum = sum(implied)

    def curve(insiders: float) -> tuple[list[float], float]:
        fair, slope = [], 0.0
        for q in implied:
            root = math.sqrt(max(insiders**2 + 4 * (1 - insiders) * q * q / booksum, 1e-300))
            p = (root - insiders) / (2 * (1 - insiders))
            fair.append(p)
            slope -= p * (1 - p) / root
        return fair, slope

    return _solve(curve, start=0.0, low=-1e6, high=1.0)


_METHODS = {DevigMethod.POWER: _power, DevigMethod.ODDS_RATIO: _odds_ratio, DevigMethod.SHIN: _shin}


def _solve(curve: _Curve, start: float, low: float, high: float) -> list[float]:
    """Newton's method on a falling sum, bisecting whenever a step leaves the bracket."""
    at = start
    for _ in range(200):
        fair, slope = curve(at)
        excess = sum(fair) - 1
        if abs(excess) < 1e-12:
            break
        low, high = (at, high) if excess > 0 else (low, at)
        step = at - excess / slope if slope < 0 else high
        at = step if low < step < high else (low + high) / 2
    return fair
