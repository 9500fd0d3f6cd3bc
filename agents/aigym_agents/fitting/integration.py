"""Posteriors and evidence, over scores whose prior is a standard Gaussian.

`laplace` is for a smooth likelihood (Friston et al., Variational free energy and the Laplace
approximation). An agent's settings give none: a slightly higher learning rate adopts a hypothesis
a whole trial sooner. So `nested` sums Laplace's evidence over them, as do Rue, Martino and Chopin
in Approximate Bayesian inference for latent Gaussian models.
"""

import functools
import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.stats import qmc

MAX_ITERATIONS = 100
MAX_ROUNDS = 20
_NUDGE, _LONGEST_STEP, _SETTLED = 1e-3, 3.0, 1e-3
_LEAST_CURVATURE = 0.5
_EFFECTIVE_POINTS, _WIDENING, _PATIENCE = 14, 1.4, 5


class Gaussian(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray
    log_evidence: float
    trouble: str = ""
    """Why it cannot be trusted, if so."""
    unbounded: bool = False
    """Whether only the prior keeps the first parameter from growing for ever."""


def _grid(levels: np.ndarray | list[int], size: int) -> np.ndarray:
    return np.array(list(itertools.product(levels, repeat=size)))


@functools.cache
def _stencil(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Points round the origin, and the weights that turn values there into derivatives."""
    points = _grid([-1, 0, 1], size)
    squares = (points[:, :, None] * points[:, None]).reshape(len(points), -1) / 2
    weights = np.linalg.pinv(np.column_stack([np.ones(len(points)), points, squares]))[1:]
    return _NUDGE * points, weights / _NUDGE ** np.repeat([1, 2], [size, size**2])[:, None]


@functools.cache
def _hermite(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Hermite points, and the log weights that integrate a density near a Gaussian's."""
    nodes, weights = special.roots_hermitenorm(5)
    points = _grid(nodes, size)
    return points, _grid(np.log(weights), size).sum(axis=1) + (points**2).sum(axis=1) / 2


def _log_prior(points: np.ndarray) -> np.ndarray:
    return -((points**2).sum(axis=1) + points.shape[1] * math.log(2 * math.pi)) / 2


def _normalised(logs: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights that sum to 1, and the log of their total before."""
    weights = np.exp(logs - logs.max())
    return weights / weights.sum(), float(logs.max() + np.log(weights.sum()))


def _moments(points: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = weights @ points
    return mean, (points - mean).T * weights @ (points - mean)


def laplace(log_likelihood: Callable[[np.ndarray], np.ndarray], size: int) -> Gaussian:
    """Laplace's Gaussian at the mode, corrected for skew by quadrature round it.

    Args:
        log_likelihood: from (n, size) scores to (n,).
        size: how many parameters there are.
    """

    def log_joint(points: np.ndarray) -> np.ndarray:
        return log_likelihood(points) + _log_prior(points)

    starts, (nudges, derive) = _grid([-2, -1, 0, 1, 2], size), _stencil(size)
    mode = starts[log_joint(starts).argmax()].astype(float)
    height, step, trouble = -math.inf, np.zeros(size), "the search found no mode"
    for _ in range(MAX_ITERATIONS):
        heights = log_joint(mode + step + nudges)
        if not heights[len(heights) // 2] >= height:
            step /= 3
            continue
        mode, height = mode + step, heights[len(heights) // 2]
        derivatives = derive @ (heights - height)
        curvatures, axes = np.linalg.eigh(-derivatives[size:].reshape(size, size))
        root = axes / np.sqrt(np.maximum(abs(curvatures), _LEAST_CURVATURE))
        step = root @ root.T @ derivatives[:size]
        if step @ derivatives[:size] < _SETTLED:
            trouble = ""
            break
        step *= min(1, _LONGEST_STEP / np.linalg.norm(step))
    nodes, log_weights = _hermite(size)
    points = mode + step + nodes @ root.T
    weights, total = _normalised(log_joint(points) + log_weights)
    return Gaussian(*_moments(points, weights), total + np.linalg.slogdet(root)[1], trouble)


def nested(given: Callable[[np.ndarray], Gaussian], size: int) -> Gaussian:
    """The posterior over the parameters of `given`, and then over `size` more.

    Rounds of evenly spread points close in on it, and all count towards the sum (Cornuet et al.,
    Adaptive multiple importance sampling). It needs no derivative, and the points are not random.

    Args:
        given: from (size,) scores to the posterior over the other parameters.
    """
    if not size:
        return given(np.empty(0))
    sequence, batch = qmc.Sobol(size, seed=0), 8 * min(2 ** (size - 1), 8)
    rounds = [(np.zeros(size), _WIDENING * np.eye(size))] * 2
    points, found = np.empty((0, size)), list[Gaussian]()
    while True:
        for mean, root in rounds[len(points) // batch :]:
            fresh = mean + special.ndtri(sequence.random(batch)) @ root.T
            points = np.vstack([points, fresh])
            found += map(given, fresh)
        densities = [
            _log_prior(np.linalg.solve(root, (points - mean).T).T) - np.linalg.slogdet(root)[1]
            for mean, root in rounds
        ]
        logs = np.array([each.log_evidence for each in found]) + _log_prior(points)
        logs -= np.logaddexp.reduce(densities) + math.log(batch)
        weights, log_evidence = _normalised(logs)
        enough = _effective(weights) >= _EFFECTIVE_POINTS * size
        if enough or len(rounds) == MAX_ROUNDS * size:
            break
        stalled = len(rounds) >= _PATIENCE * size and len(rounds) % 3
        rounds.append((_round_one_peak if stalled else _round_all)(points, logs))
    inner = len(found[0].mean)
    mean, covariance = _moments(np.hstack([[each.mean for each in found], points]), weights)
    covariance[:inner, :inner] += np.tensordot(weights, [each.covariance for each in found], 1)
    doubtful = [(weight, g.trouble) for weight, g in zip(weights, found, strict=True) if g.trouble]
    trouble = max(doubtful)[1] if sum(weight for weight, _ in doubtful) > 0.1 else ""
    if _effective(weights) < _EFFECTIVE_POINTS * size / 2:
        trouble = f"its evidence rests on only {_effective(weights):.0f} of {len(points)} points"
    unbounded = bool(weights @ [each.unbounded for each in found] > 0.5)
    return Gaussian(mean, covariance, log_evidence, trouble, unbounded)


def _effective(weights: np.ndarray) -> float:
    return 1 / (weights @ weights)


def _round_all(points: np.ndarray, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mean, and the root of a covariance. While few points count, they are weighed more alike."""
    size = points.shape[1]
    while _effective(weights := _normalised(logs)[0]) < 2 * size + 0.5:
        logs = logs * 0.8
    mean, covariance = _moments(points, weights)
    return mean, _WIDENING * np.linalg.cholesky(covariance + 1e-12 * np.eye(size))


def _round_one_peak(points: np.ndarray, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Likewise for the weightiest point and its neighbours, as narrow peaks may lie far apart."""
    distances = np.linalg.norm(points - points[logs.argmax()], axis=1)
    nearest = distances.argsort()[: 4 + 4 * points.shape[1]]
    return _round_all(points[nearest], logs[nearest])
