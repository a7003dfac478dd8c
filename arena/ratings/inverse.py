"""Inverting a positive definite matrix where it lies."""

import numpy as np

from arena.ratings.batch import Floats

_BLOCK = 256


def invert_in_place(matrix: Floats) -> Floats:
    """Gauss-Jordan by blocks, which needs no pivoting for such a matrix.

    `np.linalg.inv` holds four copies at once, which for a large pool is most of a ladder's memory.
    """
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(matrix), _BLOCK)]
    for pivot in blocks:
        inverse = np.linalg.inv(matrix[pivot, pivot])
        matrix[pivot] = inverse @ matrix[pivot]
        matrix[pivot, pivot] = inverse
        for rows in blocks:
            if rows != pivot:
                factors = matrix[rows, pivot].copy()
                matrix[rows, pivot] = 0
                matrix[rows] -= factors @ matrix[pivot]
    return matrix
