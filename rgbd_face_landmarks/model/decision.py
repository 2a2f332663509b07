"""The learned rule that turns all that is known of a head into its confidence."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Array

# What is known of a head. FAR is 0 within 1 m and 1 from 3 m; each *_FAR is the term before it times FAR.
ONE, FAR, READ, JUDGED, COVERAGE = range(5)
DOUBT, DOUBT_FAR, MASS, MASS_FAR, VERIFIED, VERIFIED_FAR, RELIEF, RELIEF_FAR, TERMS = range(5, 14)
# The questions. With light and depth, a face must be both SHOWN and SOLID.
SHOWN, SOLID, IN_THE_DARK, WITHOUT_DEPTH = range(4)
QUESTIONS = 4


class Decision(NamedTuple):
    weights: Array  # (QUESTIONS, TERMS) float64: each question's log-odds are a weighted sum of the terms
    least_judged: (
        float  # the judge's log-odds, plus the log of the vote mass, below which nobody looks further
    )
    least_scanned: float  # the judge's log-odds for the same, where it searches the image itself
    least_mass: float  # of votes, for a head to be examined in the dark


def check_decision(decision: Decision) -> None:
    if (decision.weights.dtype, decision.weights.shape) != (np.float64, (QUESTIONS, TERMS)):
        raise ValueError("the decision's weights have the wrong type or size")
