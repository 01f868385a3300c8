"""Numbers as they are written: 1234.5, 1234,5, 1,234.5, 1.234,5, 1 234 and 1e+05."""

import re
from collections.abc import Sequence
from math import isnan, nan

from ..errors import DataError

_SPACES = " '\u2019\u00a0\u202f"
# The typeset minus, and the full-width characters of East Asian keyboards.
_PLAIN = {0x2212: "-"} | {0xFEE0 + ord(char): char for char in "0123456789.,+-"}
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def is_number(text: str) -> bool:
    return not all(isnan(_value(text, mark)) for mark in _FORMS)


def numbers(texts: Sequence[str], where: str, trust_points: bool = False) -> list[float]:
    """Each text's value, or NaN if it has none.

    1,234 has two readings, so the other texts must show which mark is the decimal one.
    With `trust_points`, 1.234 is a decimal unless they show otherwise.

    >>> numbers(["1,234", "0,5", "many"], "a file")
    [1.234, 0.5, nan]
    """
    readings = [(_value(text, "."), _value(text, ",")) for text in texts]
    points = any(isnan(comma) and not isnan(point) for point, comma in readings)
    commas = any(isnan(point) and not isnan(comma) for point, comma in readings)
    if points == commas:
        for text, (point, comma) in zip(texts, readings, strict=True):
            if abs(point - comma) > 0 and not (trust_points and "." in text):
                raise DataError(
                    f"{text!r} in {where} could be {min(point, comma):g} or {max(point, comma):g}, and the "
                    "other values do not settle it. Save the numbers without thousands separators, or "
                    "with other than three decimals, or as numbers in an .xlsx file."
                )
    if commas and not points:
        return [comma for _, comma in readings]
    return [comma if isnan(point) else point for point, comma in readings]


def _value(text: str, decimal_mark: str) -> float:
    text = text.translate(_PLAIN)
    if not _FORMS[decimal_mark].fullmatch(text):
        return nan
    return float(re.sub(rf"[^\deE+\-{decimal_mark}]", "", text).replace(",", "."))
