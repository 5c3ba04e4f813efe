"""What a picture says of each node, in plain text."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Context
from fractions import Fraction

from attrs import frozen

from purtree._derivations.document import TreeFigure
from purtree._exact.rationals import Rational, exact_text, fraction_text, rational
from purtree._exact.reals import Number, Real, bounds, ln, simplified
from purtree._exact.rounding import decimal_text, rounded
from purtree._trees.measures import IMPURITY_OF
from purtree._trees.nodes import Branch, Leaf, Node, Path, walk
from purtree._trees.phrases import answer_texts
from purtree._trees.questions import AtMost
from purtree._trees.tallies import Moments, Tally, impurity

_NAMES = {"gini": "Gini", "std": "SD"}
_CUT = ("pruned", "collapsed")
_LONGEST_EXACT = 9


@frozen
class Caption:
    """`parent` is an index into the captions, which are in preorder; the root's is None.

    `feature` and `answer` say how the node is reached. `title` is the feature that it asks about,
    or what it predicts. `marks` pairs a word, such as "tie", with a fuller phrase.
    """

    node: Node
    number: int
    parent: int | None
    feature: str
    answer: str
    title: str
    impurity: str
    marks: tuple[tuple[str, str], ...]
    link: str

    @property
    def condition(self) -> str:
        return "all rows" if self.parent is None else f"{self.feature} {self.answer}"

    @property
    def edge(self) -> str:
        """The answer, as it is written on the way from a parent that names the feature."""
        return self.answer.removeprefix("= ")

    @property
    def cut(self) -> bool:
        return isinstance(self.node, Leaf) and self.node.reason in _CUT


def stated(value: Number, decimals: int, *, as_decimal: bool = False) -> str:
    """The value after its sign: "=" if it is short enough to give exactly, else "≈".

    >>> stated(Fraction(45, 98), 3), stated(Fraction(1, 3**20), 3)
    ('= 45/98', '≈ 2.87e-10')
    """
    value = simplified(value)
    if not isinstance(value, Real):
        forms = [exact_text(value)] if as_decimal else [fraction_text(value), exact_text(value)]
        for text in forms:
            if len(text) <= _LONGEST_EXACT and not (as_decimal and "/" in text):
                return f"= {text}"
    near = rounded(value, decimals)
    if near and abs(near) < 10**_LONGEST_EXACT:
        return f"{'=' if near == value else '≈'} {decimal_text(value, decimals)}"
    return f"≈ {_significant(value, max(decimals, 2))}"


def _significant(value: Number, digits: int) -> str:
    precision = 30
    while (pair := bounds(value, precision))[1] - pair[0] > abs(pair[0]) / 10 ** (digits + 9):
        precision *= 4
    near = Context(digits, ROUND_HALF_UP).divide(pair[0].numerator, pair[0].denominator)
    return f"{near:g}".replace("e+", "e")


def amount(value: Rational, decimals: int) -> str:
    """A count or a mean, as a decimal: "3.5" or "≈0.33"."""
    return stated(value, decimals, as_decimal=True).removeprefix("= ").replace(" ", "")


def rows_text(total: Rational) -> str:
    return f"{amount(total, 2)} {'row' if total == 1 else 'rows'}"


def tally_text(node: Node, decimals: int) -> str:
    """Such as "14 rows: 5 no, 9 yes" or "4 rows, mean 46.25"."""
    tally, rows = node.tally, rows_text(node.tally.total)
    if not tally.total:
        return rows
    if isinstance(tally, Moments):
        return f"{rows}, mean {amount(rational(node.value), decimals)}"
    pairs = zip(tally.labels, tally.counts, strict=True)
    return f"{rows}: " + ", ".join(f"{amount(n, 2)} {label}" for label, n in pairs if n)


def impurity_name(figure: TreeFigure) -> str:
    kind = IMPURITY_OF[figure.tree.recipe.criterion]
    return _NAMES.get(kind, kind)


def _impurity(figure: TreeFigure, node: Node) -> str:
    if not node.tally.total:
        return ""
    kind = IMPURITY_OF[figure.tree.recipe.criterion]
    value = impurity(kind, node.tally)
    if kind == "entropy" and figure.base == "e":
        value *= ln(2)
    return stated(value, figure.decimals)


def _title(node: Node, decimals: int) -> str:
    if isinstance(node, Branch):
        return node.decision.chosen.question.feature
    if isinstance(node.tally, Moments):
        return amount(Fraction(rational(node.value)), decimals)
    return str(node.value)


def _marks(node: Node) -> Iterator[tuple[str, str]]:
    if isinstance(node, Leaf):
        if node.reason in (*_CUT, "forced"):
            yield node.reason, node.reason
        tally = node.tally
        if isinstance(tally, Tally) and tally.total and tally.counts.count(max(tally.counts)) > 1:
            yield "tie", "tied majority"
        return
    decision, chosen = node.decision, node.decision.chosen
    if decision.forced:
        yield "forced", "forced"
    if decision.raised:
        yield "raised", "raised by pruning"
    if len(decision.tied) > 1:
        yield "tie", f"tie with {len(decision.tied)} features"
    elif decision.tied:
        yield "tie", f"tie with {decision.tied[0]}"
    elif chosen.multiplicity > 1:
        kind = "thresholds" if isinstance(chosen.question, AtMost) else "splits"
        yield "tie", f"tie of {chosen.multiplicity} {kind}"


def captions(figure: TreeFigure) -> list[Caption]:
    links = dict(figure.links)
    ways: dict[Path, tuple[int | None, str, str]] = {(): (None, "", "")}
    found = []
    for index, (path, node) in enumerate(walk(figure.tree.root)):
        title = _title(node, figure.decimals)
        said = title, _impurity(figure, node), tuple(_marks(node)), links.get(path, "")
        found.append(Caption(node, index + 1, *ways.pop(path), *said))
        if isinstance(node, Branch):
            for branch, answer in enumerate(answer_texts(node.decision.chosen)):
                ways[(*path, branch)] = index, title, answer
    return found


def children_of(nodes: list[Caption]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in nodes]
    for index, caption in enumerate(nodes):
        if caption.parent is not None:
            children[caption.parent].append(index)
    return children


def summary(figure: TreeFigure, caption: Caption) -> list[str]:
    """The node's rows, impurity and marks, a line each."""
    measured = [f"{impurity_name(figure)} {caption.impurity}"] if caption.impurity else []
    marks = [phrase for _, phrase in caption.marks]
    return [tally_text(caption.node, figure.decimals), *measured, *marks]


def tip(figure: TreeFigure, caption: Caption) -> str:
    """All that there is to say of the node, for a pointer or a screen reader."""
    verb = "Split on" if isinstance(caption.node, Branch) else "Predict"
    facts = "; ".join(summary(figure, caption))
    return f"Node {caption.number}: {caption.condition}. {facts}. {verb} {caption.title}."
