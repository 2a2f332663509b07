"""The usual 68 points. "Right" is the person's right."""

import numpy as np

COUNT = 68
SELLION = 27
JAW = range(17)
INNER = range(17, 68)
RIGHT_EYE, LEFT_EYE = range(36, 42), range(42, 48)
NOSE, MOUTH = range(27, 36), range(48, 68)
RIGHT_BROW, LEFT_BROW = range(17, 22), range(22, 27)

# The point that each one becomes in a mirror.
MIRROR = np.array(
    [
        *(*range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1)),
        *(45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40),
        *(*range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65),
    ]
)
