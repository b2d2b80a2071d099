"""A digest of all the source that a module's kernels can reach."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

# A kernel sees only its module's globals, so imports inside functions do not count.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def fingerprint(module: str) -> str:
    """Digest `module` and whatever it imports from its own package, directly or not.

    Call this while the module is being imported: the files may change later, and code already in
    memory must not be filed under their new contents.
    """
    reached, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending.extend(_imported_siblings(name))
    sources = [(name, _source(name)) for name in sorted(reached)]
    return hashlib.sha256(repr(sources).encode()).hexdigest()


def has_source(module: str) -> bool:
    """Whether the module is a file that can be digested, unlike a notebook or a frozen program."""
    return bool(_source(module))


@cache
def _source(module: str) -> str:
    try:
        return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    except (KeyError, AttributeError, OSError, UnicodeDecodeError):
        return ""


def _imported_siblings(module: str) -> Iterator[str]:
    packages = {module.partition(".")[0], "plainfit"}
    for origin, names in _IMPORT.findall(_source(module)):
        origin = origin and resolve_name(origin, sys.modules[module].__package__)
        imported = [f"{origin}.{name}".lstrip(".") for name in re.findall(r"[\w.]+", names)]
        for name in (origin, *imported):
            if name in sys.modules and name.partition(".")[0] in packages:
                yield name
