import numpy as np
import pytest

import nbglm_teach as nbglm
from nbglm_teach import faults


def diagnose(data):
    """Chapter 11's field guide, as a rule."""
    fit = nbglm.fit_gene(data["count"], nbglm.Design("group", data), size_factors=data["s"])
    rates, r = np.log(data["count"] / data["s"]), fit.residuals("deviance")
    misfits = ((rates - rates.groupby(data["group"]).transform("median")).abs() > 0.6).sum()
    if fit.phi < 0.06:
        return "none"
    if abs(np.corrcoef(r, data["batch"] == "A")[0, 1]) > 0.75:
        return "missing batch"
    if np.corrcoef(r, np.log(data["s"]))[0, 1] < -0.4 and misfits > 2:
        return "wrong order"
    return {1: "outlier", 2: "swapped labels"}.get(misfits)


def test_every_case_of_the_game_can_be_solved_from_its_data():
    assert [diagnose(faults.mystery(case)) for case in range(1, 26)] == list(map(faults.reveal, range(1, 26)))


def test_each_run_of_five_has_every_kind():
    for start in (1, 6, 11, 16):
        assert {faults.reveal(case) for case in range(start, start + 5)} == set(faults.FAULTS)


@pytest.mark.parametrize("fault", ["outlier", "missing batch"])
def test_a_fault_of_no_strength_is_no_fault(fault):
    assert faults.plant(fault, strength=0).equals(faults.plant("none"))


def test_an_unknown_fault_or_case_is_refused():
    with pytest.raises(nbglm.OptionError, match="swapped labels"):
        faults.plant("swap")
    with pytest.raises(nbglm.OptionError, match="case"):
        faults.mystery(0)
