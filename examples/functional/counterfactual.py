"""The least change to a row that changes its prediction: the fewest conditions to bring about."""

import purtree as pt
from purtree.typing import Condition, Row


def least_change(tree: pt.Tree, row: Row) -> list[Condition]:
    now = pt.predict(tree, row)
    unmet = (
        [condition for condition in pt.conditions(path, tree) if not condition(row)]
        for path, node in pt.walk(tree)
        if isinstance(node, pt.Leaf) and node.prediction != now
    )
    return min(unmet, key=len)


if __name__ == "__main__":
    tree = pt.grow(pt.ID3, pt.datasets.golf())
    day = {"outlook": "sunny", "temp": "mild", "humidity": "high", "windy": "false"}
    print(pt.predict(tree, day), "unless", " and ".join(map(str, least_change(tree, day))))
