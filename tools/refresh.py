"""Run notebooks and save them as they are committed: `uv run python tools/refresh.py NOTEBOOK...`"""

import sys
from pathlib import Path

from nbformat import NotebookNode

from nbglm_teach.classroom import notebooks

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    notebook = notebooks.run(notebooks.read(path), path)
    notebook.metadata = NotebookNode(
        kernelspec={"display_name": "Python 3", "language": "python", "name": "python3"},
        language_info={"name": "python", "pygments_lexer": "ipython3"},
    )
    for cell in notebook.cells:
        alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt")
        for output in cell.get("outputs", []):
            # A saved widget has no kernel behind it, and would show an error in place of its picture.
            output.get("data", {}).pop(WIDGET_VIEW, None)
            if alt and "image/png" in output.get("data", {}):
                output.metadata.setdefault("image/png", {})["alt"] = alt
    notebooks.write(notebook, path)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        refresh(Path(name))
