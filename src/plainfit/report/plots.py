"""Matplotlib figures as small inline SVG, sized to be read on a phone."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from plainfit._runtime.arrays import Floats
from plainfit.workflow.wording import printable, shortened

# Okabe and Ito's colours, which readers with any common colour blindness tell apart. The style
# sheet's "line-0", "line-1", … show the same colours and dashes in legends.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
DASHES = ("-", "--", ":", "-", "--")
INK, SOFT, GREY, FAINT = "#1c2430", "#4c5664", "#77808c", "#e6e9ed"

_WIDTH, _HEIGHT = 3.8, 2.8
_CURVE_POINTS = 200
_STYLE = {
    "svg.fonttype": "none",  # Text stays text, and the browser finds a font for any script.
    "text.parse_math": False,
    "path.simplify": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": SOFT,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelcolor": SOFT,
    "ytick.labelcolor": SOFT,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


def plot(
    draw: Callable[[Axes], object], description: str, x: str, y: str, height: float = _HEIGHT
) -> Markup:
    """`description` says what the plot shows, for a reader who cannot see it."""
    style = _STYLE | {"svg.hashsalt": printable(description)}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # Matplotlib's font only measures the text, so what it lacks does not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDTH, height), layout="tight")
        axes = figure.add_subplot(xlabel=x, ylabel=y)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(_tick_labels(axis))
        draw(axes)
        figure.set_layout_engine("tight", pad=0.4)
        figure.savefig(svg := io.StringIO(), format="svg", metadata=_NO_METADATA, transparent=True)
    return _inline(svg.getvalue(), description)


def label(text: str, most: int = 24) -> str:
    """A user's text, fit for a plot."""
    return shortened(printable(text), most)


def as_percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:z.4g}%")


def line(place: int) -> dict[str, Any]:
    """The look of the line that a legend shows as "line-{place}"."""
    return {"color": COLOURS[place], "linestyle": DASHES[place]}


def guide(axes: Axes, start: tuple[float, float], slope: float) -> None:
    axes.axline(start, slope=slope, color=GREY, linewidth=0.9, linestyle=(0, (2, 2)))


def dots(axes: Axes, x: Floats, y: Floats, colour: str = COLOURS[0]) -> None:
    """Round-capped strokes of no length, which take a tenth of the bytes of markers."""
    strokes = [np.column_stack([each, each, np.full(len(each), np.nan)]).ravel() for each in (x, y)]
    axes.plot(*strokes, color=colour, linewidth=3.2, alpha=0.7, solid_capstyle="round")


def shares(axes: Axes, edges: Floats, first: Floats, second: Floats) -> None:
    """Two histograms: one filled, as "fill" in a legend, and the other outlined, as "line-0"."""
    axes.stairs(first, edges, fill=True, color="#c3cad3")
    axes.stairs(second, edges, linewidth=1.6, color=COLOURS[0])
    axes.grid(False, axis="x")
    as_percent(axes.yaxis)


def thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Points evenly spaced along a curve, which keeps its shape in a few hundred."""
    if len(x) <= _CURVE_POINTS:
        return x, y
    way = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
    kept = np.append(way.searchsorted(np.linspace(0, way[-1], _CURVE_POINTS)[:-1]), len(x) - 1)
    return x[np.unique(kept)], y[np.unique(kept)]


def _tick_labels(axis: Axis) -> Callable[[float, float], str]:
    """Thousands are shortened only on an axis that spans several, so years stay years."""

    def spell(value: float, _: float) -> str:
        span = abs(np.diff(axis.get_view_interval())[0])
        size, suffix = next((each for each in _SUFFIXES if 4 * each[0] <= span < 1e13), (1, ""))
        text = f"{value / size:z.7g}" + suffix * bool(value)
        return text.replace("-", "−")

    return spell


def _inline(svg: str, description: str) -> Markup:
    """Without what would leak into the page or clash in it, and with shorter coordinates."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: each for name, each in element.attrib.items()}
        element.text, element.tail = element.text if element.tag == "text" else None, None
        element[:] = [child for child in element if not child.tag.endswith("}style")]
        if element.tag == "g":
            element.attrib.pop("id", None)
        for name, value in element.attrib.items():
            element.set(name, _compact(name, value))
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "role": "img",
        "aria-label": printable(description),
    }
    markup = ElementTree.tostring(root, encoding="unicode")
    return Markup(markup.replace("<g />", ""))


def _compact(name: str, value: str) -> str:
    if name == "style":
        return re.sub(r"font-family:[^;]*;?", "", value)
    if name not in ("d", "x", "y", "transform"):
        return value
    value = " ".join(re.sub(r"(\.\d)\d+(?!\d*e)", r"\1", value).split())
    return re.sub(r"M (\S+ \S+) L \1(?: |$)", r"M\1h0", value)
