"""Numbers that carry their rule of thumb."""

from typing import Self

from plainfit._data.parameters import check_number


class Diagnosis(float):
    """A number, with the `verdict` that the rule of thumb gives it."""

    verdict: str

    def __new__(cls, value: float, verdict: str = "") -> Self:
        diagnosis = super().__new__(cls, value)
        diagnosis.verdict = verdict
        return diagnosis

    def __repr__(self) -> str:
        return f"{float(self):.4g} ({self.verdict})"

    def __str__(self) -> str:
        return str(float(self))  # So that a file that it is written to holds a number.


def silhouette_verdict(score: float) -> Diagnosis:
    """Judge a `metrics.silhouette_score`.

    The structure is "none" below 0.25, "weak" below 0.5, "reasonable" up to 0.7, then "strong".

    Examples
    --------
    >>> silhouette_verdict(0.62)
    0.62 (reasonable)
    """
    score = check_number("score", score, at_least=-1, at_most=1)
    bands_passed = (score >= 0.25) + (score >= 0.5) + (score > 0.7)
    return Diagnosis(score, ("none", "weak", "reasonable", "strong")[bands_passed])
