"""Classical machine learning for tables, behind scikit-learn's interface."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.report import write_report as write_report
    from plainfit.store import load as load
    from plainfit.store import save as save
    from plainfit.store.onnx import to_onnx as to_onnx
    from plainfit.tables import read_table as read_table
    from plainfit.workflow.abtest.plan import plan_abtest as plan_abtest
    from plainfit.workflow.abtest.read import read_abtest as read_abtest
    from plainfit.workflow.clusters.find import find_clusters as find_clusters
    from plainfit.workflow.describe import describe as describe
    from plainfit.workflow.drift.measure import measure_drift as measure_drift
    from plainfit.workflow.evaluate import evaluate as evaluate
    from plainfit.workflow.train import train as train

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "report": ["write_report"],
        "store": ["load", "save"],
        "store.onnx": ["to_onnx"],
        "tables": ["read_table"],
        "workflow.abtest.plan": ["plan_abtest"],
        "workflow.abtest.read": ["read_abtest"],
        "workflow.clusters.find": ["find_clusters"],
        "workflow.describe": ["describe"],
        "workflow.drift.measure": ["measure_drift"],
        "workflow.evaluate": ["evaluate"],
        "workflow.train": ["train"],
    },
)
