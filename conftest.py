"""Keeps nbval from running a learner's own notebooks, such as a copy of chapter 13 on their data."""

from pathlib import Path

_ROOT = Path(__file__).parent
collect_ignore = [
    str(path) for path in _ROOT.glob("notebooks/*.ipynb") if not (_ROOT / "solutions" / path.name).exists()
]
collect_ignore_glob = ["*-Copy*.ipynb"]
