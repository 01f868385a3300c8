"""Sphinx settings for the book. Its source folder is the whole project; tools/build_book.py runs it."""

import json
from typing import Any

project = html_title = "The negative binomial GLM for RNA-seq counts"
author = "The nbglm_teach authors"
copyright = "2026, the nbglm_teach authors. Text under CC BY 4.0"

extensions = ["myst_nb"]
root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "notebooks/[0-9][0-9]_*.ipynb",
    "exercises/[0-9][0-9]_*.ipynb",
    "nbglm_teach/datasets/README.md",
]
exclude_patterns = ["**/*-Copy*"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
# A page has no kernel, so an explorer shows its picture.
nb_mime_priority_overrides = [("html", "application/vnd.jupyter.widget-view+json", None)]

html_theme = "sphinx_book_theme"
html_theme_options = {"use_download_button": False, "navbar_persistent": []}
html_context = {"default_mode": "light"}
html_copy_source = False
html_static_path = ["../_build/mathjax", "book.css"]
html_css_files = ["book.css"]
mathjax_path = "tex-svg-full.js"

CONTENTS = {
    "Chapters": ["notebooks/*"],
    "Exercises": ["exercises/*"],
    "Manual": [
        *(f"docs/{page}" for page in ("instructors", "grading", "reading-files", "api", "methods")),
        *(f"docs/{page}" for page in ("validation", "troubleshooting", "authoring")),
        "nbglm_teach/datasets/README",
        "CHANGELOG",
    ],
}


def adapt(_app: Any, name: str, source: list[str]) -> None:
    """Add what only the book needs, so that the files themselves stay plain."""
    if name == root_doc:
        for caption, pages in CONTENTS.items():
            source[0] += "\n".join(
                ["\n```{toctree}", f":caption: {caption}", ":hidden:", ":glob:", *pages, "```\n"]
            )
    elif name.startswith("exercises/"):
        notebook = json.loads(source[0])
        notebook["cells"] = [c for c in notebook["cells"] if "checker" not in c["metadata"].get("tags", [])]
        source[0] = json.dumps(notebook)


def setup(app: Any) -> None:
    app.connect("source-read", adapt)
