"""The committed exercises. nbval runs the solutions, whose hidden tests show that each solution passes."""

import json
import re
from dataclasses import asdict

import pytest
from course import CHAPTERS, IN_CI, ROOT, SOLUTIONS, each

from nbglm_teach.classroom import Checker, build, notebooks
from nbglm_teach.classroom.cells import role


def untouched(solution):
    path = ROOT / "exercises" / solution.name
    if build.holds_work(path) and not IN_CI:
        pytest.skip("you have worked in this notebook")
    return path, notebooks.read(path)


def keys_in(exercise):
    return Checker(next(cell for cell in exercise.cells if cell.id == "checker").source.split('"""')[1])


def rounded(question):
    """The last digits of a key differ from one machine to the next."""
    return json.loads(json.dumps(asdict(question)), parse_float=lambda x: pytest.approx(float(x), 1e-5, 1e-9))


def questions(notebook):
    return [cell.metadata.nbgrader.grade_id for cell in notebook.cells if role(cell, "grade")]


def test_every_chapter_has_its_exercises():
    # Outside CI, a learner's own notebooks may lie among the chapters.
    found = set((ROOT / "notebooks").glob("*.ipynb"))
    assert found == set(CHAPTERS) if IN_CI else found >= set(CHAPTERS)
    assert all((ROOT / "exercises" / path.name).exists() for path in SOLUTIONS)


@each(SOLUTIONS)
def test_the_exercise_is_what_its_solution_builds(path):
    _, committed = untouched(path)
    fresh = build.make_exercise(path, build.solve(path))
    for ours, theirs in zip(committed.cells, fresh.cells, strict=True):
        assert ours == theirs or ours.id == "checker"
    stored, solved = keys_in(committed).questions, keys_in(fresh).questions
    assert list(stored) == list(solved) == questions(committed)
    assert {name: asdict(q) for name, q in stored.items()} == {name: rounded(q) for name, q in solved.items()}


@each(SOLUTIONS)
def test_an_untouched_exercise_runs_and_says_so_calmly(path):
    done = notebooks.run(*reversed(untouched(path)))
    tests = [cell for cell in done.cells if role(cell, "grade")]
    assert 5 <= len(tests) <= 8
    for cell in tests:
        assert [output.data["text/plain"].split(".")[0] for output in cell.outputs] == ["Not answered yet"]


@each(SOLUTIONS)
def test_each_answer_gets_its_own_verdict(path):
    check = keys_in(untouched(path)[1])
    for name, question in check.questions.items():
        assert question.hints and question.mistakes and not question.hidden
        with pytest.raises(AssertionError):
            check.grade(name, ...)
        for feedback, results in [("", question.answer), *question.mistakes.items()]:
            values = iter([result.example() for result in results])
            answer = (lambda *_, values=values: next(values)) if question.cases else next(values)
            verdict = question.judge(answer)
            assert (verdict.outcome, verdict.message) == ("mistake" if feedback else "correct", feedback)


@each(SOLUTIONS)
def test_nothing_private_is_left_in(path):
    _, exercise = untouched(path)
    text = "\n".join(cell.source for cell in exercise.cells)
    assert not re.search(r"### BEGIN|check\.grade|check\.define|\*\*Why\.", text)
    assert not any(cell.get("outputs") for cell in exercise.cells)
    for cell in (cell for cell in exercise.cells if role(cell, "solution")):
        assert re.fullmatch(r"(.*\n)*\s*# YOUR CODE HERE(\n.*\.\.\.)+", cell.source)


def test_question_ids_are_permanent():
    """Stored notebooks and grade files refer to these. Add to the list, and never take from it."""
    released = (ROOT / "tests" / "question_ids.txt").read_text(encoding="utf-8").split()
    current = [f"{path.stem}/{name}" for path in SOLUTIONS for name in questions(notebooks.read(path))]
    assert sorted(current) == sorted(released)
