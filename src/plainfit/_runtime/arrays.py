"""The name for the arrays that most of the package works on."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
