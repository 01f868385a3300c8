"""Comparing a learner's value with an expected one, whatever reasonable type it comes in."""

import re
from collections.abc import Iterator, KeysView, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Expected:
    """Numbers or words, as plain lists that JSON can hold."""

    values: Any
    labels: list[list[str]]  # for each axis, if the value came as a dict, Series or DataFrame
    unordered: bool  # it came as a set

    @classmethod
    def of(cls, value: Any) -> "Expected":
        array, labels = _unpack(value)
        if all(isinstance(item, str) for item in array.flat) and array.size:
            return cls(_words(array).tolist(), labels, isinstance(value, Set))
        return cls(array.astype(float).tolist(), labels, isinstance(value, Set))

    def example(self) -> Any:
        """A value that matches."""
        return set(self.values) if self.unordered else self.values

    def read(self, answer: Any) -> np.ndarray:
        """The answer in this value's shape and order. A ValueError says why it cannot be."""
        wanted = np.array(self.values)
        wants_words = wanted.dtype.kind == "U"
        if wants_words and wanted.ndim and isinstance(answer, str):
            answer = _split(answer, letters=all(len(word) == 1 for word in wanted.flat))
        try:
            array, labels = _unpack(answer)
            if wants_words and not all(isinstance(item, str) for item in array.flat):
                raise TypeError
            array = _words(array) if wants_words else array.astype(float)
        except (TypeError, ValueError):
            kind = "text, in quotes" if wants_words else "numbers" if wanted.ndim else "a number"
            raise ValueError(f"This needs {kind}, but got a value of type {type(answer).__name__}.") from None
        if self.unordered:
            return np.unique(array)
        for axis, (found, order) in enumerate(zip(labels, self.labels, strict=False)):
            if found != order and sorted(found) == sorted(order):
                array = np.take(array, [found.index(label) for label in order], axis)
        if array.squeeze().shape != wanted.squeeze().shape:
            raise ValueError(f"This needs {_size(wanted)}, but got {_size(array)}.")
        return array.reshape(wanted.shape)

    def matches(self, answer: Any, rtol: float, any_scale: bool = False) -> bool:
        try:
            found = self.read(answer)
        except ValueError:
            return False
        wanted = np.unique(self.values) if self.unordered else np.array(self.values)
        if wanted.dtype.kind == "U" or found.shape != wanted.shape:
            return np.array_equal(found, wanted)
        with np.errstate(all="ignore"):
            if any_scale:
                found = found * np.sum(wanted * wanted) / np.sum(found * wanted)
            # A computed 0 is only nearly 0. It shows by being dwarfed, which a tiny p-value is not.
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            atol = np.where(np.abs(wanted) <= 1e-12 * scale, rtol / 1000, 0)
            return bool(np.isclose(found, wanted, rtol, atol, equal_nan=True).all())


def is_blank(answer: Any) -> bool:
    """Whether the `...` of the question is still there."""
    if isinstance(answer, Mapping):
        answer = list(answer.values())
    return answer is ... or (isinstance(answer, list | tuple) and any(map(is_blank, answer)))


def _unpack(value: Any) -> tuple[np.ndarray, list[list[str]]]:
    if value is None:
        raise TypeError
    if isinstance(value, Mapping):
        value = pd.Series(dict(value))
    elif isinstance(value, Set | KeysView):
        value = sorted(value)
    elif isinstance(value, Iterator):
        value = list(value)
    labelled = isinstance(value, pd.Series | pd.DataFrame)
    return np.array(value, dtype=object), [list(map(str, axis)) for axis in value.axes] if labelled else []


def _words(array: np.ndarray) -> np.ndarray:
    return np.array([word.strip(" ().\t\n").casefold() for word in array.flat], dtype=str).reshape(
        array.shape
    )


def _split(text: str, letters: bool) -> list[str]:
    """Several choices typed as one string: "a, c", "a and c" or "ac"."""
    words = [word for word in re.split(r"[\s,;]+", text) if word not in ("", "and")]
    return re.findall(r"\w", "".join(words)) if letters else words


def _size(array: np.ndarray) -> str:
    if array.size == 1:
        return "one value"
    return f"{array.size} values" if array.ndim == 1 else f"a {' x '.join(map(str, array.shape))} table"
