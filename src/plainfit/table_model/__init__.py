"""What `train` returns: column readings, members with their calibrations, and a threshold."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.table_model.classifier import TableClassifier as TableClassifier
    from plainfit.table_model.kernel_ridge import KernelRidgeClassifier as KernelRidgeClassifier
    from plainfit.table_model.kernel_ridge import KernelRidgeRegressor as KernelRidgeRegressor
    from plainfit.table_model.member import TableMember as TableMember
    from plainfit.table_model.model import TableModel as TableModel
    from plainfit.table_model.regressor import TableRegressor as TableRegressor

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "classifier": ["TableClassifier"],
        "kernel_ridge": ["KernelRidgeClassifier", "KernelRidgeRegressor"],
        "member": ["TableMember"],
        "model": ["TableModel"],
        "regressor": ["TableRegressor"],
    },
)
