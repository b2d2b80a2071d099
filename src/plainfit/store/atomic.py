"""Writing a file whole or not at all."""

import errno
import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Return where a file written to `path` will lie, or raise an OSError if none can."""
    target = Path(os.path.realpath(path))
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "Not a regular file, so it cannot be replaced", str(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(Path(path).parent))
    if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        raise PermissionError(errno.EACCES, "No permission to write", str(path))
    return target


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft's path, which takes the place of `path` if the block ends without an error."""
    target = check_destination(path)
    draft = target.with_name(f".plainfit-{uuid.uuid4().hex}.draft")
    try:
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        draft.touch(0o666 if mode is None else 0o600, exist_ok=False)
        mode = stat.S_IMODE(draft.stat().st_mode) if mode is None else mode
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
        draft.chmod(mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
