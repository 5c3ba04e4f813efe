"""The fixed parts of an exported module. They read a cell as `descent.interpret` does."""

HEADER = '''\
"""A decision tree, exported by purtree. It needs only the standard library.

predict(row) takes a mapping from column names to values, with None for a missing value.
Numbers are compared exactly: a float counts as the shortest decimal that it prints.
"""

import re
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
'''

EXACT = '''\
def _exact(value):
    """The number that the value is or spells, or None."""
    if isinstance(value, Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    text = str(value).strip()
    spelled = re.fullmatch(r"[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?", text)
    return Decimal(text) if spelled else None
'''

NUMBER = '''\
def _number(row, name):
    """The row's number, or None if it is missing."""
    value = row[name]
    number = _exact(value)
    if number is not None or value is None or value != value:
        return number
    if re.fullmatch(r"|[?]|n(a|/a|an|ull)", str(value).strip().lower()):
        return None
    raise ValueError(f"Column {name!r}: {value!r} is not a finite number.")
'''

CATEGORY = '''\
def _meaning(value):
    number = _exact(value)
    return str(value).lower() if number is None else number


def _category(row, name):
    """The row's category, or None if it is missing. 3 finds "3", and "true" finds True."""
    value, known = row[name], _CATEGORIES[name]
    if value is None or value != value:
        return None
    if value in known:
        return known[known.index(value)]
    is_text = isinstance(value, str)
    alike = [c for c in known if not (is_text and isinstance(c, str))]
    alike = [c for c in alike if _meaning(c) == _meaning(value)]
    if len(alike) > 1:
        alike = [c for c in alike if str(c) == str(value)]
    if alike:
        return alike[0]
    return None if is_text and value.strip() in ("", "?") else value
'''

LANDINGS = '''\
def _landings(row):
    """The nodes where the row ends, each with its share of the row."""
    found, pending = [], [(1, 1)]
    while pending:
        node, share = pending.pop()
        ways = {}
        if node in _QUESTIONS:
            read, name, child_for, if_missing = _QUESTIONS[node]
            value = read(row, name)
            if value is None:
                ways = if_missing
            elif child_for(value) is not None:
                ways = {child_for(value): 1}
        if not ways:
            found.append((node, share))
        pending += [(child, share * part) for child, part in ways.items()]
    return found
'''

BLEND_CLASSES = '''\
def predict(row):
    """A row with a missing value follows every branch there, and the class shares are blended."""
    landings = _landings(row)
    if len(landings) == 1:
        return _PREDICTIONS[landings[0][0]]
    support = [
        sum(share * Fraction(_COUNTS[node][i], sum(_COUNTS[node])) for node, share in landings)
        for i in range(len(_LABELS))
    ]
    return _LABELS[support.index(max(support))]
'''

BLEND_MEANS = '''\
def predict(row):
    """A row with a missing value follows every branch there, and the means are blended."""
    return sum(share * _PREDICTIONS[node] for node, share in _landings(row))
'''
