"""The derivation of AdaBoost, round by round: weights, error, alpha and new weights."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from purtree._document.blocks import Block, Equation, Grid, Math
from purtree._document.chains import Write, added, worked
from purtree._document.number_text import amount, figure, measurement
from purtree._document.style import Style
from purtree._document.words import cells, clipped, counted, say, series
from purtree._ensembles.adaboost import AdaBoost, Round, alpha, odds, rounds_of, say_for
from purtree._exact.rationals import Rational, ratio
from purtree._exact.reals import Number, total
from purtree._exact.terms import Name, Negative, Product, Quotient, Sum, Term, fraction
from purtree._exact.working import written
from purtree._explain.ensembles.members import (
    MOST_TREES,
    Story,
    Teller,
    growth_rules,
    member_tree,
    root_split,
    summarised,
)
from purtree._explain.listings import Listed, grid_of, numbers_in
from purtree._explain.probabilities import label_remarks, likeliest
from purtree._table.exact_array import Label
from purtree._table.table import Table
from purtree._tree.predict_many import values_for
from purtree._tree.prediction import model_values

_MOST_ADDED = 12
_MOST_LABELS = 6
_MOST_VOTERS = 200
_ONE = fraction(1)
_ERROR, _ALPHA = Name("ε"), Name("α")


def _method(story: Story) -> list[Block]:
    classes = max(2, len(story.ensemble.target.values or ()))
    start = "are equal" if story.ensemble.weight is None else "follow the table's"
    whole = story.ensemble.trees[0].root.tally.total
    summed = "1" if whole == 1 else f"{amount(whole)}, as the rules below count rows"
    samme = f" With {classes} classes, this is SAMME's rule." * (classes > 2)
    return [
        say(
            f"Each round grows a tree on weighted rows. The weights sum to {summed}, and at first "
            f"{start}. The tree's error ε is the share of the weight that it gets wrong, and α is "
            f"its say in the vote.{samme}"
        ),
        Equation(Math(_ALPHA, (("=", written(say_for, _ERROR, classes - 1)),))),
        say("The rows that it gets wrong then gain weight, so that the next tree attends to them."),
        *growth_rules(story),
    ]


def _members(story: Story, places: list[int]) -> Iterator[list[Block]]:
    rounds = rounds_of(story.ensemble)
    for place, (table, following) in zip(places, story.round_tables(places), strict=True):
        yield list(_round(story, rounds[place], table, following))


def _weights(table: Table) -> list[Rational]:
    assert table.weight is not None
    return numbers_in(table.weight)


def _round(
    story: Story, step: Round, table: Table | None, following: Table | None
) -> Iterator[Block]:
    style, recipe = story.style, story.ensemble.recipe
    assert isinstance(recipe, AdaBoost)
    if step.rounded:
        places = counted(recipe.weight_digits, "decimal")
        yield say(f"The exact weights grew too long, so they are rounded to {places}.")
    yield from member_tree(style, step.tree, table)
    guesses = values_for(step.tree, table) if table else []
    wrong = [row for row, guess in enumerate(guesses) if table and guess != table.target.cell(row)]
    if table and wrong:
        numbers = series(table.row_numbers[wrong], _MOST_ADDED)
        yield say(f"It is wrong about {'row' if len(wrong) == 1 else 'rows'} {numbers}.")
    yield Equation(_error(style, step, _weights(table) if table else [], wrong))
    if not step.missed:
        yield say(
            "The tree makes no error, so its say is infinite: it decides alone, and boosting stops."
        )
    elif odds(step) == 1:
        yield say("The tree is no better than chance, so it has no say, and boosting stops.")
    else:
        yield from _reweighting(style, step)
        if table and following:
            yield _weights_grid(story, guesses, wrong, table, following)


def _error(style: Style, step: Round, weights: list[Rational], wrong: list[int]) -> Math:
    """Weights that count rows, or are rounded, do not sum to 1, and are divided by their sum."""
    summed = added([weights[row] for row in wrong])

    def share(write: Write) -> Term:
        return summed(write) if sum(weights) == 1 else Quotient(summed(write), write(sum(weights)))

    return worked(_ERROR, step.missed, style.decimals, *[share] * (0 < len(wrong) <= _MOST_ADDED))


def _reweighting(style: Style, step: Round) -> Iterator[Block]:
    classes, error = len(step.tree.target.values or ()), step.missed
    yield Equation(
        worked(
            _ALPHA,
            alpha(step),
            style.decimals,
            lambda write: written(say_for, write(error), classes - 1),
        )
    )
    if not style.full:
        return
    usual = " That is the usual w·exp(±α), divided by the sum." * (classes == 2)
    yield say(
        f"Reweight so that the wrong rows hold {Fraction(classes - 1, classes)} of the weight and "
        f"the right rows {Fraction(1, classes)}.{usual} Multiply each weight by:"
    )
    k, others = fraction(classes), fraction(classes - 1)
    for name, value, form in (
        (
            "if wrong",
            ratio(classes - 1, classes * error),
            lambda w: Quotient(others, Product((k, w(error)))),
        ),
        (
            "if right",
            ratio(1, classes * (1 - error)),
            lambda w: Quotient(_ONE, Product((k, Sum((_ONE, Negative(w(error))))))),
        ),
    ):
        yield Equation(worked(Name(name), value, style.decimals, form))


def _weights_grid(
    story: Story, guesses: list[Label], wrong: list[int], table: Table, following: Table
) -> Grid:
    decimals = story.style.decimals
    return grid_of(
        [
            *story.row_columns(),
            (
                "tree says",
                "l",
                [clipped(guess) + " (wrong)" * (i in wrong) for i, guess in enumerate(guesses)],
            ),
            ("weight", "r", [figure(weight, decimals) for weight in _weights(table)]),
            ("new weight", "r", [figure(weight, decimals) for weight in _weights(following)]),
        ]
    )


def say_of(step: Round, decimals: int) -> str:
    return measurement(alpha(step), decimals) if step.missed else "infinite"


def backing(rounds: Sequence[Round], votes: Sequence[Label], label: Label) -> list[Number]:
    """The alphas of the rounds that vote for `label`. No round may be without error."""
    return [alpha(step) for step, vote in zip(rounds, votes, strict=True) if vote == label]


def _result(story: Story) -> list[Block]:
    rounds, decimals = rounds_of(story.ensemble), story.style.decimals
    places, remark = summarised(story)
    rows = tuple(
        cells(
            str(i + 1),
            root_split(rounds[i].tree),
            figure(rounds[i].missed, decimals),
            say_of(rounds[i], decimals),
        )
        for i in places
    )
    blocks: list[Block] = [
        Grid(cells("round", "first split", Math(_ERROR), Math(_ALPHA)), rows, "rlrr"),
        *remark,
    ]
    if not rounds[-1].missed:
        return [*blocks, say("The last tree makes no error, so it alone predicts.")]
    blocks.append(
        say("Each tree adds its α to the label that it predicts, and the largest sum wins.")
    )
    if story.listed and len(rounds) <= _MOST_VOTERS:
        blocks += _final_vote(story, story.listed)
    return blocks


def _final_vote(story: Story, table: Table) -> list[Block]:
    ensemble, rounds = story.ensemble, rounds_of(story.ensemble)
    labels = ensemble.target.values or ()
    votes = list(zip(*(values_for(tree, table) for tree in ensemble.trees), strict=True))
    sums: list[Listed] = [
        (
            f"α for {clipped(label)}",
            "r",
            [measurement(total(backing(rounds, v, label)), story.style.decimals) for v in votes],
        )
        for label in (labels if len(labels) <= _MOST_LABELS else ())
    ]
    guesses = model_values(ensemble, table)
    right = sum(guess == table.target.cell(row) for row, guess in enumerate(guesses))
    return [
        grid_of([*story.row_columns(), *sums, ("prediction", "l", list(map(clipped, guesses)))]),
        say(f"The vote gets {right} of the {counted(len(table), 'row')} right."),
    ]


def _vote(story: Story, values: Sequence[Label]) -> list[Block]:
    ensemble, rounds = story.ensemble, rounds_of(story.ensemble)
    if not rounds[-1].missed:
        return [say("The last tree made no error in training, so it alone predicts.")]

    def line(label: Label) -> Block:
        says = backing(rounds, values, label)
        forms = [added(says)] if 1 < len(says) <= MOST_TREES else []
        name = Name(f"α for {clipped(label)}")
        return Equation(worked(name, total(says), story.style.decimals, *forms))

    tally = ensemble.recipe.support(ensemble, values)
    return [
        say("Each tree adds its α to its label, and the largest sum wins."),
        *(line(tally.labels[place]) for place in likeliest(tally)),
        *label_remarks(tally),
    ]


def _says(story: Story) -> list[Listed]:
    rounds = rounds_of(story.ensemble)[:MOST_TREES]
    return [("α", "r", [say_of(step, story.style.decimals) for step in rounds])]


ADABOOST = Teller("AdaBoost", "round", _method, _members, _result, _vote, _says)
