"""Vector steps for kernels, which LLVM maps to whatever registers the processor has.

numba's own vectoriser needs long loops, and has no word for a mask of comparisons. Nothing here checks
bounds. An array must be contiguous, and is read as flat.
"""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16
_INDEX = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    """numba's type for an LLVM vector."""

    def __init__(self, llvm: Any) -> None:
        self.llvm = llvm
        super().__init__(str(llvm))


register_model(Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.llvm))
ARRAY, FLOATS = types.Array, Vector(ir.VectorType(ir.FloatType(), LANES))


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turns a function that emits LLVM into one that kernels call, without its first argument, the builder.

    It gets an `ARRAY` as a pointer to the first value.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = (
                context.make_array(kind)(context, builder, value).data if isinstance(kind, ARRAY) else value
                for kind, value in zip(signature.args, values, strict=True)
            )
            return emit(builder, *arguments) or context.get_dummy_value()

        @wraps(emit)
        def typed(_: Any, *given: Any) -> Any:
            kinds = (one if kind is ARRAY else kind for one, kind in zip(given, parameters, strict=True))
            return result(*kinds), generate

        return intrinsic(typed)

    return define


def emit_load(builder: Any, array: Any, at: Any, vector: Any) -> Any:
    return builder.load(builder.gep(array, [at]), typ=vector, align=1)


def emit_store(builder: Any, array: Any, at: Any, values: Any) -> None:
    builder.store(values, builder.bitcast(builder.gep(array, [at]), values.type.as_pointer()), align=1)


def emit_filled(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INDEX(0))
    return _emit_shuffle(builder, first, first, [0] * lanes)


def _emit_shuffle(builder: Any, a: Any, b: Any, lanes: Iterable[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, a.type.count)(list(lanes)))


@operation(FLOATS, ARRAY, types.intp)
def load(builder: Any, singles: Any, at: Any) -> Any:
    return emit_load(builder, singles, at, FLOATS.llvm)


@operation(types.none, ARRAY, types.intp, FLOATS)
def store(builder: Any, singles: Any, at: Any, values: Any) -> None:
    emit_store(builder, singles, at, values)


@operation(FLOATS, FLOATS, FLOATS)
def evens(builder: Any, a: Any, b: Any) -> Any:
    return _emit_shuffle(builder, a, b, range(0, 2 * LANES, 2))


@operation(FLOATS, FLOATS, FLOATS)
def odds(builder: Any, a: Any, b: Any) -> Any:
    return _emit_shuffle(builder, a, b, range(1, 2 * LANES, 2))


@operation(FLOATS, FLOATS, FLOATS)
def midway(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(builder.fadd(a, b), FLOATS.llvm([0.5] * LANES))


@operation(FLOATS, FLOATS, FLOATS)
def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@operation(FLOATS, FLOATS, FLOATS)
def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@operation(types.uint16, FLOATS, FLOATS, types.float32)
def exceeds_by(builder: Any, a: Any, b: Any, margin: Any) -> Any:
    """A mask whose bit i is `a[i] - b[i] > margin`."""
    holds = builder.fcmp_ordered(">", builder.fsub(a, b), emit_filled(builder, margin, LANES))
    return builder.bitcast(holds, ir.IntType(LANES))
