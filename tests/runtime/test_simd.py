"""The vector operations against NumPy, and the kernels built on them at other vector widths."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal

from plainfit._runtime.kernels import kernel
from plainfit._runtime.numba_private import cpu_features
from plainfit._runtime.simd.across import lane_max, lane_min, lane_sum, mask_bits, running_sum
from plainfit._runtime.simd.lanewise import fma, maximum, minimum, sqrt, where
from plainfit._runtime.simd.logarithm import log
from plainfit._runtime.simd.partial import compress, load_first, store_first
from plainfit._runtime.simd.products import (
    absolute,
    add_pair_products,
    count_bits,
    lane_count,
    power,
    wide_zeros,
)
from plainfit._runtime.simd.vector import (
    REGISTER_BYTES,
    aligned_zeros,
    lane,
    load,
    splat,
    store,
    to_float64,
)

LANES = 16


@kernel
def any_numbers(inputs, out, wide):
    a, b = load(inputs, 0, LANES), load(inputs, LANES, LANES)
    results = (
        a + b * 2,
        3 - a,
        minimum(a, b),
        maximum(a, 1),
        where((a < b) | (a == 2), a, 7),
        running_sum(a),
        splat(inputs[0, 3], LANES),
    )
    for row, result in enumerate(results):
        store(out, row * LANES, result)
    store(wide, 0, to_float64(a))
    bits = mask_bits((a >= b) & (a > 0))
    return (
        lane_sum(a),
        lane_min(a),
        lane_max(a),
        lane(b, 5),
        bits,
        count_bits(bits),
        lane_count(wide_zeros(out)),
    )


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.float32, np.float64])
def test_operations_on_any_numbers_match_numpy(dtype):
    a, b = inputs = np.random.default_rng(0).integers(-9, 9, (2, LANES)).astype(dtype)
    out, wide = np.zeros((7, LANES), dtype), np.zeros(LANES)
    scalars = any_numbers(inputs, out, wide)
    chosen = np.where((a < b) | (a == 2), a, 7)
    expected = [
        a + b * 2,
        3 - a,
        np.minimum(a, b),
        np.maximum(a, 1),
        chosen,
        a.cumsum(),
        [a[3]] * LANES,
    ]
    assert_array_equal(out, expected)
    assert_array_equal(wide, a)
    mask = (a >= b) & (a > 0)
    bits, width = mask @ (1 << np.arange(LANES)), 2 * REGISTER_BYTES // a.itemsize
    assert scalars == (a.sum(), a.min(), a.max(), b[5], bits, mask.sum(), width)


@kernel
def floats_only(inputs, out):
    a, b = load(inputs, 0, LANES), load(inputs, LANES, LANES)
    for row, result in enumerate((a / b, fma(a, b, 1), sqrt(a), absolute(a - b), power(a, 1.5))):
        store(out, row * LANES, result)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_operations_on_floats_match_numpy(dtype):
    a, b = inputs = np.random.default_rng(0).uniform(2, 9, (2, LANES)).astype(dtype)
    floats_only(inputs, out := np.zeros((5, LANES), dtype))
    expected = [a / b, a * b + 1, np.sqrt(a), abs(a - b), a**1.5]
    assert_allclose(out, expected, rtol=4 * np.finfo(dtype).eps)


@kernel
def logarithms(inputs, out):
    for first in range(0, len(inputs), LANES):
        store(out, first, log(load(inputs, first, LANES)))


@pytest.mark.parametrize("ends", [(1e-307, 1e308), (0.3, 3), (1, 1 + 1e-9)], ids=str)
def test_logarithm_matches_numpy(ends):
    inputs = np.geomspace(*ends, 500 * LANES)
    logarithms(inputs, out := np.empty_like(inputs))
    assert_allclose(out, np.log(inputs), rtol=4 * np.finfo(float).eps)


@kernel
def pair_products(a, b, total):
    store(total, 0, add_pair_products(load(a, 0, LANES), b[0], load(total, 0, LANES)))


def test_pair_products_are_signed_and_exact():
    a = np.random.default_rng(0).integers(-32767, 32768, (LANES, 2), dtype=np.int16)
    b, total = np.array([-32767, 12345], np.int16), np.arange(LANES, dtype=np.int32)
    expected = total + a.astype(np.int64) @ b
    pair_products(a.view(np.int32), b.view(np.int32), total)
    assert_array_equal(total, expected)


def test_strided_arrays_are_refused_rather_than_misread():
    with pytest.raises(TypingError):
        floats_only(np.ones((2, 2 * LANES))[:, ::2], np.zeros((6, LANES)))


def test_aligned_zeros_start_on_a_cache_line():
    for size in range(1, 9):
        zeros = aligned_zeros((size, 3), np.int16)
        assert (zeros.ctypes.data % 64, zeros.shape, zeros.any()) == (0, (size, 3), False)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="The targets are x86.")
@pytest.mark.parametrize(
    ("cpu", "features", "register_bytes"),
    [("haswell", "+avx,+avx2,+fma", 32), ("x86-64", "+sse2", 16)],  # The second is NEON's width.
)
def test_the_distance_engine_is_exact_at_narrower_widths(cpu, features, register_bytes):
    if not set(features.split(",")) <= set(cpu_features()):
        pytest.skip("This processor cannot run that code.")
    result = subprocess.run(
        [sys.executable, "-m", "tests.distance.every_kernel"],
        env=os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.stdout.strip() == str(register_bytes), result.stderr


@kernel
def keep_positive(inputs, count, out):
    cells = load_first(inputs, 0, count, LANES)
    store_first(out, 1, count_bits(mask_bits(cells > 0)), compress(cells > 0, cells >> 1))


@pytest.mark.parametrize("count", [0, 5, LANES, 99])
def test_chosen_lanes_are_stored_together_and_nothing_beyond_them(count):
    inputs = np.random.default_rng(0).integers(-9, 9, LANES, np.int32)
    keep_positive(inputs, count, out := np.full(LANES + 1, -1, np.int32))
    kept = inputs[:count][inputs[:count] > 0] >> 1
    assert_array_equal(out, [-1, *kept, *[-1] * (LANES - len(kept))])


FOREST = """
import numpy as np
from plainfit.ensemble import RandomForestClassifier
X = np.random.default_rng(0).integers(30, size=(3000, 4))
forest = RandomForestClassifier(3, categorical_features=[0], random_state=0)
print(forest.fit(X, (X[:, 0] * X[:, 1]) % 7 > 2).apply(X).sum(axis=0))
"""


@pytest.mark.skipif("+avx512f" not in cpu_features(), reason="It needs two widths.")
def test_a_forest_is_the_same_at_a_narrower_width():
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    leaves = [
        subprocess.check_output([sys.executable, "-c", FOREST], env=os.environ | each)
        for each in ({}, narrow)
    ]
    assert leaves[0] == leaves[1]
