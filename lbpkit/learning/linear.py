"""A linear discriminant from sums, which any number of rows can be added to."""

import numpy as np
from scipy import linalg

from .._core.types import Array


class Scatter:
    """The count and the sum of each class's rows, and their scatter within the classes."""

    def __init__(self, n_classes: int, width: int) -> None:
        self.counts, self.sums = np.zeros(n_classes), np.zeros((n_classes, width))
        self.within = np.zeros((width, width))

    def add(self, rows: Array, labels: Array) -> None:
        for label in np.unique(labels).tolist():
            own = rows[labels == label]
            mean = own.mean(axis=0, dtype=np.float64)
            own -= mean.astype(own.dtype)
            self.within += own.T @ own
            self._add_mean(label, mean, len(own))

    def join(self, other: "Scatter") -> None:
        self.within += other.within
        for label in np.flatnonzero(other.counts).tolist():
            self._add_mean(label, other.sums[label] / other.counts[label], other.counts[label])

    def _add_mean(self, label: int, mean: Array, count: float) -> None:
        """Chan's update, in which no large sums cancel."""
        if known := self.counts[label]:
            shift = mean - self.sums[label] / known
            self.within += np.outer(shift, shift * known * count / (known + count))
        self.counts[label] += count
        self.sums[label] += mean * count

    def discriminant(self, width: int, shrinkage: float) -> Array:
        """``(classes, width + 1)``: weights for the first ``width`` features, and then an offset.

        A class's mean typically scores 1 more for its own class than for the next best.
        """
        means = self.sums[:, :width] / self.counts[:, np.newaxis]
        center = means.mean(axis=0)
        means -= center
        covariance = self.within[:width, :width] / self.counts.sum()
        spreads = covariance.diagonal()
        covariance += np.diag(shrinkage * (spreads + spreads.mean()) / 2 + 1e-8)
        weights = linalg.cho_solve(linalg.cho_factor(covariance), means.T).T
        offsets = -(weights * means).sum(axis=1) / 2
        ranked = np.sort(means @ weights.T + offsets, axis=1)
        margin = float(np.median(ranked[:, -1] - ranked[:, -2]))
        scaled = np.column_stack([weights, offsets - weights @ center]) / max(margin, 1e-6)
        return np.asarray(scaled, np.float32)
