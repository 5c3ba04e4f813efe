"""The textbook's quantities from counts, shares, symbols and the trail."""

import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import assume, given
from sympy import Rational, log, sqrt

import purtree as pt
from purtree import formulas
from purtree.formulas import entropy, gain_ratio, gini, information_gain, std, weighted_gini
from tests.strategies import as_table, fewer, problems

OUTLOOK = [[2, 3], [4, 0], [3, 2]]
p = sympy.Symbol("p", positive=True)


@pytest.mark.parametrize(
    "counts",
    [
        [9, 5],
        (0.9, 0.5),
        ["9/14", "5/14"],
        np.array([9 * 10**8, 5 * 10**8], dtype="int32"),
        np.float32([0.9, 0.5]),
        [sympy.Float(0.9), Rational(1, 2), 0],
        Counter(yes=9, no=5),
        pd.Series([9, 5]),
        iter([9, 5]),
    ],
)
def test_counts_of_any_kind_are_read_exactly(counts):
    assert gini(counts) == Rational(45, 98)  # the golf article


def test_published_values():
    assert weighted_gini(pd.DataFrame(OUTLOOK)) == Rational(12, 35)
    # Witten and Frank, table 4.7; and Sayad's overcast hours, whose deviation he gives as 3.49.
    found = information_gain(OUTLOOK), gain_ratio(OUTLOOK), std([46, 43, 52, 44])
    assert [round(float(value), 3) for value in found] == [0.247, 0.156, 3.491]
    assert std([46, 43, 52, 44]) == sqrt(195) / 4


def test_symbols():
    assert sympy.expand(gini([p, 1 - p])) == 2 * p - 2 * p**2
    assert sympy.expand(gini([0.5 * p, 1 - 0.5 * p])) == p - p**2 / 2
    assert entropy([p, 1 - p]) == -p * log(p, 2) - (1 - p) * log(1 - p, 2)
    assert formulas.error([p, 1 - p]) == 1 - sympy.Max(p, 1 - p)
    assert (
        pt.compare(information_gain([[p, 3], [4, 0], [3, 2]]).subs(p, 2), information_gain(OUTLOOK))
        == 0
    )


def test_unevaluated_forms_print_as_a_book_writes_them():
    written = entropy([9, 5], evaluate=False)
    assert str(written) == "-9/14*log(9/14, 2) - 5/14*log(5/14, 2)"
    assert sympy.latex(written).startswith(r"- \frac{9}{14} \log_{2}\left(\frac{9}{14}\right) -")
    assert "log₂" in sympy.pretty(written, use_unicode=True)
    assert str(gini([2, 2], evaluate=False)) == "1 - (2/4)**2 - (2/4)**2"
    assert str(gini([p, 1 - p], evaluate=False)) == "1 - p**2 - (1 - p)**2"
    assert pickle.loads(pickle.dumps(written)).doit() == entropy([9, 5])
    assert round(float(written), 3) == 0.940


@fewer
@given(problems(limits=False))
def test_each_formula_gives_the_trails_value(problem):
    decision = pt.decide(problem[0], as_table(problem[1]))
    assume(decision)
    regression = isinstance(decision.tally, pt.Moments)
    for name in formulas.__all__:
        if regression != any(word in name for word in ("variance", "std", "sd_", "mean")):
            continue
        subject = decision.tally if hasattr(decision.tally, name) else decision.chosen
        written, value = getattr(formulas, name)(subject, evaluate=False), getattr(subject, name)
        assert pt.compare(getattr(formulas, name)(subject), value) == 0
        assert pt.compare(written.doit(), value) == pt.compare(written, value) == 0
        assert pt.compare(sympy.sympify(str(written)), value) == 0


@pytest.mark.parametrize(
    ("formula", "given", "complaint"),
    [
        (gini, [9, -5], "cannot be negative"),
        (gini, [-p, 1], "cannot be negative"),
        (gini, [0, 0], "no rows"),
        (gini, [], "no rows"),
        (gini, [1, float("nan")], "not a finite number"),
        (gini, [1, sympy.oo], "not a finite number"),
        (gini, ["yes", "no"], "'yes' is not a number"),
        (gini, "95", "list of class counts"),
        (gini, {9, 5}, "list of class counts"),
        (gini, OUTLOOK, "is not a number"),
        (gini, pt.Moments(2, 3, 5), "regression tree has no gini"),
        (weighted_gini, [9, 5], "Branch 1: A node is a list"),
        (weighted_gini, [[1, 2], [3]], "a count for every class"),
        (gain_ratio, [[1, 2], [0, 0]], "0/0"),
    ],
)
def test_bad_counts_get_a_clear_error(formula, given, complaint):
    with pytest.raises(pt.PurtreeError, match=complaint):
        formula(given)


def test_compare_takes_what_sympy_makes_of_the_trails_values():
    gain = information_gain(OUTLOOK)
    for rewrite in (sympy.simplify, sympy.logcombine, sympy.factor, sympy.together, sympy.Abs):
        assert pt.compare(rewrite(gain), gain) == 0
    assert pt.compare(sympy.Max(gain, Fraction(1, 4), evaluate=False), Fraction(1, 4)) == 0
    assert pt.compare(sqrt(3 - sqrt(2)), "1.2592") == pt.compare("1.2593", sqrt(3 - sqrt(2))) == 1
