"""Properties are seeded and quick. HYPOTHESIS_PROFILE=thorough searches longer, at random."""

import os

from hypothesis import HealthCheck, settings

from tests.searches import each_search as each_search

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_COMMON)
settings.register_profile("thorough", max_examples=2000, derandomize=False, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
