"""A fresh copy of the course, for `nbglm init`."""

import re
import shutil
import tempfile
from pathlib import Path

from ..errors import ClassroomError
from . import build, notebooks


def location() -> Path:
    """The folder with notebooks/, exercises/ and solutions/: in the wheel, or else around a checkout."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package / "course", package.parent):
        if (folder / "solutions").is_dir():
            return folder
    raise ClassroomError(f"The package in {package} came without its notebooks. Install it again.")


def init(target: Path, *, solutions: bool = False) -> int:
    """Write the course into a new or empty folder, and return the number of chapters."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise ClassroomError(f"{target} is in use, and nothing in it was changed. Name a new folder.")
    course = location()
    # A checkout may also hold a learner's own notebooks and copies, so take only complete chapters.
    names = [
        path.name
        for path in sorted((course / "solutions").iterdir())
        if re.fullmatch(r"\d\d_\w+\.ipynb", path.name) and (course / "notebooks" / path.name).is_file()
    ]
    with tempfile.TemporaryDirectory() as temporary:
        draft = Path(temporary)
        for folder in ["notebooks", "exercises", *(["solutions"] if solutions else [])]:
            (draft / folder).mkdir()
            for name in names:
                source = course / folder / name
                if folder == "exercises" and (not source.exists() or build.holds_work(source)):
                    solution = course / "solutions" / name
                    notebooks.write(
                        build.make_exercise(solution, build.solve(solution)), draft / folder / name
                    )
                else:
                    shutil.copyfile(source, draft / folder / name)
        if (example := course / "notebooks" / "example").is_dir():
            litter = shutil.ignore_patterns(".*", "__pycache__")
            shutil.copytree(example, draft / "notebooks" / "example", ignore=litter)
        for part in draft.iterdir():
            shutil.copytree(part, target / part.name)
    return len(names)
