"""Signs that an A/B test cannot be taken at its word."""

import numpy as np
from scipy.special import chdtrc

from plainfit.tables.raw import RawTable, counted, listed, quoted
from plainfit.workflow.abtest.arms import Experiment, Sample
from plainfit.workflow.wording import p_phrase, percent

MISMATCH_LEVEL = 0.001  # Strict, since the check runs on every test and condemns it.
_FEW_EVENTS = 5
_ENOUGH_FOR_AN_OUTLIER = 30


def sample_ratio_p(samples: list[Sample], shares: list[float]) -> float:
    """Pearson's χ² test of the arms' sizes against the plan."""
    sizes = np.array([sample.assigned for sample in samples])
    expected = sizes.sum() * np.array(shares)
    return float(chdtrc(len(sizes) - 1, ((sizes - expected) ** 2 / expected).sum()))


def check_sample_ratio(
    table: RawTable, samples: list[Sample], shares: list[float], was_given: bool
) -> float:
    if (p := sample_ratio_p(samples, shares)) < MISMATCH_LEVEL:
        total = sum(sample.assigned for sample in samples)
        gaps = {
            each.name: each.assigned / total - s for each, s in zip(samples, shares, strict=True)
        }
        place = int(np.abs(list(gaps.values())).round(12).argmax())
        found = (
            f"Sample ratio mismatch: {quoted(samples[place].name)} has "
            f"{percent(samples[place].assigned / total)} of the users, where "
            f"{percent(shares[place])} was expected ({p_phrase(p)})."
        )
        cure = " If the arms were meant to differ in size, pass --split." * (not was_given)
        cause = "Users may have been lost or misassigned, which biases the result."
        table.note("sample_ratio", f"{found} {cause}{cure}")
    return p


def check_outcomes(table: RawTable, experiment: Experiment, are_counts: bool) -> None:
    samples, name = experiment.samples, experiment.outcome
    if lost := [
        f"{s.assigned - s.users:,} in {quoted(s.name)}" for s in samples if s.assigned > s.users
    ]:
        n_lost = sum(sample.assigned - sample.users for sample in samples)
        message = (
            f"Left out {counted(n_lost, 'user')} with no {quoted(name)}: {', '.join(lost[:5])}. If "
            "an empty cell means 0, fill it in: the result would differ."
        )
        table.note("missing_outcome", message, name)
    if are_counts and (rare := [each.name for each in samples if _has_few_events(each)]):
        message = f"With under {_FEW_EVENTS} successes or failures in {listed(rare)}, p is rough."
        table.note("few_events", message, name)
    if not are_counts and (skewed := [each.name for each in samples if _has_outlier(each)]):
        message = (
            f"One user makes up most of the variance of {quoted(name)} in {listed(skewed)}. Check "
            "that value: the result leans on it."
        )
        table.note("outlier", message, name)


def _has_few_events(sample: Sample) -> bool:
    successes = int(np.sum(sample.outcomes))
    return min(successes, sample.users - successes) < _FEW_EVENTS


def _has_outlier(sample: Sample) -> bool:
    squares = (sample.outcomes - np.mean(sample.outcomes)) ** 2
    return sample.users >= _ENOUGH_FOR_AN_OUTLIER and bool(2 * np.max(squares) > np.sum(squares))
