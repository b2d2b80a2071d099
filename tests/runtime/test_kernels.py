import gc
import importlib
import pkgutil
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
import scipy.stats
from numba.core.errors import TypingError

import plainfit
from plainfit._runtime.kernels import compiled_methods, kernel
from plainfit._runtime.random import random_below, random_bits, random_stream


@compiled_methods
class Line(NamedTuple):
    gradient: float

    def height(self, x):
        return self.gradient * x


@compiled_methods
class Parabola(NamedTuple):
    gradient: float

    def height(self, x):
        return self.gradient * x * x


@compiled_methods
class Plane(NamedTuple):
    gradient: float

    def height(self, x, y):
        return self.gradient * (x + y)


class Tower(NamedTuple):
    height: float


@kernel
def total_height(curve, plane, tower):
    return curve.height(3.0) + plane.height(10.0, 20.0) + tower.height


def test_each_class_gets_its_own_methods_whatever_else_has_their_name():
    assert total_height(Line(2.0), Plane(1.0), Tower(100.0)) == 136
    assert total_height(Parabola(2.0), Plane(1.0), Tower(100.0)) == 148
    assert total_height(Parabola(1.0), Plane(1.0), Tower(100.0)) == 139
    assert len(total_height.signatures) == 2


def test_second_class_of_one_name_is_refused():
    with pytest.raises(TypeError, match="Line is already defined"):
        compiled_methods(type("Line", (), {"__module__": "elsewhere"}))


def test_no_two_named_tuples_of_the_package_share_a_name_and_a_length():
    """Numba could mistake one for the other."""
    classes = set()
    for module in pkgutil.walk_packages(plainfit.__path__, "plainfit."):
        if not module.name.endswith("__main__"):
            members = vars(importlib.import_module(module.name)).values()
            classes |= {
                each for each in members if isinstance(each, type) and hasattr(each, "_fields")
            }
    names = sorted((cls.__name__, len(cls._fields)) for cls in classes)
    assert [name for name in names if names.count(name) > 1] == []


@kernel
def draw(stream, limit, bits, numbers):
    for i in range(len(bits)):
        bits[i] = random_bits(stream)
    for i in range(len(numbers)):
        numbers[i] = random_below(stream, limit)


def test_random_stream_is_splitmix64_and_draws_evenly():
    bits, numbers = np.empty(2, np.uint64), np.empty(7000, np.int64)
    draw(random_stream(1234567), 7, bits, numbers)
    assert bits.tolist() == [6457827717110365317, 3203168211198807973]
    assert scipy.stats.chisquare(np.bincount(numbers, minlength=7)).pvalue > 0.01


def test_importing_an_estimator_loads_no_table_or_plot_library():
    program = "import sys, plainfit.ensemble; print({'polars', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize("is_collecting", [True, False])
def test_compiling_leaves_garbage_collection_as_it_was_even_if_it_fails(is_collecting):
    step = 1  # A closure is never cached, so this compiles each time.
    following = kernel(lambda number: number + step)
    (gc.enable if is_collecting else gc.disable)()
    try:
        assert following(1) == 2
        with pytest.raises(TypingError):
            following(None)
        assert gc.isenabled() == is_collecting
    finally:
        gc.enable()
