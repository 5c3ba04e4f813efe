"""What the lecture's random tie-breaking can give on its breast cancer split."""

from collections import Counter
from fractions import Fraction

import pytest

import purtree as pt
from proofs.publish import HERE, read, scene

CLAIMS = HERE / "lecture" / "claims.toml"


def test_the_table_and_its_split_are_scikit_learns():
    datasets = pytest.importorskip("sklearn.datasets")
    from sklearn.model_selection import train_test_split

    cancer, table = datasets.load_breast_cancer(), read(CLAIMS).table
    rows = list(table)
    assert [[float(row[name]) for name in cancer.feature_names] for row in rows] == (
        cancer.data.tolist()
    )
    assert [row["diagnosis"] for row in rows] == cancer.target_names[cancer.target].tolist()
    _, test = train_test_split(range(len(rows)), test_size=0.2, random_state=1234)
    assert [i for i, row in enumerate(rows) if row["part"] == "test"] == sorted(test)


def test_ties_to_the_first_column_get_104_of_114():
    tree, (_, test) = scene(CLAIMS).model, scene(CLAIMS).parts
    assert tree.root.decision.chosen.question == pt.AtMost("mean concave points", "0.05102")
    assert not tree.root.decision.ties
    assert pt.accuracy(tree, test) == Fraction(104, 114)


def test_the_ties_allow_1746_trees_and_none_is_deeper_than_7():
    recipe, (training, test) = scene(CLAIMS).recipe, scene(CLAIMS).parts
    trees = list(pt.all_trees(recipe, training))
    assert len(trees) == pt.count_trees(recipe, training) == 1746
    assert max(map(pt.depth, trees)) == 7
    right = Counter(114 * pt.accuracy(tree, test) for tree in trees)
    assert right == {103: 108, 104: 564, 105: 624, 106: 303, 107: 141, 108: 6}
