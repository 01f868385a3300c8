"""A student's notebook, cut down to what grading reads. Editors bend the format, so this asks little."""

import json
import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

SOURCE_LIMIT = 2_000_000  # characters


@dataclass(frozen=True)
class Cell:
    source: str
    is_code: bool
    id: str
    grade_id: str
    has_points: bool


@dataclass(frozen=True)
class Work:
    cells: list[Cell]
    assignment: str
    fingerprint: str

    @classmethod
    def parse(cls, content: bytes) -> "Work":
        """A ValueError says why the content is no notebook."""
        try:
            notebook = json.loads(content)
            ours = notebook.get("metadata", {}).get("nbglm", {})
            cells = [_cell(cell) for cell in notebook["cells"]]
            work = cls(cells, str(ours.get("assignment", "")), str(ours.get("fingerprint", "")))
        except (ValueError, RecursionError):
            raise ValueError("it is cut short, damaged or not in the notebook format") from None
        except (AttributeError, KeyError, TypeError):
            raise ValueError("it is JSON, but not a notebook") from None
        if sum(len(cell.source) + 100 for cell in cells) > SOURCE_LIMIT:
            raise ValueError(f"its cells hold over {SOURCE_LIMIT:,} characters")
        return work

    def recognise(self, questions: Mapping[str, Set[str]]) -> str:
        """The assignment that this is, given the question ids of each, or ""."""
        if self.assignment in questions:
            return self.assignment
        return recognise(" ".join(f'"{cell.grade_id}" {cell.source}' for cell in self.cells), questions)


def recognise(text: str, questions: Mapping[str, Set[str]]) -> str:
    """The one assignment with most of its question ids quoted in the text, or ""."""
    quoted = set(re.findall(r"""["']([\w-]+)(?=\\?["'])""", text))
    found = {name: len(quoted & ids) for name, ids in questions.items()}
    best = [name for name, count in found.items() if count == max(found.values()) > 0]
    return best[0] if len(best) == 1 else ""


def _cell(cell: dict[str, Any]) -> Cell:
    marks = cell.get("metadata", {}).get("nbgrader") or {}
    return Cell(
        "".join(cell.get("source", "")).replace("\r\n", "\n"),
        cell["cell_type"] == "code",
        str(cell.get("id", "")),
        str(marks.get("grade_id", "")),
        bool(marks.get("grade") or marks.get("task")),
    )
