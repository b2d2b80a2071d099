"""Compiled kernels on disk: one file for each kernel, argument types and machine."""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_SEAL_BYTES = 32


def cache_folders() -> list[Path]:
    """Where to look and to write, best first.

    A shared temporary folder is never among them, because these files are executable code.
    """
    if chosen := os.environ.get("PLAINFIT_CACHE_DIR"):
        return [Path(chosen)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folders = [_PACKAGE / "__pycache__", Path(home, "plainfit")]
    return [folder for folder in folders if folder.is_absolute()]


def filled_folders() -> list[Path]:
    """Those of the folders that hold any kernel."""
    return [folder for folder in cache_folders() if any(folder.glob("*.kernel"))]


def read_entry(kernel: str, variant: str, sources: str) -> bytes | None:
    """Return the stored code, unless it is absent, damaged or compiled from other sources."""
    for path in _paths(kernel, variant):
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            seal, code = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
            if seal == _seal(sources, code):
                return code
    return None


def write_entry(kernel: str, variant: str, sources: str, code: bytes) -> None:
    """Store the code over any older entry. With nowhere to write, it stays in memory only."""
    for path in _paths(kernel, variant):
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_seal(sources, code) + code)
            draft.replace(path)  # Atomic, so that processes can fill one cache together.
            return
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()


def _paths(kernel: str, variant: str) -> list[Path]:
    digest = hashlib.sha256(f"{_PACKAGE}{variant}".encode()).hexdigest()[:20]
    return [folder / f"{kernel}-{digest}.kernel" for folder in cache_folders()]


def _seal(sources: str, code: bytes) -> bytes:
    return hashlib.sha256(sources.encode() + code).digest()
