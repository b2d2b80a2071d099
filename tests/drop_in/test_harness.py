"""The harness swaps and counts as it says, and can fail."""

import warnings
from types import SimpleNamespace

import pytest
import sklearn.linear_model
import sklearn.metrics

from tests.drop_in import swap, wording
from tests.drop_in.privacy import uses_private_names
from tests.drop_in.verdict import Tally

SOURCE = """
from sklearn.linear_model._ridge import Ridge, _solve_svd
from sklearn.linear_model._sag import sag_solver
from sklearn.utils._testing import assert_allclose

def helper(model): return model._fit_method
def test_public(): assert_allclose(Ridge().__class__, 0)
def test_attribute(): Ridge()._solver
def test_lookup(): hasattr(Ridge(), "_solver")
def test_underscore(): _solve_svd()
def test_hidden(): sag_solver()
def test_helper(): helper(Ridge())
def test_fixture(helper): pass
def test_patch(monkeypatch): monkeypatch.setattr("sklearn.linear_model._ridge.Ridge", None)
"""


def test_the_source_decides_what_is_private(tmp_path):
    (file := tmp_path / "tests.py").write_text(SOURCE)
    assert not uses_private_names(file, "test_public")
    for name in ("attribute", "lookup", "underscore", "hidden", "helper", "fixture", "patch"):
        assert uses_private_names(file, f"test_{name}"), name


def test_only_the_familys_own_names_are_swapped(monkeypatch):
    monkeypatch.setattr(swap, "watched", lambda ours: ours)
    monkeypatch.setattr(swap, "replacements", swap.replacements.__wrapped__)
    view = swap.swapped(sklearn, ("linear_model",))
    assert view.linear_model._ridge.Ridge.__module__.startswith("plainfit.")
    assert view.linear_model.RidgeClassifier is sklearn.linear_model.RidgeClassifier
    assert view.metrics.r2_score is sklearn.metrics.r2_score


def test_a_patch_through_the_swap_reaches_the_module_and_is_undone():
    original = sklearn.metrics.auc
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(swap.swapped(sklearn.metrics, ()), "auc", None)
        assert sklearn.metrics.auc is None
    assert sklearn.metrics.auc is original


def test_other_words_are_noted_and_another_type_still_fails(monkeypatch):
    monkeypatch.setattr(wording, "mismatches", [])
    raises, warns = wording.in_any_words(pytest.raises), wording.in_any_words(pytest.warns)
    for pattern, n_noted in (("ours", 0), ("theirs", 2)):
        with raises(ValueError, match=pattern):
            raise ValueError("ours")
        with warns(UserWarning, match=pattern):
            warnings.warn("ours", stacklevel=1)
        assert len(wording.mismatches) == n_noted
    with pytest.raises(KeyError), raises(ValueError, match="ours"):
        raise KeyError("ours")
    with pytest.raises(pytest.fail.Exception), raises(ValueError, match="ours"):
        pass


def tally_of(outcomes, *other_files):
    """Each letter is a case: passed, failed, failed in wording, private, or without our names."""
    tally = Tally({"wording": {"tree/tree::toy": 2}}, ["tree/tests/test_tree.py", *other_files])
    for case, letter in enumerate(outcomes):
        report = SimpleNamespace(nodeid=f"tree/tests/test_tree.py::test_toy[{case}]", when="call")
        report.passed, report.failed = letter in ".-", letter in "Fwp"
        report.only_wording = letter == "w"
        report.private, report.calls_ours = letter == "p", letter != "-"
        tally.pytest_runtest_logreport(report)
    return tally


@pytest.mark.parametrize(
    ("outcomes", "holds"),
    [
        ("FF" + 18 * "." + "ppp", True),
        ("FF" + 17 * "." + 50 * "-", False),
        ("Fw" + 9 * ".", True),
        ("FFF" + 99 * ".", False),
        ("", False),
    ],
    ids=[
        "at the bar",
        "under the bar",
        "at the bar in any words",
        "one more than listed",
        "nothing ran",
    ],
)
def test_the_verdict(outcomes, holds):
    assert tally_of(outcomes).holds(is_complete=True) is holds


def test_a_file_that_the_swap_missed_fails_a_whole_run():
    tally = tally_of(20 * ".", "svm/tests/test_svm.py")
    assert (tally.holds(is_complete=True), tally.holds(is_complete=False)) == (False, True)
