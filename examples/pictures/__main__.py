"""Draw the manual's pictures into a folder."""

import sys
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from examples.pictures import measures, models

STYLE = {"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}

with matplotlib.style.context(["tableau-colorblind10", STYLE]):
    for draw in models.PICTURES + measures.PICTURES:
        figure = Figure(figsize=(7, 2.8), dpi=110, layout="constrained")
        draw(figure)
        name = draw.__name__.replace("_", "-")
        figure.savefig(Path(sys.argv[1], f"{name}.png"), metadata={"Software": None})
