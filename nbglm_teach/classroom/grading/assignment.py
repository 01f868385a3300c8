"""What the grader takes from a solution notebook: the exercise, its hidden tests and its keys."""

import base64
import copy
import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode
from nbgrader.nbgraderformat import MetadataValidator, ValidationError

from ...errors import ClassroomError
from .. import build, notebooks
from ..cells import grade_id, has_points, is_checker, is_fixed, is_private, is_test
from ..checker import Checker
from .work import Work


@dataclass(frozen=True)
class Item:
    """A question: the cell that carries its points, last among the cells that lead up to it."""

    cells: list[NotebookNode]
    test: str | None  # with the hidden part; None if a person must mark it

    @property
    def id(self) -> str:
        return grade_id(self.cells[-1])

    @property
    def points(self) -> float:
        return float(self.cells[-1].metadata.nbgrader.get("points", 0))

    @property
    def title(self) -> str:
        text = "\n".join(cell.source for cell in self.cells if cell.cell_type == "markdown")
        headings = re.findall(r"^#+ +(.*?)(?: \([\d.]+ points?\))?$", text, re.M)
        return headings[-1] if headings else self.id


@dataclass(frozen=True)
class Assignment:
    name: str
    exercise: NotebookNode
    items: list[Item]
    keys: Checker

    @classmethod
    def load(cls, source: Path) -> "Assignment":
        """Run the instructor's solution, outside the sandbox, for its keys."""
        solution = notebooks.read(source)
        try:
            MetadataValidator().validate_nb(solution)
        except ValidationError as error:
            raise ClassroomError(f"nbgrader refuses the cell metadata of {source}: {error.message}") from None
        keys = build.solve(source)
        exercise = build.make_exercise(source, keys)
        tests = {grade_id(cell): cell.source for cell in solution.cells if is_test(cell)}
        items, cells = [], []
        for cell in exercise.cells:
            cells.append(cell)
            if has_points(cell):
                items.append(Item(cells, tests.get(grade_id(cell))))
            if has_points(cell) or is_checker(cell):
                cells = []
        return cls(source.stem, exercise, items, keys)

    @property
    def fingerprint(self) -> str:
        return self.exercise.metadata.nbglm["fingerprint"]

    def is_version_of(self, work: Work) -> bool:
        """Whether the student was handed these cells. Keys aside: their last digits vary by machine."""
        theirs = copy.deepcopy(self.exercise)
        for cell in filter(is_checker, theirs.cells):
            cell.source = build.LOADER.format(_seal_in(work))
        return work.fingerprint in (self.fingerprint, build.fingerprint(theirs))

    def changed(self, work: Work) -> set[str]:
        """The questions that the student was asked differently, or not at all."""
        if self.is_version_of(work):
            return self._rekeyed(work)
        seen = {cell.source.strip() for cell in work.cells}
        reworded = {
            item.id
            for item in self.items
            if any(is_fixed(cell) and cell.source.strip() not in seen for cell in item.cells)
        }
        return reworded | self._rekeyed(work)

    def _rekeyed(self, work: Work) -> set[str]:
        seal = _seal_in(work)
        if not seal or work.fingerprint == self.fingerprint:
            return set()
        try:
            unpacker = zlib.decompressobj()
            unpacker.decompress(base64.b64decode(seal), 20_000_000)
            theirs = Checker(seal).questions if unpacker.eof else {}
            return {
                name
                for name, question in self.keys.questions.items()
                if name not in theirs
                or len(theirs[name].answer) != len(question.public().answer)
                or question.public().judge_results([a.example() for a in theirs[name].answer]).outcome
                != "correct"
            }
        # The seal is the student's text, and a damaged one says nothing about the version.
        except Exception:
            return set()


def model_answers(source: Path) -> Work:
    """The solution as a student would hand it in."""
    notebook = notebooks.read(source)
    notebook.cells = [
        cell for cell in notebook.cells if not (is_fixed(cell) or is_checker(cell) or is_private(cell))
    ]
    return Work.parse(json.dumps(notebook).encode())


def _seal_in(work: Work) -> str:
    seal = re.search(r'Checker\("""\n?([^"]*)"""\)', "\n".join(cell.source for cell in work.cells))
    return seal[1] if seal else ""


def question_ids(source: Path) -> set[str]:
    return {grade_id(cell) for cell in notebooks.read(source).cells if has_points(cell)}
