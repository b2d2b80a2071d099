"""The container: a safetensors file whose header holds a version, a checksum and the model."""

import hashlib
import json
import os
from functools import cache
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from sklearn.exceptions import NotFittedError

from plainfit import __version__
from plainfit._data.state import require
from plainfit._runtime.cores import count_threads
from plainfit._runtime.threads import parallel_map
from plainfit.store.arrays import Tensors
from plainfit.store.atomic import atomic_write
from plainfit.store.classes import ESTIMATORS, PIPELINES, is_listed
from plainfit.store.values import decode, encode

FORMAT_VERSION = 2

_LENGTH_BYTES = 8
_HEADER_START = b'{"__metadata__":{"plainfit":'
_BLANK_CHECKSUM = "0" * 64
# What Python and NumPy raise when JSON has another shape than the code expects.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to one file, which is replaced whole or not at all.

    Parameters
    ----------
    model : a fitted plainfit estimator, or a scikit-learn Pipeline of them
    path : str or path-like
        By convention it ends in `.plainfit`.

    Raises
    ------
    TypeError
        If the model holds code, such as a function as a parameter or another library's estimator.
    """
    tensors: Tensors = {}
    stored = encode(model, tensors)
    if not _is_fitted(model):
        raise NotFittedError(f"This {type(model).__name__} is not a fitted model. Call fit first.")
    header = {
        "format_version": FORMAT_VERSION,
        "checksum": _BLANK_CHECKSUM,
        "written_by": __version__,
        "model": stored,
    }
    text = json.dumps(header, separators=(",", ":"), allow_nan=False)
    text = text.replace(_BLANK_CHECKSUM, _checksum(text, tensors), 1)
    with atomic_write(path) as draft:
        try:
            safetensors.numpy.save_file(tensors, draft, {"plainfit": text})
        except safetensors.SafetensorError as error:
            raise OSError(f"Could not write {path}: {error}") from None


def load(path: str | os.PathLike[str]) -> Any:
    """Read the model that `save` wrote. No code from the file is run.

    Raises
    ------
    ValueError
        If the file is truncated, altered, in a newer format, or not a model file; it says which.
    """
    text, tensors = _read_container(path)
    try:
        header = json.loads(text)
        version = header["format_version"]
        is_newer = version > FORMAT_VERSION
        checksum = header.get("checksum", "")
        is_intact = checksum == _checksum(text.replace(checksum, _BLANK_CHECKSUM, 1), tensors)
    except _MALFORMED:
        raise _altered(path, "its header cannot be read") from None
    if is_newer:
        raise ValueError(
            f"{path} has format version {version}, which is newer than plainfit {__version__} "
            f"reads (up to {FORMAT_VERSION}). Upgrade plainfit."
            + ("" if is_intact else " If that does not help, the file was altered.")
        )
    if not is_intact:
        raise _altered(path, "its checksum does not match")
    try:
        model = decode(header["model"], tensors)
        require(_is_fitted(model), "it holds no fitted estimator")
    except _MALFORMED as error:
        raise ValueError(
            f"{path} does not hold a valid model: {error}. It was altered, or written by a "
            f"plainfit newer than {__version__}."
        ) from error
    return model


def _is_fitted(model: Any) -> bool:
    if is_listed(model, PIPELINES):
        steps = [step for _, step in model.steps if step not in (None, "passthrough")]
        return bool(steps) and all(map(_is_fitted, steps))
    return is_listed(model, ESTIMATORS) and hasattr(model, "n_features_in_")


def _checksum(text: str, tensors: Tensors) -> str:
    def describe(name: str) -> str:
        tensor = tensors[name]
        digest = hashlib.sha256(tensor.data).hexdigest()
        return f"{name} {_name_of(tensor.dtype)} {list(tensor.shape)} {digest}"

    n_threads = count_threads(work=sum(tensor.nbytes for tensor in tensors.values()))
    lines = parallel_map(describe, sorted(tensors), n_threads)
    return hashlib.sha256("\n".join([text, *lines]).encode()).hexdigest()


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.name  # NumPy works it out afresh each time.


def _read_container(path: str | os.PathLike[str]) -> tuple[str, Tensors]:
    with open(path, "rb") as file:  # Python's errors name the file; those of safetensors do not.
        start = file.read(_LENGTH_BYTES + len(_HEADER_START))
    try:
        with safetensors.safe_open(path, framework="np") as container:
            if text := (container.metadata() or {}).get("plainfit"):
                names = container.keys()
                return text, {name: container.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, *_MALFORMED) as error:
        if _HEADER_START.startswith(start[_LENGTH_BYTES:]) and (not start or b"\0" in start):
            if _is_cut_short(path):
                raise ValueError(f"{path} is truncated. Copy or save it again.") from None
            raise _altered(path, str(error)) from None
    raise ValueError(f"{path} is not a plainfit model file. `plainfit train --out` writes one.")


def _is_cut_short(path: str | os.PathLike[str]) -> bool:
    """Whether the file is shorter than its own header says."""
    with open(path, "rb") as file:
        header_bytes = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        data_bytes = os.fstat(file.fileno()).st_size - _LENGTH_BYTES - header_bytes
        try:
            entries = json.loads(file.read(header_bytes)).values() if data_bytes >= 0 else []
            ends = [entry["data_offsets"][1] for entry in entries if "data_offsets" in entry]
            return bool(data_bytes < max(ends, default=0))
        except _MALFORMED:
            return False


def _altered(path: str | os.PathLike[str], evidence: str) -> ValueError:
    return ValueError(f"{path} was altered or damaged: {evidence}. Copy or save it again.")
