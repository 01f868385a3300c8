"""Chapter 13 on other people's files, with only its one cell changed."""

import numpy as np
import pandas as pd
import pytest
from course import CHAPTERS

from nbglm_teach.classroom import notebooks

SETTINGS = """
NAME, COUNTS, SAMPLES, OPTIONS, FDR = "mine", "counts.csv", "sheet.xlsx", {}, 0.1
FORMULA = "C(mouse) + diet * time"
FACTOR, LEVEL, BASELINE, AT = "diet", "$fat/oil$", "None", {"time": "late"}
"""


@pytest.mark.parametrize("n_genes, n_changed", [(400, 40), (30, 0)])
def test_one_cell_is_enough(tmp_path, n_genes, n_changed):
    levels = [[1, 2, 3], ["None", "$fat/oil$"], ["early", "late"]]
    sheet = pd.MultiIndex.from_product(levels, names=["mouse", "diet", "time"]).to_frame(index=False)
    sheet.index = pd.Index([f"{k:02}" for k in range(12)], name="sample")
    rises = np.outer(np.arange(n_genes) < n_changed, (sheet["diet"] != "None") & (sheet["time"] == "late"))
    values = np.random.default_rng(0).negative_binomial(100, 100 / (100 + 200 * 4.0**rises))
    counts = pd.DataFrame(values, ["SEPT2", "=A1", *(f"g{k}" for k in range(2, n_genes))], sheet.index)
    if n_changed:
        counts.loc["SEPT2", sheet["diet"] == "None"] = 0
    counts.iloc[:, ::-1].to_csv(tmp_path / "counts.csv", sep=";")
    sheet.to_excel(tmp_path / "sheet.xlsx")

    chapter = notebooks.read(CHAPTERS[13])
    next(cell for cell in chapter.cells if cell.source.startswith("NAME =")).source = SETTINGS
    notebooks.run(chapter, tmp_path / "mine.ipynb")

    (folder,) = (tmp_path / "results").iterdir()
    table = pd.read_excel(folder / "results.xlsx", index_col=0)
    assert set(table.index) == set(counts.index) and len(list(folder.glob("*.png"))) == 4
    called = table[table["padj"] < 0.1]
    assert set(counts.index[:n_changed]) <= set(called.index) and len(called) <= 1.25 * n_changed
    assert f"At a false discovery rate of 10%, {len(called)} genes" in (folder / "report.txt").read_text(
        "utf-8"
    )
    if n_changed:
        assert float(table.loc["=A1", "log2_fold_change"]) == pytest.approx(2, abs=0.5)
