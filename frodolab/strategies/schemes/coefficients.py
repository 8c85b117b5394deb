"""This module converts a scheme's coefficients, as files write them, to integers modulo 2^16."""

import functools
import re
from fractions import Fraction
from typing import Any

from frodolab.errors import InputError

Q = 2**16


def coefficient(value: Any) -> int:
    """Return an integer, decimal or fraction as a signed residue modulo 2^16. An odd denominator is inverted."""
    if type(value) is int:
        return (value + Q // 2) % Q - Q // 2
    return _written(str(value)[:40])


@functools.lru_cache(maxsize=4096)  # a large scheme has a million coefficients, but few different ones
def _written(text: str) -> int:
    if re.fullmatch(r"[-+*/^().\di]*x[-+*/^().\dix]*", text):
        raise InputError(f"it is approximate: the coefficient {text} has a parameter that must tend to zero")
    if not re.fullmatch(r"[-+]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?)", text):
        raise InputError(f"the coefficient {text!r} is not a number")
    exact = Fraction(text)
    fraction = exact if "/" in text else exact.limit_denominator(1024)
    if abs(fraction - exact) > 1e-9:
        raise InputError(f"it is approximate: the coefficient {text} is no simple fraction")
    if fraction.denominator % 2 == 0:
        raise InputError(f"it divides by two (the coefficient {fraction}), and 2 has no inverse modulo 2^16")
    return coefficient(fraction.numerator * pow(fraction.denominator, -1, Q))
