"""Linear least squares over a whole motion, in which each sample is tied only to its neighbours."""

import numpy as np

from .transforms import transposed, turned
from .vectors import Array

VALUE, SPEED, ACCELERATION = (1.0,), (-1.0, 1.0), (1.0, -2.0, 1.0)  # weights of consecutive samples


class MotionEquations:
    """Collects errors that should be zero, and finds the change of every sample that makes them least."""

    def __init__(self, samples: int, unknowns: int) -> None:
        # Per sample: how it is tied to itself, to the next and to the one after.
        self._bands = np.zeros((samples + 2, 3, unknowns, unknowns))
        self._gradient = np.zeros((samples + 2, unknowns))
        self._samples = samples

    def add(
        self, stencil: tuple[float, ...], errors: Array, jacobians: Array, weights: Array | float
    ) -> None:
        """Each error is a difference, as `stencil` gives it, of a quantity with these Jacobians.

        The Jacobians have a row per sample, then the shape of that sample's errors, then the unknowns.
        """
        count = len(errors)
        squares = np.broadcast_to(np.square(weights), errors.shape).reshape(count, -1, 1)
        rows = jacobians.reshape(self._samples, -1, jacobians.shape[-1])
        for first, factor in enumerate(stencil):
            weighted = transposed(rows[first : first + count] * (factor * squares))
            self._gradient[first : first + count] += turned(weighted, errors.reshape(count, -1))
            for second in range(first, len(stencil)):
                product = weighted @ rows[second : second + count]
                self._bands[first : first + count, second - first] += stencil[second] * product

    def add_last(self, stencil: tuple[float, ...], errors: Array, weights: Array) -> None:
        """As `add`, but quicker, for errors in the last unknowns themselves."""
        count, own = len(errors), np.arange(-errors[0].size, 0)
        squares = np.broadcast_to(np.square(weights), errors.shape).reshape(count, -1)
        for first, factor in enumerate(stencil):
            self._gradient[first : first + count, own] += factor * squares * errors.reshape(count, -1)
            for second in range(first, len(stencil)):
                self._bands[first : first + count, second - first, own, own] += (
                    factor * stencil[second] * squares
                )

    def solve(self, damping: float) -> Array:
        """(samples, unknowns), by block elimination. Damping shortens the change. Call it only once."""
        bands, wanted, size = self._bands, -self._gradient, self._gradient.shape[1]
        eliminated = []
        for row in range(self._samples):
            onward = np.concatenate(bands[row, 1:], axis=1)
            own = bands[row, 0] + damping * np.eye(size)
            eliminated.append(np.linalg.solve(own, np.column_stack([onward, wanted[row]])))
            update = onward.T @ eliminated[-1]
            bands[row + 1, 0] -= update[:size, :size]
            bands[row + 1, 1] -= update[:size, size:-1]
            bands[row + 2, 0] -= update[size:, size:-1]
            wanted[row + 1 : row + 3] -= update[:, -1].reshape(2, size)
        changes = np.zeros_like(wanted)
        for row in reversed(range(self._samples)):
            changes[row] = (
                eliminated[row][:, -1] - eliminated[row][:, :-1] @ changes[row + 1 : row + 3].ravel()
            )
        return changes[: self._samples]
