"""Telling Dask's collections from data that is in memory, without importing Dask."""

from typing import Any


def is_dask(values: Any) -> bool:
    return type(values).__module__.startswith("dask.")


def refuse_dask(values: Any, name: str, user: str = "this function") -> None:
    """NumPy would gather the whole collection into this process, without a word."""
    if is_dask(values):
        raise TypeError(
            f"{name} is a Dask collection, but here {user} works only on data in memory. "
            f"If it fits there, pass {name}.compute(); otherwise pass a sample of it."
        )
