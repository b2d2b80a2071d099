"""Scores and losses of predictions. Each module is imported when one of its names is first used."""

from typing import TYPE_CHECKING

from plainfit._runtime.lazy import lazy_names

if TYPE_CHECKING:
    from plainfit.metrics.accuracy import accuracy_score as accuracy_score
    from plainfit.metrics.areas import average_precision_score as average_precision_score
    from plainfit.metrics.areas import roc_auc_score as roc_auc_score
    from plainfit.metrics.classification import f1_score as f1_score
    from plainfit.metrics.classification import precision_score as precision_score
    from plainfit.metrics.classification import recall_score as recall_score
    from plainfit.metrics.classification import specificity_score as specificity_score
    from plainfit.metrics.confusion import classification_report as classification_report
    from plainfit.metrics.confusion import confusion_matrix as confusion_matrix
    from plainfit.metrics.curves import precision_recall_curve as precision_recall_curve
    from plainfit.metrics.curves import roc_curve as roc_curve
    from plainfit.metrics.hinge import hinge_loss as hinge_loss
    from plainfit.metrics.information import mutual_info_score as mutual_info_score
    from plainfit.metrics.pairwise import pairwise_distances as pairwise_distances
    from plainfit.metrics.probability import log_loss as log_loss
    from plainfit.metrics.ranking import dcg_score as dcg_score
    from plainfit.metrics.ranking import ndcg_score as ndcg_score
    from plainfit.metrics.regression import huber_loss as huber_loss
    from plainfit.metrics.regression import mean_absolute_error as mean_absolute_error
    from plainfit.metrics.regression import (
        mean_absolute_percentage_error as mean_absolute_percentage_error,
    )
    from plainfit.metrics.regression import mean_squared_error as mean_squared_error
    from plainfit.metrics.regression import r2_score as r2_score
    from plainfit.metrics.regression import root_mean_squared_error as root_mean_squared_error
    from plainfit.metrics.silhouette import silhouette_samples as silhouette_samples
    from plainfit.metrics.silhouette import silhouette_score as silhouette_score

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "accuracy": ["accuracy_score"],
        "areas": ["average_precision_score", "roc_auc_score"],
        "classification": ["f1_score", "precision_score", "recall_score", "specificity_score"],
        "confusion": ["classification_report", "confusion_matrix"],
        "curves": ["precision_recall_curve", "roc_curve"],
        "hinge": ["hinge_loss"],
        "information": ["mutual_info_score"],
        "pairwise": ["pairwise_distances"],
        "probability": ["log_loss"],
        "ranking": ["dcg_score", "ndcg_score"],
        "regression": [
            "huber_loss",
            "mean_absolute_error",
            "mean_absolute_percentage_error",
            "mean_squared_error",
            "r2_score",
            "root_mean_squared_error",
        ],
        "silhouette": ["silhouette_samples", "silhouette_score"],
    },
)
