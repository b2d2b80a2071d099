"""Whether a test uses private names. Its source decides, never its outcome.

A test is private if its body, or a function or fixture of its file that it names, has one of:

- an attribute that starts with one underscore, such as `model._fit_method`, also through `hasattr`;
- a name imported from scikit-learn that starts with one;
- a name imported from a private module of scikit-learn that no public module above it offers;
- the dotted path of something in a private module, as a string to patch.

The helpers in `sklearn.utils` serve every test, and do not count.
"""

import ast
import functools
import importlib
import re
from pathlib import Path

PRIVATE_PATH = re.compile(r"sklearn\.(?!utils)[\w.]*\._")


def uses_private_names(file, test_name):
    functions, private_imports = outline(file)
    seen, waiting = set(), {test_name} & functions.keys()
    while waiting:
        seen.add(name := waiting.pop())
        waiting |= {each.arg for each in functions[name].args.args} & functions.keys() - seen
        for node in (node for line in functions[name].body for node in ast.walk(line)):
            if isinstance(node, ast.Constant) and PRIVATE_PATH.match(str(node.value)):
                return True
            if is_private_lookup(node):
                return True
            if isinstance(node, ast.Attribute) and is_private(node.attr):
                return True
            if isinstance(node, ast.Name) and node.id in private_imports:
                return True
            if isinstance(node, ast.Name) and node.id in functions.keys() - seen:
                waiting.add(node.id)
    return False


@functools.cache
def outline(file):
    """A file's functions by name, and the private names that it imports."""
    tree = ast.parse(Path(file).read_text(encoding="utf-8"))
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    private_imports = {
        alias.asname or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
        if is_private_import(node.module, alias.name)
    }
    return functions, private_imports


def is_private_lookup(node):
    is_lookup = isinstance(node, ast.Call) and ast.unparse(node.func) in ("hasattr", "getattr")
    return is_lookup and is_private(str(getattr(node.args[1], "value", "")))


def is_private_import(module, name):
    if not module.startswith("sklearn") or module.startswith("sklearn.utils"):
        return False
    public_module = importlib.import_module(module.partition("._")[0])
    return is_private(name) or ("._" in module and not hasattr(public_module, name))


def is_private(name):
    return name.startswith("_") and not name.startswith("__")
