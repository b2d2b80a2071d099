"""The name for the arrays that most of the package works on."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
