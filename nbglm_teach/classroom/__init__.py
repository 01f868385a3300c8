"""Checking, building and grading exercises. Nothing here needs any statistics."""

from .checker import Checker

__all__ = ["Checker"]
