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
from scipy.interpolate import PchipInterpolator

from aigym.errors import load

MAX_ITERATIONS = 100
MAX_POINTS, MAX_ROUNDS = 120, 30
_NUDGE, _LONGEST_STEP, _SETTLED = 1e-3, 3.0, 1e-3
_LEAST_CURVATURE = 0.5
_TOLERANCE, _PARTS = 0.3, 8
_FIRST_SCORES = np.linspace(-2.5, 2.5, 13)
"""Close enough to meet a plateau of learning rates that all adopt the right hypotheses."""
_EFFECTIVE_POINTS, _WIDENING = 16, 1.4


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

    It needs no derivative, and the points that it tries are not random.

    Args:
        given: from (size,) scores to the posterior over the other parameters.
    """
    if not size:
        return given(np.empty(0))
    points, found, logs, trouble = _by_halving(given) if size == 1 else _by_rounds(given, size)
    (weights, log_evidence), inner = _normalised(logs), len(found[0].mean)
    mean, covariance = _moments(np.hstack([[each.mean for each in found], points]), weights)
    covariance[:inner, :inner] += np.tensordot(weights, [each.covariance for each in found], 1)
    doubtful = [(weight, g.trouble) for weight, g in zip(weights, found, strict=True) if g.trouble]
    if sum(weight for weight, _ in doubtful) > 0.1:
        trouble = max(doubtful)[1]
    unbounded = bool(weights @ [each.unbounded for each in found] > 0.5)
    return Gaussian(mean, covariance, log_evidence, trouble, unbounded)


class _Sum(NamedTuple):
    points: np.ndarray
    """(n, size)"""
    found: list[Gaussian]
    logs: np.ndarray
    """(n,) each point's share of the evidence."""
    trouble: str


def _by_halving(given: Callable[[np.ndarray], Gaussian]) -> _Sum:
    """For one setting: halves the stretch whose area is most in doubt, until little is."""
    tried = {score: given(np.array([score])) for score in _FIRST_SCORES}
    while True:
        scores = np.array(sorted(tried))
        heights = np.array([tried[s].log_evidence for s in scores]) + _log_prior(scores[:, None])
        doubts = _doubts(scores, heights)
        rises = np.diff(heights) > 0
        peaks = (rises[:-1] & ~rises[1:] & (heights[1:-1] > heights.max() - 5)).sum()
        # Several peaks tell of teeth, more of which may hide between the scores tried.
        if doubts.sum() * (3 if peaks > 1 else 1) < _TOLERANCE or len(tried) == MAX_POINTS:
            break
        reach = scores[-1] - scores[0]
        ends = np.concatenate([[scores[0] - reach / 2], scores, [scores[-1] + reach / 2]])
        score = ends[doubts.argmax() :][:2].mean()
        tried[score] = given(np.array([score]))
    # Between the scores that were tried, a monotone cubic stands for the heights.
    places = (np.arange((len(scores) - 1) * _PARTS) + 0.5) / _PARTS
    points = np.interp(places, range(len(scores)), scores)
    logs = PchipInterpolator(scores, heights)(points) + np.log(np.diff(scores) / _PARTS).repeat(
        _PARTS
    )
    nearest = [tried[score] for score in scores[places.round().astype(int)]]
    trouble = f"its evidence was still unsure after {len(tried)} tries"
    return _Sum(points[:, None], nearest, logs, trouble if doubts.sum() > 1 else "")


def _doubts(scores: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(n + 1,) how wrong the area may be, as a share of it all: before, between and after them.

    Each neighbouring stretch's slope is carried on. How far it misses tells of a bend or a jump.
    """
    widths, rises, heights = np.diff(scores), np.diff(heights), heights - heights.max()
    slopes = np.pad(rises / widths, 1, "edge")
    from_left, from_right = heights[:-1] + slopes[:-2] * widths, heights[1:] - slopes[2:] * widths
    misses = np.maximum(abs(from_left - heights[1:]), abs(from_right - heights[:-1]))
    tops = np.max([heights[:-1], heights[1:], from_left, from_right], axis=0)
    # A hope far above the best height seen is capped, so that what was seen is refined too.
    hopes = np.where(tops > 0, np.log1p(abs(tops)), tops)
    between = widths * np.exp(hopes) * np.minimum(misses / 8, 1)
    area = widths @ np.exp((heights[:-1] + heights[1:]) / 2) + 1e-300
    return np.concatenate([np.exp(heights[:1]), between, np.exp(heights[-1:])]) / area


def _by_rounds(given: Callable[[np.ndarray], Gaussian], size: int) -> _Sum:
    """For several: rounds of evenly spread points close in, and all count towards the sum.

    Cornuet et al., Adaptive multiple importance sampling.
    """
    sequence, batch = load("scipy.stats.qmc:Sobol")(size, seed=0), 2 ** min(size + 2, 6)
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
        effective, needed = _effective(_normalised(logs)[0]), _EFFECTIVE_POINTS * size
        if effective >= needed or len(rounds) == MAX_ROUNDS:
            break
        rounds.append(_next_round(points, logs))
    trouble = f"its evidence rests on only {effective:.0f} of {len(points)} points"
    return _Sum(points, found, logs, trouble if effective < needed / 2 else "")


def _effective(weights: np.ndarray) -> float:
    return 1 / (weights @ weights)


def _next_round(points: np.ndarray, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mean, and the root of a covariance. While few points count, they are weighed more alike."""
    size = points.shape[1]
    while _effective(weights := _normalised(logs)[0]) < 2 * size + 0.5:
        logs = logs * 0.8
    mean, covariance = _moments(points, weights)
    return mean, _WIDENING * np.linalg.cholesky(covariance + 1e-12 * np.eye(size))
