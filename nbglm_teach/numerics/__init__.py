"""The fitting engine, on plain arrays with a row per gene and a column per sample.

Read it in this order: likelihood, irls, dispersion. Then zeros, moderation and influence.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
