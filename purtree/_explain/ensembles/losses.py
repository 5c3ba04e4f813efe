"""What the derivations of gradient boosting say of each loss: its start, rows and prediction."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from attrs import frozen

from purtree._criteria.tallies import Moments
from purtree._document.blocks import Block, Equation, Math
from purtree._document.chains import Write, added, measured
from purtree._document.number_text import share_term
from purtree._document.words import clipped, counted, defined, say
from purtree._ensembles.boosting import Scaled
from purtree._ensembles.gradient_boosting import Correction, GradientBoosting, loss_of
from purtree._ensembles.log_loss import log_odds, logistic
from purtree._ensembles.loss import Fit
from purtree._ensembles.squared_error import Unrounded
from purtree._exact.rationals import Rational, ratio, rational
from purtree._exact.reals import Number
from purtree._exact.terms import Log, Name, Negative, Power, Product, Sum, Term, decimal, fraction
from purtree._exact.working import written
from purtree._explain.ensembles.members import MOST_TREES, Story, summed
from purtree._explain.impurities import mean_chain
from purtree._explain.listings import numbers_in, row_weights
from purtree._explain.probabilities import chance
from purtree._table.exact_array import Label

Figures: TypeAlias = dict[str, Sequence[Number]]  # columns, with a figure for each row

_MOST_TERMS = 14
_LOG_ODDS = Name("log-odds")


@frozen
class LossTeller:
    residual: Callable[[Story], str]  # what one is
    summed: str  # what the trees add to
    loss: str
    start: Callable[[Story], list[Block]]
    before: Callable[[Story, Fit], Figures]  # what a round's tree learns from
    after: Callable[[Story, Fit], Figures]
    term: Callable[[Write, Rational], Term]  # one row's loss, from its residual
    ending: Callable[[Story], list[Block]]
    vote: Callable[[Story, Sequence[Label]], list[Block]]


def booster(story: Story) -> GradientBoosting:
    assert isinstance(story.ensemble.recipe, GradientBoosting)
    return story.ensemble.recipe


def _each_of(scaled: Scaled) -> list[Rational]:
    parts, denominator = scaled
    return [ratio(part, denominator) for part in parts]


def round_loss(story: Story, step: Correction, fit: Fit | None) -> Block:
    """`fit` is the one that the round leaves."""
    name, data, style = Name("loss"), story.data, story.style
    if fit is None or data is None or len(data.table) > _MOST_TERMS:
        return Equation(style.measured(name, step.sse))
    pairs = list(zip(_each_of(fit.residuals), row_weights(data, data.everything()), strict=True))
    term_of = teller_of(story).term

    def terms(write: Write) -> Term:
        each = [(term_of(write, residual), weight) for residual, weight in pairs]
        return Sum(tuple(term if w == 1 else Product((write(w), term)) for term, w in each))

    is_coarse = fit.rounded and booster(story).residual_digits  # so they may not give the loss
    return Equation(style.measured(name, step.sse, *([] if is_coarse else [terms])))


def _start_and_sum(story: Story, start: Number, write: Write, whole: Number) -> Term:
    return Sum((write(start), Product((decimal(booster(story).learning_rate), write(whole)))))


def _mean_start(story: Story) -> list[Block]:
    recipe = booster(story)
    start = story.style.measured(Name("start"), story.ensemble.start)
    if recipe.start is None and story.data and isinstance(story.data.root, Moments):
        start = mean_chain(story.style, story.data.root, "start")
    if not (digits := recipe.residual_digits):
        return [Equation(start)]
    rounding = (
        f"Residuals that need more than {counted(digits, 'decimal')} are rounded to that many "
        "before a tree learns from them. Predictions and losses are exact for those trees."
    )
    return [Equation(start), say(rounding)]


def _predictions(story: Story, fit: Fit) -> Figures:
    assert story.listed is not None
    kept: Unrounded = fit.kept
    targets, left = numbers_in(story.listed.target), _each_of(kept.residuals)
    return {
        "new prediction": [y - r for y, r in zip(targets, left, strict=True)],
        "new residual": left,
    }


def _number_vote(story: Story, values: Sequence[Label]) -> list[Block]:
    form = partial(_start_and_sum, story, story.ensemble.start)
    return summed(story, values, "The sum, times the learning rate, is added to the start.", form)


def _labels(story: Story) -> list[str]:
    return [clipped(label) for label in story.ensemble.target.values or ()]


def _residual_of_chance(story: Story) -> str:
    no, yes = _labels(story)
    return f"y − p, where y is 1 for {yes} and 0 for {no}, and p is its probability of {yes} so far"


def _chance_start(story: Story) -> list[Block]:
    recipe, start, data = booster(story), story.ensemble.start, story.data
    counts = data.root.sums if data and recipe.start is None else None
    share = [lambda _: share_term(counts[1], sum(counts))] if counts else []
    odds = Log(fraction(ratio(start, 1 - start)), "e")
    digits = counted(loss_of(recipe).places, "decimal")
    return [
        Equation(story.style.worked(Name("p"), start, *share)),
        Equation(
            story.style.worked(
                _LOG_ODDS, log_odds(start), lambda _: odds, formula=written(log_odds, Name("p"))
            )
        ),
        say("The log-odds turn back into a probability by"),
        defined(Name("p"), written(logistic, _LOG_ODDS)),
        say(
            f"Once the log-odds have moved, p is irrational. It is then rounded to {digits}, but "
            "never to 0 or 1. The loss is rounded alike. All else is exact for the rounded p."
        ),
    ]


def _chances(story: Story, fit: Fit) -> list[Rational]:
    assert story.listed is not None
    pairs = zip(story.listed.target.codes.tolist(), _each_of(fit.residuals), strict=True)
    return [y - r for y, r in pairs]


def _slopes(story: Story, fit: Fit) -> Figures:
    residuals, curvatures = _each_of(fit.residuals), _each_of(fit.curvatures)
    return {"p": _chances(story, fit), "residual": residuals, "p(1 − p)": curvatures}


def _new_chances(story: Story, fit: Fit) -> Figures:
    start, sums = fit.kept
    return {"new log-odds": [log_odds(start) + s for s in sums], "new p": _chances(story, fit)}


def _sign_rule(story: Story) -> list[Block]:
    no, yes = _labels(story)
    return [say(f"Log-odds above 0 predict {yes}, and any others {no}.")]


def _chance_vote(story: Story, values: Sequence[Label]) -> list[Block]:
    recipe, ensemble, decimals = booster(story), story.ensemble, story.style.decimals
    numbers, start = list(map(rational, values)), log_odds(ensemble.start)
    whole, reached = sum(numbers), start + recipe.added(values)
    backing = recipe.support(ensemble, values)
    # The exact p is irrational, and its rounding may have fewer decimals than are shown.
    shown = min(decimals, loss_of(recipe).places)
    relation, figure = measured(Name("p"), backing.counts[1], shown).steps[-1]
    steps = (("=", written(logistic, _LOG_ODDS)), ("≈" if whole else relation, figure))
    forms = [added(numbers)] if len(numbers) <= MOST_TREES else []
    return [
        say("The sum, times the learning rate, is added to the log-odds of the start."),
        Equation(measured(Name("sum"), whole, decimals, *forms)),
        Equation(
            measured(_LOG_ODDS, reached, decimals, lambda w: _start_and_sum(story, start, w, whole))
        ),
        Equation(Math(chance(backing.labels[1]), steps)),
        *_sign_rule(story),
    ]


_TELLERS = {
    "squared_error": LossTeller(
        residual=lambda story: "its target less the prediction so far",
        summed="prediction",
        loss="the sum of the squared residuals",
        start=_mean_start,
        before=lambda story, fit: {"residual": _each_of(fit.residuals)},
        after=_predictions,
        term=lambda write, residual: Power(write(residual), fraction(2)),
        ending=lambda story: [],
        vote=_number_vote,
    ),
    "log_loss": LossTeller(
        residual=_residual_of_chance,
        summed="log-odds",
        loss="the sum over the rows of −ln of the probability of their own label",
        start=_chance_start,
        before=_slopes,
        after=_new_chances,
        term=lambda write, residual: Negative(Log(write(1 - max(residual, -residual)), "e")),
        ending=_sign_rule,
        vote=_chance_vote,
    ),
}


def teller_of(story: Story) -> LossTeller:
    return _TELLERS[booster(story).loss]
