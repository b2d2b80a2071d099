"""How much each column tells about a target."""

from plainfit.feature_selection.mutual_info import mutual_info_classif, mutual_info_regression

__all__ = ["mutual_info_classif", "mutual_info_regression"]
