"""A study: a count matrix together with the table that describes its samples."""

from dataclasses import dataclass
from html import escape

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Counts and their samples, in the same order.

    Attributes
    ----------
    counts : a row per gene and a column per sample.
    samples : a row per sample.
    notes : where the data came from, and whatever was changed on reading it.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    notes: tuple[str, ...] = ()

    def _lines(self) -> list[str]:
        return [f"Study of {len(self.counts):,} genes in {len(self.samples)} samples.", *self.notes]

    def __repr__(self) -> str:
        return "\n".join([*self._lines(), self.samples.to_string(max_rows=30)])

    def _repr_html_(self) -> str:
        text = "<br>".join(map(escape, self._lines()))
        return f"<p>{text}</p>{self.samples.to_html(max_rows=30)}"
