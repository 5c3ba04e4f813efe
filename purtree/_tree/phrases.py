"""Questions and answers in words, the same in every derivation, picture and message.

These are plain text. Whoever puts one in a format escapes it for that format.
"""

import unicodedata
from collections.abc import Sequence

from purtree._exact.rationals import exact_text
from purtree._table.exact_array import Label
from purtree._tree.decision import Candidate
from purtree._tree.questions import AtMost, IsMissing, OneOf

_HIDDEN = {"Cc", "Cs", "Zl", "Zp"}
_REORDERING = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


def visible(text: str) -> str:
    r"""`text` with line breaks and control characters spelled out, as in \n and \x1b."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in _HIDDEN or c in _REORDERING else c
        for c in text
    )


def _set_text(values: Sequence[Label]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def answer_texts(split: Candidate) -> list[str]:
    """What each branch says of the feature: "≤ 2.5", "= sunny", "in {a, b} or missing"."""
    question = split.question
    if isinstance(question, IsMissing):
        return ["is missing", "is known"]
    if isinstance(question, AtMost):
        answers = [f"{sign} {exact_text(question.cut)}" for sign in "≤>"]
    elif isinstance(question, OneOf):
        sides = question.values, question.others
        answers = [f"= {side[0]}" if len(side) == 1 else f"in {_set_text(side)}" for side in sides]
    else:
        answers = [f"= {value}" for value in question.values]
    if isinstance(split.missing, int) and split.missing < len(answers):
        answers[split.missing] += " or missing"
    return answers + ["is missing"] * (len(split.tallies) - len(answers))


def condition_texts(split: Candidate) -> list[str]:
    """The answers with the feature's name before them: "outlook = sunny"."""
    return [f"{split.question.feature} {answer}" for answer in answer_texts(split)]
