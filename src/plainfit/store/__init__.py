"""The model file. Its format is described in docs/model-file.md."""

from plainfit.store.model_file import load, save

__all__ = ["load", "save"]
