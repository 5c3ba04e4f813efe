"""Checking printed figures against exact values.

what is typed    typography, sides, parsing, functions, bounded, spans, figures
what is asked    options, queries, selection, scenes, claim
its true value   answers, formulas, contests, outcomes, quantities
the verdict      lines, carrying, slips, judging, findings, verdicts
claims files     files, reports
"""

from purtree._audit.claims.claim import Claim
from purtree._audit.claims.files import read_claims
from purtree._audit.claims.quantities import measure
from purtree._audit.claims.reports import assert_claims
from purtree._audit.claims.verdicts import Verdict, check

__all__ = ["Claim", "Verdict", "assert_claims", "check", "measure", "read_claims"]
