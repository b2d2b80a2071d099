"""Numbers and names as the terminal and the reports both spell them."""

import math
import os
from collections.abc import Sequence
from unicodedata import category

NO_VALUE = "n/a"
_JOINERS = "\u200c\u200d"  # Persian words and emoji are spelled with these.


def number(value: float, digits: int = 4, *, signed: bool = False) -> str:
    """About `digits` significant digits, and no exponent at everyday sizes.

    >>> number(0.123456), number(1234567.8), number(2.5, signed=True), number(3e-9)
    ('0.1235', '1,234,568', '+2.5', '3e-09')
    """
    if math.isnan(value):
        return NO_VALUE
    sign = "+" if signed and value else ""
    is_long = 10 ** (digits - 1) <= abs(value) < 1e12
    return f"{value:{sign}z,.0f}" if is_long else f"{value:{sign}z,.{digits}g}"


def percent(share: float, digits: int = 3, *, signed: bool = False) -> str:
    """A share as a percentage, which is 100% only if it is whole.

    >>> percent(0.1234), percent(0.99996), percent(1), percent(285 / 400)
    ('12.3%', '99.996%', '100%', '71.3%')
    """
    if math.isnan(share):
        return NO_VALUE
    while share < 1 and number(100 * share, digits) == "100" and digits < 8:
        digits += 1
    if abs(100 * share) < 10 ** (digits - 1):
        share = float(f"{share:.{digits}g}")  # First, so that a score of 0.713 is never 71.2%.
    return f"{number(100 * share, digits, signed=signed)}%"


def p_value(p: float) -> str:
    return "<0.0001" if p < 1e-4 else f"{p:.3g}" if p >= 0.01 else f"{p:.4f}"


def p_phrase(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "< ")


def printable(text: str) -> str:
    """Spell out control codes, and the marks that hide text or reverse its direction."""
    if text.isprintable():
        return text
    return "".join(each if _is_harmless(each) else ascii(each)[1:-1] for each in text)


def _is_harmless(character: str) -> bool:
    return character.isprintable() or character in _JOINERS or category(character) == "Zs"


def shortened(text: str, most: int) -> str:
    """Cut out the middle, since long names often differ only at their ends."""
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def joined(phrases: Sequence[str]) -> str:
    """The phrases as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def file_name(source: str) -> str:
    """A table's name without its folders, for the middle of a sentence."""
    return "the table" if source == "The table" else os.path.basename(source)


def score(metric: str, value: float) -> str:
    """Errors are in the target's units; other scores have three decimals."""
    if metric == "mape":
        return percent(value)
    is_plain = metric in ("rmse", "mae", "cost") or math.isnan(value) or abs(value) >= 1000
    return number(value) if is_plain else f"{value:z.3f}"
