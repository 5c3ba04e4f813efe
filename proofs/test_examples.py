"""Every published figure has the verdict on record, and the generated pages are current."""

import pytest

from proofs.publish import HERE, check, claims_paths, pages, read, verdicts

CLAIMS = [
    pytest.param(claim, read(path).table, id=f"{path.parent.name}/{path.stem}-{number}")
    for path in claims_paths()
    for number, claim in enumerate(read(path), 1)
]


@pytest.mark.parametrize(("claim", "table"), CLAIMS)
def test_claim(claim, table):
    verdict = check(claim, table)
    assert verdict.passes, str(verdict)


@pytest.mark.parametrize(
    ("file", "slips"),
    [
        ("golf/umbrella.toml", ["other_branch"] * 2),
        ("fruit/claims.toml", ["lost_sign"] * 4 + ["root_reused", *["own_values"] * 4] * 2),
        ("han-allelectronics/claims.toml", ["transposed_digits"]),
        ("sayad-hours-played/claims.toml", ["transposed_digits", None]),
        ("serengil-chaid/claims.toml", [*["square_roots"] * 3, None]),
        ("vidhya-cricket/claims.toml", ["square_roots"]),
        ("witten-labor-pruning/claims.toml", [None]),
        ("zhou-watermelon-2a-missing/claims.toml", ["other_feature"]),
    ],
)
def test_each_wrong_figure_has_its_diagnosis(file, slips):
    assert [v.slip for v in verdicts(HERE / file) if v.kind == "wrong"] == slips


def test_the_fruit_articles_first_bad_lines_are_named():
    lost = [v for v in verdicts(HERE / "fruit/claims.toml") if v.slip == "lost_sign"]
    assert [verdict.first_bad_line for verdict in lost] == [1, 2, 2, 2]


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.relative_to(HERE).as_posix())
def test_page_is_current(page):
    current = page.read_text(encoding="utf-8") == pages()[page]()
    assert current, "Write it again with: python -m proofs.publish"


def test_no_page_has_outlived_its_claims():
    assert set(HERE.rglob("*.md")) == set(pages())
