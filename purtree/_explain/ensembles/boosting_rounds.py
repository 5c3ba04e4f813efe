"""The derivation of gradient boosting, round by round: residuals, leaf values and loss."""

from collections.abc import Iterator, Sequence

from purtree._criteria.tallies import Moments
from purtree._document.blocks import Block, Equation, Grid, plotted
from purtree._document.chains import Write, measured
from purtree._document.number_text import amount, measurement
from purtree._document.words import cells, say, spread
from purtree._ensembles.gradient_boosting import Correction, GradientBoosting, corrections_of
from purtree._exact.rationals import Rational, rational
from purtree._exact.reals import Number
from purtree._exact.terms import Name, Power, Product, Sum, Term, decimal, fraction
from purtree._explain.ensembles.members import (
    Story,
    Teller,
    growth_rules,
    member_tree,
    root_split,
    summarised,
    summed,
)
from purtree._explain.impurities import mean_chain
from purtree._explain.listings import grid_of, numbers_in, row_weights
from purtree._explain.numbering import outline_of
from purtree._table.exact_array import Label
from purtree._table.table import Table
from purtree._tree.nodes import Leaf
from purtree._tree.predict_many import values_for
from purtree._tree.tree import Tree

_MOST_LEAVES = 8
_MOST_SQUARES = 14
_MOST_POINTS = 200


def _recipe(story: Story) -> GradientBoosting:
    assert isinstance(story.ensemble.recipe, GradientBoosting)
    return story.ensemble.recipe


def _method(story: Story) -> list[Block]:
    recipe, ensemble, decimals = _recipe(story), story.ensemble, story.style.decimals
    origin = "the mean of the target" if recipe.start is None else "the given value"
    start = measured(Name("start"), ensemble.start, decimals)
    if recipe.start is None and story.data and isinstance(story.data.root, Moments):
        start = mean_chain(story.style, story.data.root, "start")
    return [
        say(
            "A row's residual is its target less the prediction so far. Each round grows a tree on "
            "the residuals, and adds its leaf values to the prediction, times the learning rate of "
            f"{amount(recipe.learning_rate)}. The loss is the sum of the squared residuals. "
            f"The prediction starts at {origin}:"
        ),
        Equation(start),
        *growth_rules(story),
    ]


def _members(story: Story, places: list[int]) -> Iterator[list[Block]]:
    corrections = corrections_of(story.ensemble)
    for place, (table, following) in zip(places, story.round_tables(places), strict=True):
        step = corrections[place]
        yield [
            *member_tree(story.style, step.tree, table),
            *_leaf_values(story, step.tree),
            *([_residuals_grid(story, step.tree, table, following)] if table and following else []),
            _loss(story, step, following),
        ]


def _leaf_values(story: Story, tree: Tree) -> list[Block]:
    outline = outline_of(tree)
    ends = {
        f"node {outline.numbers[path]}": node.tally
        for path, node in outline.nodes.items()
        if isinstance(node, Leaf) and isinstance(node.tally, Moments) and node.tally.total
    }
    if not story.style.full or len(ends) > _MOST_LEAVES:
        return []
    lines = (mean_chain(story.style, tally, name) for name, tally in ends.items())
    return [say("Each leaf's value is the mean of its residuals:"), *map(Equation, lines)]


def _residuals_grid(story: Story, tree: Tree, table: Table, following: Table) -> Grid:
    assert story.listed is not None
    left = numbers_in(following.target)
    columns: dict[str, Sequence[Rational]] = {
        "residual": numbers_in(table.target),
        "leaf value": [rational(value) for value in values_for(tree, table)],
        "new prediction": [
            y - r for y, r in zip(numbers_in(story.listed.target), left, strict=True)
        ],
        "new residual": left,
    }
    decimals = story.style.decimals
    figures = [
        (name, "r", [measurement(v, decimals) for v in values]) for name, values in columns.items()
    ]
    return grid_of([*story.row_columns(), *figures])


def _loss(story: Story, step: Correction, following: Table | None) -> Block:
    name, data = Name("loss"), story.data
    if following is None or data is None or len(following) > _MOST_SQUARES:
        return Equation(measured(name, step.sse, story.style.decimals))
    pairs = list(
        zip(numbers_in(following.target), row_weights(data, data.everything()), strict=True)
    )

    def squares(write: Write) -> Term:
        terms = [(Power(write(residual), fraction(2)), weight) for residual, weight in pairs]
        return Sum(tuple(term if w == 1 else Product((write(w), term)) for term, w in terms))

    return Equation(measured(name, step.sse, story.style.decimals, squares))


def _result(story: Story) -> list[Block]:
    steps, (places, remark) = corrections_of(story.ensemble), summarised(story)
    rows = tuple(
        cells(
            str(i + 1), root_split(steps[i].tree), measurement(steps[i].sse, story.style.decimals)
        )
        for i in places
    )
    rate = _recipe(story).learning_rate
    scaled = f", each times {amount(rate)}" * (rate != 1)
    return [
        Grid(cells("round", "first split", "loss"), rows, "rlr"),
        *remark,
        *plotted(
            "round", "loss", ((i + 1, steps[i].sse) for i in spread(len(steps), _MOST_POINTS))
        ),
        say(f"To predict a row, add to the start the leaf values that it reaches{scaled}."),
    ]


def _vote(story: Story, values: Sequence[Label]) -> list[Block]:
    def form(write: Write, whole: Number) -> Term:
        rate = decimal(_recipe(story).learning_rate)
        return Sum((write(story.ensemble.start), Product((rate, write(whole)))))

    return summed(story, values, "The sum, times the learning rate, is added to the start.", form)


GRADIENT_BOOSTING = Teller("Gradient boosting", "round", _method, _members, _result, _vote)
