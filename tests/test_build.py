import shutil

import pytest
from course import SOLUTIONS
from nbformat.v4 import new_markdown_cell, new_output

from nbglm_teach import ClassroomError
from nbglm_teach.classroom import Checker, build, cli, notebooks


@pytest.fixture
def solution(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "solutions").mkdir()
    return shutil.copy(SOLUTIONS[0], tmp_path / "solutions" / SOLUTIONS[0].name)


def edit(path, cell_id, change):
    notebook = notebooks.read(path)
    change(next(cell for cell in notebook.cells if cell.id == cell_id))
    notebooks.write(notebook, path)


def test_an_untouched_exercise_follows_its_solution(solution, tmp_path):
    target = tmp_path / "exercises" / solution.name
    notebooks.write(build.make_exercise(solution, Checker()), target)
    edit(solution, "0-log2-prompt", lambda cell: cell.update(source="## A new prompt"))
    assert cli.main(["build-exercises"]) == 0
    assert "A new prompt" in target.read_text(encoding="utf-8")


@pytest.mark.parametrize("work", ["answer", "note", "output", "own notebook", "corrupt"])
def test_work_is_never_overwritten(solution, tmp_path, work, capsys):
    exercise, target = build.make_exercise(solution, Checker()), tmp_path / "exercises" / solution.name
    if work == "answer":
        exercise.cells[4].source = "treated_reads = 600"
    elif work == "note":
        exercise.cells.append(new_markdown_cell("Ask about this."))
    elif work == "output":
        exercise.cells[4].outputs.append(new_output("stream", text="600"))
    elif work == "own notebook":
        del exercise.metadata["nbglm"]
    notebooks.write(exercise, target)
    if work == "corrupt":
        target.write_bytes(target.read_bytes()[:500])
    before = target.read_bytes()
    assert cli.main(["build-exercises"]) == 1
    assert target.read_bytes() == before and "worked in it" in capsys.readouterr().err


def test_the_solutions_cannot_be_their_own_target(solution):
    before = solution.read_bytes()
    assert cli.main(["build-exercises", "--out", "solutions"]) == 1
    assert solution.read_bytes() == before


@pytest.mark.parametrize(
    "cell_id, change, words",
    [
        ("0-log2-answer", lambda cell: cell.metadata.pop("nbgrader"), "give away"),
        ("0-log2-answer", lambda cell: cell.update(source="log2_fold_change = 2"), "BEGIN SOLUTION"),
        ("0-log2-key", lambda cell: cell.metadata.pop("tags"), "give away"),
        ("0-log2", lambda cell: cell.update(source=cell.source.replace("### END", "# END")), "give away"),
        ("0-log2", lambda cell: cell.metadata.nbgrader.update(grade_id="0-loglik"), "'0-loglik'"),
        ("checker", lambda cell: cell.metadata.pop("tags"), "tagged 'checker'"),
    ],
)
def test_a_slip_of_the_author_leaks_nothing(solution, cell_id, change, words):
    edit(solution, cell_id, change)
    with pytest.raises(ClassroomError, match=words):
        build.make_exercise(solution, Checker())


def test_a_solution_that_fails_its_own_test_is_not_built(solution, tmp_path, capsys):
    edit(solution, "0-log2-answer", lambda cell: cell.update(source=cell.source.replace("/", "*")))
    assert cli.main(["build-exercises"]) == 1
    assert "You multiplied" in capsys.readouterr().err and not (tmp_path / "exercises").exists()


def test_a_folder_without_solutions_is_named(tmp_path, capsys):
    assert cli.main(["build-exercises", "--solutions", str(tmp_path / "nowhere")]) == 1
    assert "nowhere" in capsys.readouterr().err
