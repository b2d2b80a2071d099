"""Turning raw columns into what a model takes."""

from plainfit.preprocessing.table_encoder import TableEncoder

__all__ = ["TableEncoder"]
