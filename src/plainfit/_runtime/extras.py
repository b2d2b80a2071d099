"""Libraries that only some features need."""

from importlib.util import find_spec

_MODULES_OF_EXTRA = {"dask": ("dask", "distributed"), "onnx": ("onnx",)}


class MissingExtraError(ImportError):
    """The message gives the command that installs it."""


def require_extra(extra: str, feature: str) -> None:
    if not all(map(find_spec, _MODULES_OF_EXTRA[extra])):
        raise MissingExtraError(
            f"{feature} needs plainfit's {extra} extra. In a clone of plainfit, run: "
            f'pip install ".[{extra}]"'
        )
