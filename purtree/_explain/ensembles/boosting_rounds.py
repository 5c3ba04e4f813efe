"""The derivation of gradient boosting, round by round: residuals, leaf values and loss."""

from collections.abc import Iterator, Sequence
from functools import partial

from purtree._criteria.tallies import Moments
from purtree._document.blocks import Block, Equation, Grid, plotted
from purtree._document.number_text import amount, measurement
from purtree._document.words import clipped, say, spread
from purtree._ensembles.gradient_boosting import Correction, corrections_of, loss_of
from purtree._ensembles.loss import Fit
from purtree._exact.rationals import ratio, rational
from purtree._exact.terms import Name, Quotient
from purtree._explain.ensembles.losses import Figures, booster, round_loss, teller_of
from purtree._explain.ensembles.members import Story, Teller, growth_rules, member_tree, summary
from purtree._explain.impurities import mean_chain
from purtree._explain.listings import grid_of
from purtree._explain.numbering import outline_of
from purtree._table.exact_array import Label
from purtree._tree.nodes import Leaf
from purtree._tree.predict_many import values_for
from purtree._tree.tree import Tree

_MOST_LEAVES = 8
_MOST_POINTS = 200


def scheme(story: Story) -> list[Block]:
    """What a round does, and where the first one starts."""
    recipe, teller, labels = booster(story), teller_of(story), story.ensemble.target.values
    usual = f"the share of {clipped(labels[1])}" if labels else "the mean of the target"
    return [
        say(
            f"A row's residual is {teller.residual(story)}. Each round grows a tree on the "
            f"residuals, and adds its leaf values to the {teller.summed}, times the learning rate "
            f"of {amount(recipe.learning_rate)}. The loss is {teller.loss}. The "
            f"{'probability' if labels else 'prediction'} starts at "
            f"{usual if recipe.start is None else 'the given value'}:"
        ),
        *teller.start(story),
    ]


def rounds(story: Story, places: list[int]) -> Iterator[tuple[Correction, Fit | None, Fit | None]]:
    """Each of these rounds, with the fit before and after it if the rows are listed."""
    steps, fits = corrections_of(story.ensemble), story.replayed(booster(story).states, places)
    return ((steps[place], before, after) for place, before, after in fits)


def figures_grid(story: Story, figures: Figures) -> Grid:
    text = partial(measurement, decimals=story.style.decimals)
    columns = ((name, "r", list(map(text, values))) for name, values in figures.items())
    return grid_of([*story.row_columns(), *columns])


def outcome_for_rows(story: Story, tree: Tree, after: Fit) -> Figures:
    values = [rational(value) for value in values_for(tree, story.listed)]
    return {"leaf value": values, **teller_of(story).after(story, after)}


def leaves_to_work(story: Story, tree: Tree) -> dict[str, Leaf]:
    """By their names. There is none if they are too many."""
    outline = outline_of(tree)
    ends = {
        f"node {outline.numbers[path]}": node
        for path, node in outline.nodes.items()
        if isinstance(node, Leaf) and node.tally.total
    }
    return ends if story.style.full and len(ends) <= _MOST_LEAVES else {}


def _members(story: Story, places: list[int]) -> Iterator[list[Block]]:
    recipe = booster(story)
    for step, before, after in rounds(story, places):
        opening, closing, table = [], [], None
        if story.data and before and after:
            table = recipe.table_for(story.data, before)
            given = teller_of(story).before(story, before)
            outcome = outcome_for_rows(story, step.tree, after)
            if loss_of(recipe).classifies:  # too many columns for one grid
                opening, closing = [figures_grid(story, given)], [figures_grid(story, outcome)]
            else:
                closing = [figures_grid(story, given | outcome)]
        yield [
            *opening,
            *member_tree(story.style, step.tree, table),
            *_leaf_values(story, step.tree),
            *closing,
            round_loss(story, step, after),
        ]


def _leaf_values(story: Story, tree: Tree) -> list[Block]:
    if not (ends := leaves_to_work(story, tree)):
        return []
    if loss_of(booster(story)).classifies:
        rule = "Each leaf's value is the sum of its residuals, over the sum of its rows' p(1 − p):"
        return [say(rule), *(_newton_step(story, name, leaf) for name, leaf in ends.items())]
    tallies = ((name, leaf.tally) for name, leaf in ends.items())
    lines = (mean_chain(story.style, t, name) for name, t in tallies if isinstance(t, Moments))
    return [say("Each leaf's value is the mean of its residuals:"), *map(Equation, lines)]


def _newton_step(story: Story, name: str, leaf: Leaf) -> Block:
    """The trail has the sum and the quotient, and so the divisor too, unless they are 0."""
    total, value = leaf.tally.sums[1], rational(leaf.value)
    forms = [lambda write: Quotient(write(total), write(ratio(total, value)))] if value else []
    return Equation(story.style.measured(Name(name), value, *forms))


def result(story: Story) -> list[Block]:
    steps, decimals = corrections_of(story.ensemble), story.style.decimals
    rate, labels = booster(story).learning_rate, story.ensemble.target.values
    scaled = f", each times {amount(rate)}" if rate != 1 else ""
    start = "the log-odds of the start" if labels else "the start"
    return [
        *summary(story, "round", ("loss", lambda i: measurement(steps[i].sse, decimals))),
        *plotted(
            "round", "loss", ((i + 1, steps[i].sse) for i in spread(len(steps), _MOST_POINTS))
        ),
        say(f"To predict a row, add to {start} the leaf values that it reaches{scaled}."),
        *teller_of(story).ending(story),
    ]


def vote(story: Story, values: Sequence[Label]) -> list[Block]:
    return teller_of(story).vote(story, values)


def _method(story: Story) -> list[Block]:
    return [*scheme(story), *growth_rules(story)]


GRADIENT_BOOSTING = Teller("Gradient boosting", "round", _method, _members, result, vote)
