"""What holds of every tree."""

import copy
import pickle
from fractions import Fraction
from unittest.mock import patch

import numpy as np
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import purtree as pt
from purtree._grow.recursion import grow_tree
from tests.oracle import Oracle, compare, mp, outline, real, shape, weight
from tests.strategies import REGRESSION, as_table, problems

more = settings(max_examples=5 * settings.default.max_examples)


def assert_same(tree, other):
    assert outline(tree) == outline(other)
    assert tree == other
    assert hash(tree) == hash(other)


@more
@given(problems())
def test_the_tree_and_its_trail_are_the_oracles(problem):
    recipe, data = problem
    assert outline(pt.grow(recipe, as_table(data))) == Oracle(recipe, data).grow()


QUANTITIES = {
    "gini": ("gini", "weighted_gini", "gini_gain"),
    "entropy": ("entropy", "weighted_entropy", "information_gain"),
    "error": ("error", "weighted_error", "error_gain"),
    "variance": ("variance", "weighted_variance", "variance_reduction"),
    "sd_reduction": ("std", "weighted_std", "sd_reduction"),
}


@given(problems(limits=False, c45=False))
def test_every_quantity_is_the_oracles_whichever_criterion_chose(problem):
    recipe, data = problem
    decision, oracle = pt.grow(recipe, as_table(data)).root.decision, Oracle(recipe, data)
    assume(decision)
    split = oracle.search(oracle.rows, ())[0][decision.chosen.question.feature][0]
    known = [row for branch in split.branches for row in branch]

    def agrees(value, expected):
        return compare(mp.mpf(str(value.evalf(110))), expected) == 0

    for criterion in REGRESSION if oracle.regression else ("gini", "entropy", "error"):
        own, weighted, gain = QUANTITIES[criterion]
        judge = Oracle(evolve(recipe, criterion=criterion), data)
        parts = [real(weight(b) / weight(known)) * judge.impurity(b) for b in split.branches if b]
        assert agrees(getattr(decision, own), judge.impurity(judge.rows))
        assert agrees(getattr(decision.chosen, weighted), sum(parts))
        assert agrees(getattr(decision.chosen, gain), judge.gain(split))
    if not oracle.regression:
        ratio = Oracle(evolve(recipe, criterion="gain_ratio"), data).score(split)
        assert agrees(decision.chosen.gain_ratio, ratio)


@given(problems(max_rows=40, max_features=4))
def test_the_screen_changes_nothing(problem):
    recipe, data = problem
    table = as_table(data)
    assert_same(grow_tree(recipe, table), grow_tree(recipe, table, screened=False))


@more
@given(problems(weights=False), st.sampled_from([10**8, 2**53, 10**17, 10**60, 10**200]), st.data())
def test_the_screen_changes_nothing_when_scores_all_but_tie(problem, size, more):
    # Weights and targets that differ in their last digit break exact ties by less than a float.
    recipe, data = problem
    nudges = st.lists(st.integers(0, 2), min_size=len(data["y"]), max_size=len(data["y"]))
    data["w"] = [size + nudge for nudge in more.draw(nudges)]
    if recipe.criterion in ("variance", "sd_reduction"):
        pairs = zip(data["y"], more.draw(nudges), strict=True)
        data["y"] = [Fraction(str(y)) * size + Fraction(nudge, size) for y, nudge in pairs]
    table = as_table(data)
    assert_same(grow_tree(recipe, table), grow_tree(recipe, table, screened=False))


@given(problems(max_rows=30))
def test_the_size_of_a_batch_changes_nothing(problem):
    recipe, data = problem
    whole = pt.grow(recipe, as_table(data))
    with patch("purtree._search.fast.batches.BLOCK", 8), patch("purtree._grow.deciding.BLOCK", 8):
        assert_same(pt.grow(recipe, as_table(data)), whole)


@more
@given(problems(["gini", "entropy", "gain_ratio", "error", "variance"], c45=False))
def test_the_scan_of_many_values_finds_what_trying_every_subset_finds(problem):
    recipe, data = problem
    recipe = evolve(recipe, splits="subsets")
    data["y"] = ["b" if y == "c" else y for y in data["y"]]
    try:
        with patch("purtree._search.fast.batches.MAX_EXHAUSTIVE", 1):
            tree = pt.grow(recipe, as_table(data))
    except pt.PurtreeError:
        assume(not recipe.min_samples_leaf)
        raise
    assert outline(tree) == Oracle(recipe, data).grow()


@given(problems(), st.randoms(use_true_random=False))
def test_the_order_of_the_rows_never_matters(problem, random):
    recipe, data = problem
    order = random.sample(range(len(data["y"])), len(data["y"]))
    shuffled = {name: [cells[row] for row in order] for name, cells in data.items()}
    assert_same(pt.grow(recipe, as_table(data)), pt.grow(recipe, as_table(shuffled)))


@given(problems(weights=False), st.data())
def test_a_weight_of_k_is_k_copies(problem, more):
    recipe, data = problem
    times = [more.draw(st.integers(row == 0, 3)) for row in range(len(data["y"]))]
    copies = {name: np.repeat(np.array(cells, object), times) for name, cells in data.items()}
    assert_same(pt.grow(recipe, as_table({**data, "w": times})), pt.grow(recipe, as_table(copies)))


@given(problems())
def test_inputs_are_never_changed(problem):
    recipe, data = problem
    data["array"] = np.arange(len(data["y"]))[::-1] / 2
    before = copy.deepcopy(data)
    table = as_table(data)
    saved = pickle.dumps(table)
    pt.predict_all(pt.grow(recipe, table), data)
    assert all(list(data[name]) == list(before[name]) for name in before)
    assert data["array"].flags.writeable
    assert table == pickle.loads(saved)


@given(problems())
def test_a_tree_survives_pickling_and_copying(problem):
    tree = pt.grow(problem[0], as_table(problem[1]))
    assert_same(pickle.loads(pickle.dumps(tree)), tree)
    assert_same(copy.deepcopy(tree), tree)


@given(problems(), st.data())
def test_predicting_many_rows_is_predicting_each(problem, more):
    recipe, data = problem
    tree = pt.grow(recipe, as_table(data))
    numbers = [None, -2, 0, 0.05, 0.1, 0.2, 0.5, 1, 1.5, 2.5, 4, 9]
    rows = {
        f.name: [
            more.draw(st.sampled_from(numbers if f.values is None else [None, *"pqrsz"]))
            for _ in range(8)
        ]
        for f in tree.features
    }
    each = tuple(pt.predict(tree, {name: rows[name][i] for name in rows}) for i in range(8))
    assert pt.predict_all(tree, rows) == each
    assert pt.predict_all(tree, pt.table({**rows, "y": [0] * 8})) == each
    for dtype in (np.float64, np.float32):
        arrays = {f.name: np.array(rows[f.name], dtype) for f in tree.features if f.values is None}
        assert pt.predict_all(tree, rows | arrays) == each


@given(problems(max_rows=9))
def test_all_trees_are_those_that_brute_force_finds_in_its_order(problem):
    recipe, data = problem
    expected, table = Oracle(recipe, data).shapes(), as_table(data)
    assert pt.count_trees(recipe, table) == len(expected)
    assume(len(expected) < 300)
    trees = list(pt.all_trees(recipe, table))
    assert list(map(shape, trees)) == expected
    assert trees[0] == pt.grow(recipe, table)
