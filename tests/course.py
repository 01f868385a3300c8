"""Where the notebooks are."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
IN_CI = bool(os.environ.get("CI"))
SOLUTIONS = sorted(
    path for path in (ROOT / "solutions").glob("[0-9][0-9]_*.ipynb") if "-Copy" not in path.name
)
CHAPTERS = [ROOT / "notebooks" / path.name for path in SOLUTIONS]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=[f"{p.parent.name}/{p.stem}" for p in paths])
