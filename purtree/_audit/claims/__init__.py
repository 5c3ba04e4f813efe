"""Checking printed figures against exact values.

reading arithmetic   typography, sides, parsing, functions, bounded, spans, figures
measuring            options, queries, selection, scenes, formulas, contests, outcomes, quantities
judging              claim, lines, carrying, slips, judging, findings, verdicts
claims files         files, reports
"""

from purtree._audit.claims.claim import Claim
from purtree._audit.claims.files import read_claims
from purtree._audit.claims.quantities import measure
from purtree._audit.claims.reports import assert_claims
from purtree._audit.claims.verdicts import Verdict, check

__all__ = ["Claim", "Verdict", "assert_claims", "check", "measure", "read_claims"]
