"""Properties are seeded and quick. HYPOTHESIS_PROFILE=thorough searches longer, at random."""

import inspect
import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.searches import each_search as each_search

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def too_deep():
    """A depth that would overflow the stack, which is cut short so that such a tree is cheap."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 250)
    yield 299
    sys.setrecursionlimit(limit)
