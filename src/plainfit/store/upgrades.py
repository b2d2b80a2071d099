"""Estimators as earlier releases stored them, in the form that they have now."""

from typing import Any

from plainfit._data.state import State
from plainfit.store.classes import ESTIMATORS, find_class


def upgraded(
    name: str, parameters: dict[str, Any], state: State | None
) -> tuple[dict[str, Any], State | None]:
    if name in ("TableClassifier", "TableRegressor") and "estimator" in parameters:
        return _as_one_member(parameters, state)
    return parameters, state


def _as_one_member(
    parameters: dict[str, Any], state: State | None
) -> tuple[dict[str, Any], State | None]:
    """A table model once held a single encoder and estimator, and smoothed its probabilities."""

    def new_member() -> Any:
        calibration = parameters.get("smoothing", 0.0), 1.0, 0.0
        parts = parameters["encoder"], parameters["estimator"]
        return find_class("TableMember", ESTIMATORS)(*parts, calibration=calibration)

    if state is not None:
        fitted, encoder = new_member(), state["encoder"]
        fitted.n_features_in_ = encoder.n_features_in_
        fitted.feature_names_in_ = encoder.feature_names_in_
        fitted._import_state(state | {"base": None})
        classes = getattr(state["estimator"], "classes_", None)
        state = state | {"members": [fitted], "classes": classes, "target_reading": None}
        state |= {"baseline": 0.0, "errors": None}  # The baseline has no share.
    return {"members": [new_member()], "shares": [1.0]}, state
