"""Reading a user's count files and sample sheet. `study.py` holds the steps, in order."""

from .study import read_study

__all__ = ["read_study"]
