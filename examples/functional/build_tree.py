"""ID3 as the golf article builds it, in a few lines of toolz: the tree that `grow` gives."""

from collections.abc import Mapping, Sequence
from functools import cmp_to_key
from operator import itemgetter
from typing import TypeAlias

from toolz import frequencies, groupby, valmap

import purtree as pt
from purtree.formulas import weighted_gini
from purtree.typing import Label

Rows: TypeAlias = Sequence[Mapping[str, Label | None]]
Nested: TypeAlias = "Label | dict[str, dict[Label | None, Nested]] | None"


def build_tree(target: str, features: Sequence[str], rows: Rows) -> Nested:
    counts = frequencies(row[target] for row in rows)
    splits = {name: groupby(itemgetter(name), rows) for name in features}
    tallies = {
        name: [
            [sum(row[target] == label for row in part) for label in counts]
            for part in parts.values()
        ]
        for name, parts in splits.items()
        if len(parts) > 1
    }
    if len(counts) == 1 or not tallies:
        return max(sorted(counts, key=str), key=counts.__getitem__)
    best = min(tallies, key=lambda name: cmp_to_key(pt.compare)(weighted_gini(tallies[name])))
    return {best: valmap(lambda part: build_tree(target, features, part), splits[best])}


def as_nested(tree: pt.Tree) -> Nested:
    def branch(node: pt.Branch, children: tuple[Nested, ...]) -> Nested:
        question = node.decision.chosen.question
        assert isinstance(question, pt.Which)
        return {question.feature: dict(zip(question.values, children, strict=True))}

    return pt.fold(lambda leaf: str(leaf.prediction), branch, tree)


if __name__ == "__main__":
    golf = pt.datasets.golf()
    built = build_tree("play", [column.name for column in golf.features], list(golf))
    assert built == as_nested(pt.grow(pt.Recipe(criterion="gini"), golf))
    print(built)
