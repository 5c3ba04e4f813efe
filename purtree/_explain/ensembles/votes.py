"""How an ensemble's trees come to one prediction for one row."""

from collections.abc import Mapping, Sequence
from typing import Any

from purtree._document.blocks import Block, Code, Equation
from purtree._document.chains import Write, added, measured, worked
from purtree._document.style import Style
from purtree._document.words import clipped, condition, counted, outcome, say
from purtree._exact.rationals import rational
from purtree._exact.reals import total
from purtree._exact.terms import Name, Product, Quotient, Sum, Term, decimal, fraction
from purtree._explain.ensembles.adaboost_rounds import backing, rounds_of, say_of
from purtree._explain.listings import Listed, grid_of
from purtree._explain.probabilities import chances, label_remarks, likeliest
from purtree._table.exact_array import Label
from purtree._tree.ensemble import AdaBoost, Ensemble, GradientBoosting
from purtree._tree.nodes import Branch
from purtree._tree.predict_row import landings, tree_value
from purtree._tree.tree import Tree
from purtree._tree.voting import combiner, support

_MOST_TREES = 12
_MOST_CONDITIONS = 3


def ensemble_vote(style: Style, ensemble: Ensemble, row: Mapping[str, Any]) -> list[Block]:
    values = [tree_value(tree, row) for tree in ensemble.trees]
    regression, shown = ensemble.target.values is None, ensemble.trees[:_MOST_TREES]
    columns: list[Listed] = [
        ("tree", "r", [str(number) for number in range(1, len(shown) + 1)]),
        ("the row's way", "l", [_way(tree, row) for tree in shown]),
        (
            "says",
            "r" if regression else "l",
            [outcome(v, regression, style.decimals) for v in values[: len(shown)]],
        ),
    ]
    if isinstance(ensemble.recipe, AdaBoost):
        columns.append(
            ("α", "r", [say_of(step, style.decimals) for step in rounds_of(ensemble)[: len(shown)]])
        )
    some = f"These are the first {len(shown)} of {counted(len(values), 'tree')}; all count below. "
    return [
        grid_of(columns),
        say(
            some * (len(shown) < len(values)),
            "For one tree in full, call ",
            Code("why(model.trees[0], row)"),
            " in Python.",
        ),
        *(_summed(style, ensemble, values) if regression else _voted(style, ensemble, values)),
    ]


def _way(tree: Tree, row: Mapping[str, Any]) -> str:
    first, *others = landings(tree, row)
    if others:
        return f"a missing value shares it among {len(others) + 1:,} leaves"
    conditions, node = [], tree.root
    for index in first.path:
        assert isinstance(node, Branch)
        conditions.append(condition(node.decision.chosen, index))
        node = node.children[index]
    if len(conditions) > _MOST_CONDITIONS:
        conditions[1:-1] = [f"{len(conditions) - 2:,} more"]
    if isinstance(node, Branch):
        feature = clipped(node.decision.chosen.question.feature)
        conditions.append(f"stops ({first.cause} value of {feature})")
    return ", ".join(conditions) or "no questions"


def _summed(style: Style, ensemble: Ensemble, values: Sequence[Label]) -> list[Block]:
    numbers, recipe = [rational(value) for value in values], ensemble.recipe
    value, whole = rational(combiner(ensemble)(tuple(values))), sum(numbers)
    forms = [added(numbers)] if len(numbers) <= _MOST_TREES else []

    def form(write: Write) -> Term:
        if isinstance(recipe, GradientBoosting):
            return Sum(
                (write(ensemble.start), Product((decimal(recipe.learning_rate), write(whole))))
            )
        return Quotient(write(whole), fraction(len(numbers)))

    boosted = isinstance(recipe, GradientBoosting)
    rule = (
        "The sum, times the learning rate, is added to the start."
        if boosted
        else "The forest takes the mean."
    )
    return [
        say(rule),
        Equation(measured(Name("sum"), whole, style.decimals, *forms)),
        Equation(measured(Name("prediction"), value, style.decimals, form)),
    ]


def _voted(style: Style, ensemble: Ensemble, values: Sequence[Label]) -> list[Block]:
    tally, rounds = support(ensemble, values), rounds_of(ensemble)
    if not rounds:
        return [say("Each tree has one vote."), *chances(style, tally), *label_remarks(tally)]
    if not rounds[-1].missed:
        return [say("The last tree made no error in training, so it alone predicts.")]

    def line(label: Label) -> Block:
        says = backing(rounds, values, label)
        forms = [added(says)] * (1 < len(says) <= _MOST_TREES)
        name = Name(f"α for {clipped(label)}")
        return Equation(worked(name, total(says), style.decimals, *forms))

    return [
        say("Each tree adds its α to its label, and the largest sum wins."),
        *(line(tally.labels[place]) for place in likeliest(tally)),
        *label_remarks(tally),
    ]
