import numpy as np
import pandas as pd
import pytest

from nbglm_teach import ClassroomError
from nbglm_teach.classroom import Checker


def verdict(expected, answer, **options):
    check = Checker()
    check.define_value("q", expected, mistakes={}, hints=["a hint"], **options)
    return Checker(check.seal()).questions["q"].judge(answer)


@pytest.mark.parametrize(
    "expected, answer",
    [
        *((36, a) for a in (36, 36.01, "36", np.float32(36), np.array([36]), pd.Series([36.0]), [[36]])),
        *(([1, 2], a) for a in ((1, 2), np.array([[1], [2]]), pd.Series([1, 2]), iter([1, 2]), range(1, 3))),
        *(("b", a) for a in ("B", " b ", "(b)", "b.", ["b"])),
        *(({"a", "c"}, a) for a in ("ca", "a, c", "A and C", ["c", "a"], ("a", "c", "a"), {"a", "c"})),
        (pd.Series({"x": 1, "y": 2}), {"y": 2, "x": 1}),
        (pd.Series({"x": 1, "y": 2}), [1, 2]),
        ({"one": "swap", "two": "none"}, {"two": "None", "one": "swap"}),
        (0, 1e-10),
        (np.inf, float("inf")),
        (True, np.True_),
    ],
)
def test_any_reasonable_form_is_accepted(expected, answer):
    assert verdict(expected, answer).outcome == "correct"


@pytest.mark.parametrize(
    "expected, answer, words",
    [
        (36, 37, "close"),
        (36, 50, "not the answer"),
        (36, np.nan, "not the answer"),
        (1e-12, 5e-12, "not the answer"),
        (1e-20, 0, "not the answer"),
        (36, None, "a number"),
        (36, "many", "a number"),
        (36, print, "a number"),
        (36, [36, 36], "one value, but got 2"),
        ([1, 1], 1, "2 values, but got one"),
        ([1, 2], [[1], [2, 3]], "numbers"),
        ("b", 2, "text"),
        ({"a", "c"}, "a", "not the answer"),
        (pd.Series({"x": 1, "y": 2}), pd.Series({"y": 1, "x": 2}), "not the answer"),
    ],
)
def test_a_wrong_answer_is_told_why(expected, answer, words):
    result = verdict(expected, answer)
    assert result.outcome == "wrong" and words in result.message


@pytest.mark.parametrize(
    "answer, outcome", [([-2, 0, 2], "correct"), ([0, 0, 0], "wrong"), ([1, 0, 1], "wrong")]
)
def test_a_direction_may_have_any_length_but_0(answer, outcome):
    assert verdict([1, 0, -1], answer, any_scale=True).outcome == outcome


@pytest.fixture
def check():
    check = Checker()
    check.define_function(
        "double",
        lambda x: 2 * x,
        cases=[([1, 3],), ([4, 5],)],
        hidden_cases=[([777, 8],)],
        mistakes={"That squares.": lambda x: x**2},
        hints=["first", "second"],
    )
    return check


def in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    "function, outcome, words",
    [
        (lambda x: [a + a for a in x], "correct", ""),
        (in_place, "correct", ""),
        (lambda x: 2 * x + 0 * np.isinf(x / 0), "correct", ""),
        (lambda x: x * x, "mistake", "That squares."),
        (lambda x: ..., "blank", "Replace"),
        (lambda x: None, "wrong", "returns nothing"),
        (lambda x: x + 1, "wrong", "Given ([1, 3])"),
        (lambda x: x.foo, "wrong", "AttributeError"),
        (lambda: 1, "wrong", "TypeError"),
        (7, "wrong", "needs a function"),
    ],
)
def test_a_function_is_judged_by_what_it_returns(check, function, outcome, words):
    for _ in range(2):
        result = check.questions["double"].judge(function)
        assert result.outcome == outcome and words in result.message


def test_knowing_the_visible_answers_earns_nothing(check, capsys):
    def lookup(x):
        return {1: [2, 6], 4: [8, 10]}[int(x[0])]

    check("double", lookup)
    assert "Correct" in capsys.readouterr().out
    with pytest.raises(AssertionError, match="other than") as error:
        check.grade("double", lookup)
    assert "777" not in str(error.value)


def test_only_a_graders_copy_has_the_hidden_cases(check):
    assert len(Checker(check.seal()).questions["double"].cases) == 2
    assert len(Checker(check.seal(hidden=True)).questions["double"].cases) == 3


def test_hints_come_one_at_a_time(check, capsys):
    check.hint("double")
    assert "second" not in capsys.readouterr().out
    check.hint("double")
    assert "second" in capsys.readouterr().out


def test_a_learners_text_stays_text(check, monkeypatch):
    def shouts(x):
        raise ValueError("<script>")

    shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.append(bundle))
    check("double", shouts)
    assert "&lt;script&gt;" in shown[0]["text/html"]


def test_faults_in_a_key_are_refused(check):
    with pytest.raises(ClassroomError, match="cannot be told"):
        check.define_value("q", 1, mistakes={"nearly": 1.0001}, hints=["h"])
    with pytest.raises(ClassroomError, match="hidden cases"):
        check.define_function("q", abs, cases=[(1,)], hidden_cases=[(1,)], mistakes={}, hints=["h"])
    with pytest.raises(ClassroomError, match="'double'"):
        check("dubble", 1)
    with pytest.raises(ClassroomError, match="has been changed"):
        Checker(check.seal()[20:])
