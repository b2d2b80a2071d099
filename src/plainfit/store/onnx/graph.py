"""Writing an ONNX graph as formulas."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from plainfit import __version__

ML = "ai.onnx.ml"
DOUBLE, FLOAT, INT64, STRING = (
    TensorProto.DOUBLE,
    TensorProto.FLOAT,
    TensorProto.INT64,
    TensorProto.STRING,
)
OUTPUTS = ("prediction", "probabilities", "scores", "transformed")
ROWS = "rows"

_OPSETS = {"": 18, ML: 4}
_IR_VERSION = 9


class Value:
    """A tensor of the graph. Arithmetic on it adds nodes, with arrays and numbers as constants."""

    __array_ufunc__ = None  # So that an array on the left defers to us.

    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph, self.name = graph, name

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.apply("Sub", other)

    def __rsub__(self, other: Any) -> "Value":
        return self.graph.node("Sub", other, self)

    def __mul__(self, other: Any) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.apply("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.apply("MatMul", other)

    def cast(self, element: int) -> "Value":
        return self.apply("Cast", to=element)

    def where(self, then: Any, otherwise: Any) -> "Value":
        return self.apply("Where", then, otherwise)

    def column(self, index: int) -> "Value":
        """Of shape (rows,)."""
        return self.apply("Gather", np.int64(index), axis=1)

    def as_column(self) -> "Value":
        """From (rows,) to (rows, 1)."""
        return self.apply("Unsqueeze", np.array([1]))

    def along_rows(self, reduction: str) -> "Value":
        """Of shape (rows, 1)."""
        return self.apply(reduction, np.array([1]))

    def argmax(self) -> "Value":
        """A tie goes to the first."""
        return self.apply("ArgMax", axis=1, keepdims=0)

    def pick(self, table: NDArray[Any]) -> "Value":
        """table[self]"""
        return self.graph.node("Gather", table, self)

    def look_up(self, keys: NDArray[Any], results: NDArray[Any], default: Any) -> "Value":
        """The integer beside each cell's key, of strings or float64; or the default."""
        return self.apply(
            "LabelEncoder",
            domain=ML,
            keys_tensor=as_tensor(keys),
            values_tensor=as_tensor(np.asarray(results, np.int64)),
            default_tensor=as_tensor(np.array([default], np.int64)),
        )


type Outputs = dict[str, Value]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: dict[str, Any] = {}

    def input(self, name: str, element: int, *widths: int) -> Value:
        name = f"input_{name}" if name in OUTPUTS else name
        self.inputs[name] = helper.make_tensor_value_info(name, element, [ROWS, *widths])
        return Value(self, name)

    def node(self, operator: str, *inputs: Any, domain: str = "", **attributes: Any) -> Value:
        names = [self._name_of(each) for each in inputs]
        result = Value(self, f"plainfit/{operator}_{len(self.nodes)}")
        node = helper.make_node(operator, names, [result.name], domain=domain)
        node.attribute.extend(_attribute(*each) for each in attributes.items())
        self.nodes.append(node)
        return result

    def side_by_side(self, blocks: list[Value]) -> Value:
        return self.node("Concat", *blocks, axis=1)

    def finish(self, name: str, outputs: Outputs, metadata: dict[str, str]) -> Any:
        named = [helper.make_node("Identity", [each.name], [key]) for key, each in outputs.items()]
        untyped = [onnx.ValueInfoProto(name=key) for key in OUTPUTS if key in outputs]
        inputs = list(self.inputs.values())
        model = helper.make_model(
            helper.make_graph(self.nodes + named, name, inputs, untyped, self.constants),
            opset_imports=[helper.make_opsetid(*each) for each in _OPSETS.items()],
            ir_version=_IR_VERSION,
            producer_name="plainfit",
            producer_version=__version__,
        )
        helper.set_model_props(model, metadata)
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True)
        del model.graph.value_info[:]
        return model

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Value):
            return value.name
        array = np.asarray(value, np.float64 if type(value) in (int, float) else None)
        self.constants.append(as_tensor(array, f"plainfit/constant_{len(self.constants)}"))
        return str(self.constants[-1].name)


def as_tensor(array: NDArray[Any], name: str | None = None) -> Any:
    return numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)


def _attribute(name: str, value: Any) -> Any:
    """ONNX's own helper would test the type of each of an array's millions of cells."""
    if not isinstance(value, np.ndarray):
        return helper.make_attribute(name, value)
    field = {"i": "ints", "f": "floats", "O": "strings"}[value.dtype.kind]
    cells: Any = {field: value.tolist()}
    return onnx.AttributeProto(name=name, type=field.upper(), **cells)


def labels_at(indices: Value, classes: NDArray[Any]) -> Value:
    if not (classes.dtype.kind in "fiub" or all(isinstance(each, str) for each in classes)):
        raise ValueError(f"ONNX has no type for classes such as {classes[0]!r}. Use strings.")
    return indices.pick(classes)


def described(tensors: Any) -> dict[str, str]:
    """The type and shape of each of a graph's inputs or outputs, such as "double[rows, 3]"."""
    found = {}
    for each in tensors:
        tensor = each.type.tensor_type
        sizes = ", ".join([ROWS, *(str(axis.dim_value) for axis in tensor.shape.dim[1:])])
        found[each.name] = f"{TensorProto.DataType.Name(tensor.elem_type).lower()}[{sizes}]"
    return found
