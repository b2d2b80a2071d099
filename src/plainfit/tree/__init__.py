"""Decision trees for classification and regression."""

from plainfit.tree._estimators import DecisionTreeClassifier, DecisionTreeRegressor
from plainfit.tree._graphviz import export_graphviz
from plainfit.tree._plot import plot_tree
from plainfit.tree._text import export_text

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "export_graphviz",
    "export_text",
    "plot_tree",
]
