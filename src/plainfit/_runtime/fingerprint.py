"""A digest of all the source that a module's kernels can reach."""

import hashlib
import re
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

# A kernel sees only its module's globals, so imports inside functions do not count.
_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_NAME = re.compile(r"[\w.]+")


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
            pending.extend(each for each in _imported_siblings(name) if each in sys.modules)
    return _digest(repr([(name, _digest(_source(name))) for name in sorted(reached)]))


def has_source(module: str) -> bool:
    """Whether the module is a file that can be digested, unlike a notebook or a frozen program."""
    return bool(_source(module))


@cache
def _source(module: str) -> str:
    try:
        return Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    except (KeyError, AttributeError, OSError, UnicodeDecodeError):
        return ""


@cache
def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _imported_siblings(module: str) -> list[str]:
    """The names that a module takes from its own package or ours. Some are modules."""
    packages, found = {module.partition(".")[0], "plainfit"}, []
    for origin, names in _IMPORT.findall(_source(module)):
        origin = origin and resolve_name(origin, sys.modules[module].__package__)
        found += [origin, *(f"{origin}.{name}".lstrip(".") for name in _NAME.findall(names))]
    return [name for name in found if name.partition(".")[0] in packages]
