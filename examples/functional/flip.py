"""How many days of overcast, humid weather without golf would take the root from outlook?"""

from math import ceil

import sympy

import purtree as pt
from purtree.formulas import weighted_gini

golf, n = pt.datasets.golf(), sympy.Symbol("n", positive=True)

# A row a branch: no, yes. The n new days are among the overcast and among the humid.
outlook = weighted_gini([[n, 4], [3, 2], [2, 3]])
humidity = weighted_gini([[4 + n, 3], [1, 6]])
[level] = sympy.solve(outlook - humidity, n)
print(f"They are level at n = {level} ≈ {float(level):.3f}.")


def root_with(days: float) -> str:
    day = {"outlook": "overcast", "temp": "hot", "humidity": "high", "windy": "false", "play": "no"}
    rows = [*({**row, "days": 1} for row in golf), {**day, "days": days}]
    table = pt.table(rows, "play", weight="days", ignore=["temp", "windy"])
    root = pt.grow(pt.Recipe(criterion="gini"), table).root
    assert isinstance(root, pt.Branch)
    return root.decision.chosen.question.feature


below, above = (ceil(1000 * level) - 1) / 1000, ceil(1000 * level) / 1000
assert (root_with(below), root_with(above)) == ("outlook", "humidity")
print(f"grow agrees: outlook at {below}, and humidity at {above}.")
