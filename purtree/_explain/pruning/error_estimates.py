"""The errors by which pessimistic and reduced-error pruning judge a branch."""

from collections.abc import Iterator, Sequence

from purtree._criteria.working import binomial_limit, normal_limit
from purtree._document.blocks import Block, Equation, Grid, Math
from purtree._document.chains import added, worked
from purtree._document.number_text import amount, measurement
from purtree._document.style import Style
from purtree._document.words import cells, census, outcome, say
from purtree._exact.rationals import ratio
from purtree._exact.reals import divide, order
from purtree._exact.terms import (
    Call,
    Name,
    Quotient,
    Sum,
    Term,
    decimal,
    fraction,
)
from purtree._tree.nodes import Leaf
from purtree._tree.pruning import Pessimistic, Pruning, ReducedError, Review
from purtree._tree.recipe import is_regression
from purtree._tree.risks import SIMPLICITY_ALLOWANCE, cost, deviate, errors, pessimistic_errors

MOST_LEAVES = 12  # whose costs are added up in writing
_ALLOWANCE = amount(SIMPLICITY_ALLOWANCE)


def method_working(style: Style, pruning: Pruning) -> list[Block]:
    method = pruning.method
    if isinstance(method, Pessimistic):
        return _pessimism(style, method)
    assert isinstance(method, ReducedError)
    what = "squared error" if is_regression(pruning.before.recipe) else "errors"
    rule = "no worse" if method.cut_ties else "strictly better"
    return [
        say(
            f"Each split is reviewed, from the leaves up, by its {what} on the validation rows "
            f"that reach it. It is cut if one leaf would do {rule}. A leaf still predicts what "
            "its training rows say."
        )
    ]


def _pessimism(style: Style, method: Pessimistic) -> list[Block]:
    rivals = (
        "one leaf" + ", and with its heaviest branch raised to take all its rows" * method.raising
    )
    blocks: list[Block] = [
        say(
            "A leaf with E errors in N rows is charged N·U(E, N) errors, where U is an upper "
            f"confidence limit on its error rate. From the leaves up, each split is compared with "
            f"{rivals}. The simpler tree is taken unless it costs more than {_ALLOWANCE} extra."
        )
    ]
    if not style.full:
        return blocks
    e, n, z, f = map(Name, "ENzf")
    level = decimal(method.confidence)
    seen = Sum((e, decimal(ratio(1, 2)))) if method.corrected else e
    origin = (
        ""
        if method.z is not None
        else f"At a confidence of {amount(method.confidence)}, C4.5's table gives z. "
    )
    blocks += [
        say(f"{origin}The limit is that of the normal approximation:"),
        Equation(Math(z, (("=", decimal(deviate(method))),))),
        Equation(Math(f, (("=", Quotient(seen, n)),))),
        Equation(Math(_limit(e, n), (("=", normal_limit(f, n, z)),))),
    ]
    if method.corrected:
        blocks += [
            say("A leaf with no errors takes the binomial limit instead:"),
            Equation(Math(_limit(fraction(0), n), (("=", binomial_limit(level, n)),))),
            say(
                "Between 0 and 1 errors the charge follows a straight line. Where f would reach 1, "
                "it is E and 0.67 of the other rows."
            ),
        ]
    return blocks


def _limit(wrong: Term, rows: Term) -> Term:
    return Call(Name("U"), (wrong, rows))


def _options(review: Review) -> list[tuple[str, Sequence[Leaf]]]:
    options = [
        ("as it stands", review.subtree),
        ("as a leaf", (review.leaf,)),
        ("raised", review.raised),
    ]
    return [(name, leaves) for name, leaves in options if leaves]


def review_working(style: Style, pruning: Pruning, review: Review, ends: list[int]) -> list[Block]:
    """`ends` are the numbers of the subtree's leaves, where they still have numbers."""
    charges: list[Block] = [
        Equation(_charge(style, pruning, *option)) for option in _options(review)
    ]
    if not style.full:
        return charges
    numbers = ends if len(ends) == len(review.subtree) else []
    rows = tuple(
        cells(
            "" if i else name,
            f"node {numbers[i]}" if numbers and leaves is review.subtree else "",
            *_figures(style, pruning, leaf),
        )
        for name, leaves in _options(review)
        if len(leaves) <= MOST_LEAVES
        for i, leaf in enumerate(leaves)
    )
    if isinstance(pruning.method, Pessimistic):
        names, align = ["N", "E", "U(E, N)", "charge"], "rrrr"
    else:
        loss = "squared error" if is_regression(pruning.before.recipe) else "errors"
        names, align = ["validation rows", loss], "lr"
    header = cells("option", "leaf" if numbers else "", "predicts", *names)
    return [Grid(header, rows, f"lll{align}"), *charges]


def _figures(style: Style, pruning: Pruning, leaf: Leaf) -> Iterator[str]:
    method, regression = pruning.method, is_regression(pruning.before.recipe)
    size, wrong = leaf.tally.total, errors(leaf)
    stopped = " (for rows with no branch)" * (leaf.reason == "unseen")
    yield outcome(leaf.value, regression, style.decimals) + stopped
    if isinstance(method, Pessimistic):
        charge = pessimistic_errors(method, size, wrong)
        yield from (amount(count, style.decimals) for count in (size, wrong))
        yield measurement(divide(charge, size), style.decimals) if size else ""
        yield measurement(charge, style.decimals)
    else:
        yield census(leaf.tally, style.decimals)
        yield (measurement if regression else amount)(wrong, style.decimals)


def _charge(style: Style, pruning: Pruning, name: str, leaves: Sequence[Leaf]) -> Math:
    method, recipe = pruning.method, pruning.before.recipe
    forms = []
    if style.full and 1 < len(leaves) <= MOST_LEAVES:
        forms.append(added([cost(method, recipe, [leaf]) for leaf in leaves]))
    return worked(Name(name), cost(method, recipe, leaves), style.decimals, *forms)


def grounds(pruning: Pruning, review: Review) -> str:
    """Why the review came out as it did."""
    method, recipe = pruning.method, pruning.before.recipe
    costs = [cost(method, recipe, leaves) for _, leaves in _options(review)]
    kept, leaf = costs[:2]
    if not isinstance(method, Pessimistic):
        if not review.leaf.tally.total:
            return "No validation row comes this way, so a leaf does just as well."
        return f"A leaf does {('just as well', 'worse', 'better')[order(leaf, kept)]}."
    if review.action == "kept":
        return f"Anything simpler would cost more than {_ALLOWANCE} extra."
    what, taken = ("The leaf", leaf) if review.action == "cut" else ("The raised branch", costs[2])
    return (
        f"{what} is charged least."
        if taken == min(costs)
        else f"{what} is within {_ALLOWANCE} of the least charge."
    )
