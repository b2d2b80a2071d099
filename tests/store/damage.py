"""Model files with a right checksum and wrong contents: python tests/store/damage.py FIRST COUNT

Each sample file is changed in one place, sealed again and loaded. It must be refused with a
ValueError, or else answer or refuse each call. This is a program of its own, as the failure that
it looks for is a crash. It prints each case before trying it, so the last line names a culprit.
"""

import contextlib
import copy
import json
import random
import runpy
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import safetensors.numpy

import plainfit
from plainfit.store import arrays, model_file

maker = runpy.run_path(str(Path(__file__).with_name("make_samples.py")))
ODD_VALUES = [None, True, -1, 0, 1, 2, 7, 10**6, 2**31 - 1, 10**12, 2**70, -0.5, 1e308, "", "x", []]
ODD_VALUES += [{"float": "nan"}, {"float": "inf"}, {"dict": []}, [[1]], {"tuple": [0, 0]}]
ODD_CELLS = [-(2**31), -2, -1, 0, 1, 255, 10**6, 2**31 - 1, 2**62, np.nan, np.inf, 1e308]


def places(node):
    """Each value in the JSON as its container and key; of a long list, only a few."""
    keys = list(node) if isinstance(node, dict) else sorted({0, len(node) // 2, len(node) - 1})
    for key in keys if node else []:
        yield node, key
        if isinstance(node[key], dict | list) and key not in ("array", "scalar", "training"):
            yield from places(node[key])


def damaged_array(array, chance):
    changes = [
        lambda: array[:-1],
        lambda: array[:0],
        lambda: array[::-1],
        lambda: np.empty((0, 10**11), array.dtype),
        lambda: np.empty((10**11, 0), array.dtype),
        lambda: array[..., :-1],
        lambda: array[None],
        lambda: np.concatenate([array, array]),
        lambda: np.zeros_like(array),
        lambda: array.astype(chance.choice(["f4", "f8", "i1", "i8", "u8", "b1", "U3"])),
        lambda: array * chance.choice([-1, 2, 1000]),
    ]
    with contextlib.suppress(IndexError, ValueError, TypeError, OverflowError):
        if chance.random() < 0.5:
            return chance.choice(changes)()
        odd = chance.choice([*ODD_CELLS, array.max() + 1, array.max() + 1, array.min() - 1])
        array.flat[chance.choice([0, -1, chance.randrange(array.size)])] = odd
    return array


def damage(model, tensors, chance):
    """Change one value, and say which."""
    spots = list(places(model))
    of_arrays = [(node, key) for node, key in spots if key in ("array", "scalar")]
    node, key = chance.choice(of_arrays if of_arrays and chance.random() < 0.5 else spots)
    if key in ("array", "scalar"):
        array = damaged_array(arrays.unpack(node[key], tensors), chance)
        fresh = {f"new {k}": None for k in range(10**3)}  # So that the new names are unused.
        node[key] = arrays.pack(np.asarray(array), fresh)
        tensors |= {name: tensor for name, tensor in fresh.items() if tensor is not None}
        holder = next(name for each, name in spots if each[name] is node)
        return f"{holder} = {array.dtype}{array.shape}"
    if chance.random() < 0.1:
        del node[key]
        return f"no {key}"
    node[key] = copy.deepcopy(chance.choice(ODD_VALUES))
    return f"{key} = {node[key]}"


def write_damaged(sample, seed, path):
    text, tensors = model_file._read_container(sample)
    header = json.loads(text) | {"checksum": "0" * 64}
    change = damage(header["model"], tensors, random.Random(f"{sample.stem} {seed}"))
    header["checksum"] = model_file._checksum(json.dumps(header), tensors)
    safetensors.numpy.save_file(tensors, path, {"plainfit": json.dumps(header)})
    return change


def outcome(path):
    try:
        model = plainfit.load(path)
    except ValueError:
        return "refused"
    try:
        maker["answers"](model)
    except (ValueError, TypeError):  # As for any wrong parameter, or input of another shape.
        return "refused a call"
    return "answered"


def main(seeds, pattern="*"):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "damaged.plainfit")
        for sample in sorted(maker["SAMPLES"].glob(f"v*/{pattern}.plainfit")):
            for seed in seeds:
                change = write_damaged(sample, seed, path)
                print(sample.parent.name, sample.stem, seed, change, end=": ", flush=True)
                try:
                    print(outcome(path))
                except Exception as error:
                    print("FAILED with", ascii(error)[:200])


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    main(range(first, first + count), *sys.argv[3:])
