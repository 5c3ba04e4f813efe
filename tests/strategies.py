"""Random tables and recipes. They are small and repetitive, so that ties are common."""

from fractions import Fraction
from itertools import compress, permutations

from attrs import evolve
from hypothesis import settings
from hypothesis import strategies as st

import purtree as pt
from tests.oracle import Oracle

CLASSIFICATION = ("gini", "entropy", "gain_ratio", "error")
REGRESSION = ("variance", "sd_reduction")

AWKWARD_TEXTS = (
    'R&D <5% "net"',
    "it's",
    "dir\\",
    "a|b",
    "$x_1$",
    "<script>",
    "[red]",
    "two\nlines",
    "\x1b[31m",
    "größe",
    "色泽",
)

fewer = settings(max_examples=settings.default.max_examples // 2)  # for a law that is slow to try

_NUMBERS = (0, 1, 2, 3, 5, -1, 0.1, 0.3, 2.5)
_WEIGHTS = (1, 1, 2, 3, 0, Fraction(1, 3), 0.5)


@st.composite
def columns(draw, *, regression=False, missing=True, weights=True, max_rows=14, max_features=3):
    """Columns f0, f1, … and the target y, with a weight column w some of the time."""
    rows = draw(st.integers(1, max_rows))

    def cells(values):
        return draw(st.lists(st.sampled_from(values), min_size=rows, max_size=rows))

    data = {}
    for number in range(draw(st.integers(1, max_features))):
        values = draw(st.sampled_from([_NUMBERS, _NUMBERS[:3], "pq", "pqr", "pqrst"]))
        gaps = missing and draw(st.integers(0, 2)) == 2
        data[f"f{number}"] = cells([*values, *[None] * gaps])
    if weights and draw(st.integers(0, 2)) == 2:
        data["w"] = [1, *cells(_WEIGHTS)[1:]]
    data["y"] = cells(_NUMBERS if regression else draw(st.sampled_from(["ab", "abc"])))
    return data


def as_table(data):
    return pt.table(data, target="y", weight="w" if "w" in data else None)


def in_use(recipe, data):
    """The columns without the rows that surrogates leave out: those with no value at all."""
    features = [cells for name, cells in data.items() if name not in ("y", "w")]
    known = [any(cell is not None for cell in row) for row in zip(*features, strict=True)]
    if recipe.missing != "surrogates" or not any(compress(data.get("w", known), known)):
        return data
    return {name: list(compress(cells, known)) for name, cells in data.items()}


@st.composite
def recipes(draw, criteria=CLASSIFICATION + REGRESSION, *, limits=True, c45=True):
    """Any recipe. `limits` allows the limits and `max_features`; `c45` allows C4.5's fields."""

    def rarely(*values):
        return draw(st.sampled_from(values)) if draw(st.integers(0, 4)) == 4 else None

    criterion = draw(st.sampled_from(criteria))
    fields = {
        "splits": draw(st.sampled_from(["multiway", "subsets", "one_vs_rest"])),
        "thresholds": draw(st.sampled_from(["midpoint", "observed", "training"])),
        "missing": draw(st.sampled_from(["route", "fractional"])),
        "empty_branches": rarely(True),
    }
    if limits:
        fields |= {
            "max_depth": rarely(0, 1, 2),
            "min_samples_split": rarely(3, 5),
            "min_samples_leaf": rarely(2, 3, Fraction(3, 2)),
            "min_impurity_decrease": rarely(Fraction(1, 20), Fraction(1, 6)),
            "max_features": rarely(1, 2, "sqrt"),
            "seed": rarely(1, 2),
            "weight_digits": rarely(1, 2),
            "min_cv": rarely(Fraction(1, 2)) if criterion in REGRESSION else None,
        }
    if c45 and criterion in CLASSIFICATION and draw(st.integers(0, 2)) == 2:
        switches = ["thresholds_by_gain", "average_gain", "require_gain", "collapse"]
        switches += ["threshold_penalty"] * (criterion in ("entropy", "gain_ratio"))
        fields |= {name: draw(st.booleans()) for name in switches}
        fields |= {"min_samples_branch": rarely(2), "min_threshold_share": rarely(Fraction(1, 2))}
        tolerances = ["gain_tolerance", "value_tolerance", "midpoint_tolerance"]
        fields |= {name: rarely(Fraction(1, 5), 1) for name in tolerances}
    return pt.Recipe(criterion=criterion, **{k: v for k, v in fields.items() if v is not None})


@st.composite
def problems(
    draw, criteria=CLASSIFICATION + REGRESSION, *, limits=True, c45=True, cart=True, **shape
):
    """A recipe, and columns that it can grow a tree from. `shape` goes to `columns`.

    `cart` allows surrogates, priors and costs.
    """
    recipe = draw(recipes(criteria, limits=limits, c45=c45))
    data = draw(columns(regression=recipe.criterion in REGRESSION, **shape))
    if not cart:
        return recipe, data
    if recipe.splits != "multiway" and draw(st.booleans()):
        recipe = evolve(recipe, missing="surrogates")
    if recipe.criterion in REGRESSION or draw(st.integers(0, 2)) < 2:
        return recipe, data
    labels = Oracle(recipe, data).labels
    parts = {label: draw(st.integers(1, 3)) for label in labels}
    priors = {label: Fraction(part, sum(parts.values())) for label, part in parts.items()}
    errors = permutations(labels, 2)
    costs = {pair: draw(st.sampled_from([1, 2, 5, Fraction(1, 2)])) for pair in errors}
    stakes = draw(st.sampled_from([(priors, None), (None, costs), (priors, costs)]))
    return evolve(recipe, priors=stakes[0], costs=stakes[1]), data
