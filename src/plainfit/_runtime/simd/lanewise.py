"""Arithmetic and comparisons on each lane. Importing this gives vectors their operators."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from plainfit._runtime.intrinsics import call_llvm, intrinsic
from plainfit._runtime.simd.vector import VectorType, as_vector

type Emit = Callable[..., Any]


def _common_type(*operands: Any) -> VectorType | None:
    vectors = {operand for operand in operands if not isinstance(operand, types.Number)}
    return vector if len(vectors) == 1 and isinstance(vector := vectors.pop(), VectorType) else None


def _on_vectors(emit: Emit, vector: VectorType) -> Emit:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = zip(args, signature.args, strict=True)
        return emit(builder, *(as_vector(context, builder, *each, vector) for each in operands))

    return lower


def lanewise(emit: Emit, *operands: Any) -> Any:
    """Type and lower `emit(builder, *vectors)`, if the operands are scalars and one vector type."""
    vector = _common_type(*operands)
    return None if vector is None else (vector(*operands), _on_vectors(emit, vector))


def _is_float(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _by_kind(for_floats: Emit, for_integers: Emit) -> Emit:
    return lambda builder, a, b: (for_floats if _is_float(a) else for_integers)(builder, a, b)


def _comparison(symbol: str) -> Emit:
    """Integers compare as signed, and NaN compares false."""
    return _by_kind(
        lambda builder, a, b: builder.fcmp_ordered(symbol, a, b),
        lambda builder, a, b: builder.icmp_signed(symbol, a, b),
    )


def _llvm_function(name: str) -> Emit:
    def emit(builder: Any, *operands: Any) -> Any:
        vector = operands[0].type
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        return call_llvm(builder, full_name, vector, *operands)

    return emit


emit_add = _by_kind(ir.IRBuilder.fadd, ir.IRBuilder.add)


def emit_minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_comparison("<")(builder, a, b), a, b)  # llvm.minnum is three on x86.


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_comparison(">")(builder, a, b), a, b)


def _define_operator(symbol: Any, emit: Emit, compares: bool = False) -> None:
    def result_type(a: Any, b: Any) -> VectorType | None:
        vector = _common_type(a, b)
        return VectorType(types.boolean, vector.lanes) if vector and compares else vector

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = next(each for each in signature.args if isinstance(each, VectorType))
        return _on_vectors(emit, vector)(context, builder, signature, args)

    type_callable(symbol)(lambda _: result_type)
    for operands in (
        (VectorType, VectorType),
        (VectorType, types.Number),
        (types.Number, VectorType),
    ):
        lower_builtin(symbol, *operands)(lower)


for _name, _emit in {
    "add": emit_add,
    "sub": _by_kind(ir.IRBuilder.fsub, ir.IRBuilder.sub),
    "mul": _by_kind(ir.IRBuilder.fmul, ir.IRBuilder.mul),
    "truediv": ir.IRBuilder.fdiv,
    "rshift": ir.IRBuilder.ashr,
    "and": ir.IRBuilder.and_,
    "or": ir.IRBuilder.or_,
}.items():
    _define_operator(getattr(operator, f"__{_name}__"), _emit)
    _define_operator(getattr(operator, f"__i{_name}__"), _emit)

for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), _comparison(_symbol), compares=True)


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """As `np.where`. At least one of the two choices is a vector."""
    if (vector := _common_type(if_true, if_false)) is None:
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _on_vectors(ir.IRBuilder.select, vector)(context, builder, signature, args)

    return vector(mask, if_true, if_false), emit


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane; `b` where either is NaN."""
    return lanewise(emit_minimum, a, b)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; `b` where either is NaN."""
    return lanewise(emit_maximum, a, b)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, fused where the processor can."""
    return lanewise(_llvm_function("fmuladd"), a, b, c)


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return lanewise(_llvm_function("sqrt"), a)
