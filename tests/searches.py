"""Small tables go to the plain search. These send a table of any size to the search named."""

from unittest.mock import patch

import pytest


def searching(name):
    limit = {"fast": -1, "plain": 10**9}[name]
    return patch.multiple("purtree._search", PLAIN_CELLS=limit, PLAIN_VALUES=min(limit, 12))


@pytest.fixture(scope="module", params=["plain", "fast"])
def each_search(request):
    with searching(request.param):
        yield
