"""Comparing embeddings with reference photos, by what differs between individuals and not within one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ccrtools.arrays import Floats, spread

Embeddings = NDArray[np.floating]

NOBODY = ""
"""The name of a reference photo that shows none of the individuals."""
DAMPING = 0.01
MOST_FITTED = 1500
SHARPNESS = 20.0
SCALE = 10.0  # brings cosines to the size of logits


@dataclass(frozen=True)
class Likeness:
    """A row for each embedding that was compared. A weighted mean of rows is the likeness of a track."""

    to_names: Floats
    to_photos: Floats
    to_nobody: Floats
    undamped: Floats
    """For each name, the plain cosine with its most similar photo."""
    in_span: Floats
    """The part of the embedding that lies among the individuals' means, on axes at right angles."""
    nearness: Floats
    """Minus the log of the squared distance to the nearest photo of anyone, in units of the photos' own spread."""

    def mean(self, weights: Floats) -> "Likeness":
        """`weights` has a row for each mean."""
        return Likeness(*(weights @ part for part in vars(self).values()))

    @property
    def evidence(self) -> Floats:
        """Rows x 5, on whether the best name is right.

        Its lead over all rivals; the nearness; its likeness, damped and not; how little that is a blend of several.
        """
        best = np.arange(len(self.nearness)), self.to_names.argmax(1)
        likeness, rivals = self.to_names[best], self.to_names.copy()
        rivals[best] = self.to_nobody
        purity = likeness / (np.linalg.norm(self.in_span, axis=1) + 1e-6)
        cosines = SCALE * np.column_stack([likeness - rivals.max(1), likeness, self.undamped[best], purity])
        return np.insert(cosines, 1, self.nearness, axis=1)

    @property
    def odds(self) -> Floats:
        """Of each name against the best."""
        return np.exp(SHARPNESS * (self.to_names - self.to_names.max(1, keepdims=True)))


class Matcher:
    """Cosines, once the directions in which photos of one individual vary (pose, light, framing) are damped."""

    def __init__(self, embeddings: Embeddings, owners: Sequence[str]) -> None:
        self.owners = np.array(owners)
        self.names = sorted(set(owners) - {NOBODY})
        self._is_named = self.owners != NOBODY
        named = embeddings[self._is_named].astype(np.float32)
        variances = named.var(0)
        self._centre, self._spread = named.mean(0), np.sqrt(variances + 2 * np.median(variances) / len(named) + 1e-8)
        self._standard = (named - self._centre) / self._spread
        self._lengths = (self._standard**2).sum(1)
        members = (self.owners[self._is_named] == np.array(self.names)[:, None]).astype(np.float32)
        photos = _unit(self._standard)
        means = members @ photos / members.sum(1, keepdims=True)
        deviations = spread(photos - members.T @ means, MOST_FITTED)
        strengths, mixes = np.linalg.eigh((deviations @ deviations.T).astype(float))
        strengths, mixes = strengths[strengths > 1e-5], mixes[:, strengths > 1e-5]
        self._directions = (mixes / np.sqrt(strengths)).T.astype(np.float32) @ deviations
        self._removed = (1 - np.sqrt(DAMPING / (strengths + DAMPING))).astype(np.float32)
        self._means = self._damped(means)
        sizes, axes = np.linalg.eigh(self._means @ self._means.T)
        self._to_span = axes[:, sizes > 0.01] / np.sqrt(sizes[sizes > 0.01])
        self._members = [np.flatnonzero(row) for row in members]
        self._photos = self._damped((embeddings.astype(np.float32) - self._centre) / self._spread)

    def likeness(self, embeddings: Embeddings) -> Likeness:
        standard = (embeddings.astype(np.float32) - self._centre) / self._spread
        products, lengths = standard @ self._standard.T, (standard**2).sum(1, keepdims=True)
        distances = (lengths + self._lengths - 2 * products).min(1)
        cosines = products / (np.sqrt(lengths * self._lengths) + 1e-5)
        damped = self._damped(standard)
        to_names, to_photos = ((damped @ rows.T).astype(float) for rows in (self._means, self._photos))
        return Likeness(
            to_names,
            to_photos,
            to_photos[:, ~self._is_named].max(1, initial=0),
            np.column_stack([cosines[:, own].max(1) for own in self._members]).astype(float),
            to_names @ self._to_span,
            -np.log(np.maximum(distances / standard.shape[1], 0.05)).astype(float),
        )

    def weights_for(self, name: str) -> Embeddings:
        """What each part of an embedding adds to its likeness to a name, but for a common factor."""
        return self._damped(self._means[[self.names.index(name)]])[0] / self._spread

    def _damped(self, standard: Embeddings) -> Embeddings:
        return _unit(standard - (standard @ self._directions.T * self._removed) @ self._directions)


def _unit(rows: Embeddings) -> Embeddings:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-5)
