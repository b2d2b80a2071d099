"""The names that `train` takes. `plainfit --help` imports this, so it imports nothing heavy."""

from typing import NamedTuple

CLASSIFICATION, REGRESSION = TASKS = ("classification", "regression")
MODELS = ("forest", "tree", "linear", "knn", "svm", "bayes")
BASELINE, BLEND = "baseline", "blend"


class Metric(NamedTuple):
    """A score. Its `kind` is "share" (0 to 1), "loss" (0 is best) or "r2" (1 is best)."""

    label: str
    kind: str
    task: str = CLASSIFICATION
    needs_two_classes: bool = False

    @property
    def sign(self) -> int:
        """The factor that makes lower better."""
        return 1 if self.kind == "loss" else -1


METRICS = {
    "accuracy": Metric("accuracy", "share"),
    "balanced_accuracy": Metric("balanced accuracy", "share"),
    "log_loss": Metric("log loss", "loss"),
    "brier": Metric("Brier score", "loss"),
    "roc_auc": Metric("ROC AUC", "share", needs_two_classes=True),
    "average_precision": Metric("average precision", "share", needs_two_classes=True),
    "precision": Metric("precision", "share", needs_two_classes=True),
    "recall": Metric("recall", "share", needs_two_classes=True),
    "f1": Metric("F1", "share"),
    "cost": Metric("cost a row", "loss", needs_two_classes=True),
    "r2": Metric("R²", "r2", REGRESSION),
    "rmse": Metric("RMSE", "loss", REGRESSION),
    "mae": Metric("MAE", "loss", REGRESSION),
    "mape": Metric("MAPE", "loss", REGRESSION),
}
# Precision or recall alone is best for a model that hardly ever, or always, says yes.
CRITERIA = tuple(name for name in METRICS if name not in ("precision", "recall", "cost"))
DEFAULT_METRIC = {CLASSIFICATION: "log_loss", REGRESSION: "rmse"}
