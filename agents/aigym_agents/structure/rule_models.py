"""Generative models of the rule task, with their hypotheses (thesis, sections 5.3 and 5.5)."""

import dataclasses
import itertools

import numpy as np

from aigym.envs.rule.settings import CENTRE, LEFT, NOTHING, RIGHT
from aigym.tasks.arrays import Arrays
from aigym.tasks.rule.arrays import FEEDBACK, SIDES, WHAT, feedback, rule_arrays
from aigym_agents.engine import Model

Rule = tuple[int, ...]
"""The answer's slot under each centre image."""

IDLE = 6
"""After the environment's six actions, one that shows nothing and decides nothing."""
FEW_HYPOTHESES = ("5", "16", "17", "18")

_SAME = np.eye(3)


@dataclasses.dataclass(frozen=True)
class Theory:
    """A model, and the hypotheses that may reduce it."""

    model: Model
    names: list[str]
    what: np.ndarray
    """(hypotheses, image, scene, where)"""
    scenes: np.ndarray | None = None
    """(hypotheses, scene)"""


def open_theory(reveals: int, correct_utility: float) -> Theory:
    """Assumes no rule: it learns P(target | centre image) too, and entertains all 27."""
    rules = list(itertools.product(range(3), repeat=3))
    model = _model(rule_arrays(reveals, correct_utility))
    sides, scenes = zip(*map(_consequences, rules), strict=True)
    names = ["".join("LCR"[slot] for slot in rule) for rule in rules]
    return Theory(model, names, _on_sides(np.array(sides)), np.array(scenes))


def thesis_theory(rule: Rule, hypotheses: int, reveals: int, correct_utility: float) -> Theory:
    """Built around the true rule, which its feedback and its hypotheses largely give away."""
    answers = np.array([[image] * 3 if rule[image] == CENTRE else range(3) for image in range(3)])
    table = _table_5_1(rule)
    names = list(table if hypotheses == len(table) else FEW_HYPOTHESES)
    sides = np.array([table[name] for name in names])
    arrays = rule_arrays(reveals, correct_utility)
    told = dataclasses.replace(
        arrays,
        A=[*arrays.A[:FEEDBACK], feedback(answers)],
        counts={("A", WHAT): arrays.counts["A", WHAT]},
    )
    return Theory(_model(told), names, _on_sides(sides))


def _model(arrays: Arrays) -> Model:
    return Model.from_arrays(arrays, actions=[*arrays.actions, (NOTHING, NOTHING, 0)])


def _consequences(rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """What a rule implies, given that the three images differ: the sides, and the scenes."""
    sides, scenes = np.zeros((3, 3, 3, 2)), np.zeros((3, 3))
    for centre, target in itertools.product(range(3), repeat=2):
        slot = rule[centre]
        if slot == CENTRE or target == centre:
            sides[:, centre, target] = (1 - _SAME[centre, :, None]) / 2
            scenes[centre, target] = slot == CENTRE and target == centre
        else:
            third = 3 - centre - target
            sides[:, centre, target] = _SAME[
                :, [target, third] if slot == LEFT else [third, target]
            ]
            scenes[centre, target] = 1 / 2
    return sides, scenes.ravel()


def _process(rule: Rule) -> np.ndarray:
    """The thesis' generative process: the rule's side shows the target, and the rest is noise."""
    sides = np.full((3, 3, 3, 2), 1 / 3)
    for centre, slot in enumerate(rule):
        if slot != CENTRE:
            sides[:, centre, :, SIDES.index(slot)] = _SAME
    return sides


def _table_5_1(rule: Rule) -> dict[str, np.ndarray]:
    """Each is (image, centre image, target, side). The first of several equals wins a tie.

    The agent never looks and decides at once, so 1 acts as the prior does and 2 as the process.
    """
    process, prior = _process(rule), _process((CENTRE,) * 3)
    _, centre, target, side = np.indices(process.shape)
    slot = np.array(rule)[centre]

    def relabelled(*slots: int) -> np.ndarray:
        return _process(tuple(slots[old] for old in rule))

    return {
        "5": process,
        "1": prior,
        "2": process,
        "3": np.where(slot == LEFT, process, prior),
        "4": np.where(slot == CENTRE, process, prior),
        "6": np.random.default_rng(6).dirichlet(np.ones(3), (3, 3, 2)).transpose(3, 0, 1, 2),
        "7": process[::-1],
        "8": relabelled(RIGHT, CENTRE, LEFT),
        "9": prior,
        "10": np.where(slot == RIGHT, process, prior),
        "11": prior,
        "12": prior,
        **{str(15 - image): np.where(target == image, process, prior) for image in (2, 1, 0)},
        "16": process * (side == SIDES.index(LEFT)),
        "17": process * (side == SIDES.index(RIGHT)),
        "18": np.zeros_like(process),
        "19": relabelled(CENTRE, LEFT, RIGHT),
        "20": relabelled(LEFT, RIGHT, CENTRE),
    }


def _on_sides(sides: np.ndarray) -> np.ndarray:
    """(hypotheses, image, centre image, target, side) -> the shape of A[WHAT], stacked."""
    what = np.zeros((len(sides), 4, 9, 4))
    what[:, :3, :, SIDES] = sides.reshape(len(sides), 3, 9, 2)
    return what
