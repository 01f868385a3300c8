"""What a cell's metadata say that it is. Building and grading must agree on this."""

from nbformat import NotebookNode


def role(cell: NotebookNode, name: str) -> bool:
    """Whether nbgrader's metadata mark the cell as "solution", "grade", "task" or "locked"."""
    return bool(cell.metadata.get("nbgrader", {}).get(name))


def grade_id(cell: NotebookNode) -> str:
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def is_checker(cell: NotebookNode) -> bool:
    return "checker" in cell.metadata.get("tags", [])


def is_private(cell: NotebookNode) -> bool:
    """Whether the cell is left out of the exercise."""
    return bool({"key", "explanation"} & set(cell.metadata.get("tags", [])))


def has_points(cell: NotebookNode) -> bool:
    return role(cell, "grade") or role(cell, "task")


def is_test(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and role(cell, "grade") and not role(cell, "solution")


def is_fixed(cell: NotebookNode) -> bool:
    """Whether the instructor's copy of the cell is the one that counts."""
    return is_test(cell) or (role(cell, "locked") and not role(cell, "solution"))
