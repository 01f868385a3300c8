"""Build the chapters and the manual into _build/html: `uv run --group book python tools/build_book.py`"""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from sphinx.cmd.build import build_main

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "_build"
MATHJAX = BUILD / "mathjax" / "tex-svg-full.js"


def fetch_mathjax() -> None:
    """The site carries its own MathJax, so that it can be read offline."""
    npm = shutil.which("npm") or sys.exit(
        "The book needs npm, to fetch MathJax. Install Node.js and try again."
    )
    MATHJAX.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([npm, "pack", "--silent", "mathjax@3.2.2"], cwd=BUILD, check=True)
    with tarfile.open(BUILD / "mathjax-3.2.2.tgz") as archive:
        MATHJAX.with_name("LICENSE-mathjax").write_bytes(archive.extractfile("package/LICENSE").read())
        MATHJAX.write_bytes(archive.extractfile(f"package/es5/{MATHJAX.name}").read())


if __name__ == "__main__":
    if not MATHJAX.exists():
        fetch_mathjax()
    site = BUILD / "html"
    options = ["--quiet", "--fresh-env", "--nitpicky", "--fail-on-warning", "-d", str(BUILD / "doctrees")]
    if build_main([*options, "-c", str(ROOT / "docs"), str(ROOT), str(site)]):
        sys.exit(1)
    shutil.copy(site / "README.html", site / "index.html")
    print(f"Open {site / 'index.html'}")
