"""Neighbours from a sparse matrix of distances, in which a cell that is absent is out of reach."""

from typing import Any

import numpy as np

from plainfit._distance.found import Wanted
from plainfit._distance.terms import Array


def check_graph_format(X: Any) -> None:
    if getattr(X, "format", None) in ("bsr", "dia", "dok"):
        raise TypeError(
            f"In the {X.format} format, a distance of 0 cannot be told from one that is "
            "not stored. Pass CSR."
        )


def graph_neighbours(
    graph: Any, wanted: Wanted, radii: Array, own_rows: Array
) -> tuple[Array, ...]:
    """The fields of `Neighbours`, for every row of a CSR graph."""
    queries = np.arange(graph.shape[0])
    owners = np.repeat(queries, np.diff(graph.indptr))
    order = np.lexsort((graph.indices, graph.data, owners))
    order = order[graph.indices[order] != own_rows[owners]]
    owners, rows = owners[order], graph.indices[order].astype(np.intp)
    distances = graph.data[order].astype(np.float64)

    counts = np.bincount(owners, minlength=len(queries))
    if counts.min() < wanted.k:
        raise ValueError(
            f"{wanted.k} neighbors are wanted, but row {counts.argmin()} of the sparse distances "
            f"stores only {counts.min()}. Build the graph with more neighbours."
        )
    places = (np.cumsum(counts) - counts)[:, None] + np.arange(wanted.k)
    nearest = distances[places]
    is_other = wanted.others & (distances <= (nearest[:, -1] if wanted.k else radii)[owners])
    is_other[places] = False
    return queries, nearest, rows[places], owners[is_other], rows[is_other], distances[is_other]
