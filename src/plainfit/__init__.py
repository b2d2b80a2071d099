"""Classical machine learning for tables, behind scikit-learn's interface."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.store import load as load
    from plainfit.store import save as save
    from plainfit.tables import read_table as read_table
    from plainfit.workflow.evaluate import evaluate as evaluate
    from plainfit.workflow.train import train as train

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "store": ["load", "save"],
        "tables": ["read_table"],
        "workflow.evaluate": ["evaluate"],
        "workflow.train": ["train"],
    },
)
