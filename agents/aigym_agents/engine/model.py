"""A generative model, checked once. Axes are in pymdp's order."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aigym.errors import UsageError, unknown
from aigym.settings import checked
from aigym.tasks.arrays import Arrays, OffersArrays
from aigym_agents.checks import (
    MAX_POLICIES,
    checked_counts,
    checked_numbers,
    checked_probabilities,
    listed,
    refuse_above,
    refuse_entry,
    require_shape,
)


@dataclasses.dataclass(frozen=True)
class Dirichlet:
    """Prior counts, in place of an array of probabilities that is to be learnt."""

    counts: ArrayLike


Array = ArrayLike | Dirichlet
Key = tuple[str, int]
"""An array's letter and index, such as `("A", 0)`."""


class Model:
    """Hidden states are the product of several factors, and emit an outcome in each modality.

    Args:
        A: for each modality, (outcome, parent factors…).
        B: for each factor, (next, parent factors…, control). One that no action moves may leave
            out the last axis.
        C: for each modality, (outcome,) or (time, outcome): utilities, whose last row holds from
            then on.
        D: for each factor, (state,): the prior at the start of a trial.
        E: (policy,): habits, with policies in the order of `itertools.product`.
        A_dependencies: the parents of each A. By default, every factor.
        B_dependencies: the parents of each B. By default, its own factor.
        actions: (action, factor): the controls that each action applies. By default, every mix.

    None stands for a flat C[m], D[f] or E. Any A, B, D or E may be a `Dirichlet`.
    """

    def __init__(
        self,
        A: Sequence[Array],
        B: Sequence[Array],
        C: Sequence[ArrayLike | None] | None = None,
        D: Sequence[Array | None] | None = None,
        E: Array | None = None,
        *,
        A_dependencies: Sequence[Sequence[int]] | None = None,
        B_dependencies: Sequence[Sequence[int]] | None = None,
        actions: ArrayLike | None = None,
    ) -> None:
        self.learnt: set[Key] = set()
        self.B = self._distributions("B", listed("B", B))
        self.states = tuple(len(array) for array in self.B)
        self.B_dependencies = self._dependencies("B", B_dependencies)
        for factor, parents in enumerate(self.B_dependencies):
            self.B[factor] = array = self.with_controls(factor, self.B[factor])
            shape = (len(array), *self.sizes(parents), array.shape[-1])
            require_shape(f"B[{factor}]", array, shape)

        self.A = self._distributions("A", listed("A", A))
        self.outcomes = tuple(len(array) for array in self.A)
        self.A_dependencies = self._dependencies("A", A_dependencies)
        for modality, parents in enumerate(self.A_dependencies):
            shape = (self.outcomes[modality], *self.sizes(parents))
            require_shape(f"A[{modality}]", self.A[modality], shape)

        priors = zip(listed("D", D, self.B), self.states, strict=True)
        self.D = self._distributions("D", [np.ones(n) / n if d is None else d for d, n in priors])
        for factor, array in enumerate(self.D):
            require_shape(f"D[{factor}]", array, (self.states[factor],))
        self.E = None if E is None else self._distribution("E", ("E", 0), E)
        self.C = [self.checked_utilities(*pair) for pair in enumerate(listed("C", C, self.A))]
        self.actions = self._actions(actions)
        self.actions.flags.writeable = False

    @classmethod
    def from_arrays(cls, arrays: Arrays | OffersArrays, **changes: Any) -> "Model":
        """The model that a task offers, such as `briefing.model`, learnt wherever it has counts.

        `changes` are keywords of `Model` that replace the task's.
        """
        if not isinstance(arrays, Arrays | OffersArrays):
            raise UsageError(f"A {type(arrays).__name__} offers no A, B, C and D.")
        given: dict[str, Any] = {letter: list(getattr(arrays, letter)) for letter in "ABCD"}
        for (letter, index), counts in arrays.counts.items():
            given[letter][index] = Dirichlet(counts)
        given.update(A_dependencies=arrays.A_dependencies, actions=arrays.actions)
        return cls(**given | changes)

    @classmethod
    def from_pymdp(cls, agent: Any, index: int = 0) -> "Model":
        """The model of a `pymdp.agent.Agent` or a `pymdp.legacy.agent.Agent`.

        `index` picks one of a batch. pA, pB and pD become `Dirichlet` counts, and a list of
        policies becomes `actions` and E. Settings, such as γ and the goals H, are not taken.
        """
        from aigym_agents.engine.exchange import model_arguments

        return cls(**model_arguments(agent, index))

    def to_pymdp(self, policy_len: int = 1, **options: Any) -> Any:
        """A `pymdp.agent.Agent` whose policies are in the engine's order.

        `policy_len` is the engine's `depth`, and `options` are further keywords of that class.
        """
        from aigym_agents.engine.exchange import pymdp_agent

        return pymdp_agent(self, policy_len, options)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return self

    def sizes(self, factors: Sequence[int]) -> list[int]:
        return [self.states[factor] for factor in factors]

    def array(self, letter: str, index: int) -> np.ndarray:
        """As given: counts if it is learnt, and otherwise probabilities."""
        arrays = {"A": self.A, "B": self.B, "D": self.D}
        if self.E is not None:
            arrays["E"] = [self.E]
        if letter not in arrays:
            raise unknown("array", letter, arrays)
        last = len(arrays[letter]) - 1
        return arrays[letter][checked(f"The index into {letter}", index, int, (0, last))]

    def prior_counts(self, letter: str, index: int) -> np.ndarray:
        array = self.array(letter, index)
        if (letter, index) not in self.learnt:
            raise UsageError(f"{letter}[{index}] has no counts: give it as Dirichlet(counts).")
        return array

    def with_controls(self, factor: int, array: np.ndarray, stacked: bool = False) -> np.ndarray:
        """A B[factor], or a stack of them, with the axis of controls that it may have left out."""
        bare = stacked + 1 + len(self.B_dependencies[factor])
        return array[..., None] if array.ndim == bare else array

    def checked_utilities(self, modality: int, utilities: ArrayLike | None) -> np.ndarray:
        """(time, outcome)"""
        name, outcomes = f"C[{modality}]", len(self.array("A", modality))
        array = checked_numbers(name, np.zeros(outcomes) if utilities is None else utilities)
        require_shape(name, array, (*array.shape[:-1][:1], outcomes))
        return np.atleast_2d(array)

    def count_policies(self, depth: int) -> int:
        """How many sequences of `depth` actions there are. Refuses too many, or a misfit E."""
        actions = len(self.actions)
        refuse_above(MAX_POLICIES, actions**depth, f"policies ({actions} actions, depth {depth})")
        if self.E is not None:
            require_shape("E", self.E, (actions**depth,))
        return actions**depth

    def _distributions(self, letter: str, arrays: list[Any]) -> list[np.ndarray]:
        return [self._distribution(f"{letter}[{n}]", (letter, n), a) for n, a in enumerate(arrays)]

    def _distribution(self, name: str, key: Key, array: Array) -> np.ndarray:
        if isinstance(array, Dirichlet):
            self.learnt.add(key)
            return checked_counts(name, array.counts)
        return checked_probabilities(name, array)

    def _dependencies(self, letter: str, given: Any) -> list[tuple[int, ...]]:
        factors, result = range(len(self.B)), []
        for index, some in enumerate(listed(f"{letter}_dependencies", given, vars(self)[letter])):
            name, default = f"{letter}_dependencies[{index}]", factors if letter == "A" else [index]
            parents = tuple(
                checked(f"A factor in {name}", factor, int, (0, factors[-1]))
                for factor in (default if some is None else listed(name, some))
            )
            if len(set(parents)) < len(parents):
                raise UsageError(f"{name} names a factor twice: {list(parents)}.")
            result.append(parents)
        return result

    def _actions(self, given: ArrayLike | None) -> np.ndarray:
        controls = [array.shape[-1] for array in self.B]
        if given is None:
            count = math.prod(controls)
            refuse_above(MAX_POLICIES, count, "actions", "List those that exist in `actions`.")
            return np.arange(count)[:, None] // (count // np.cumprod(controls)) % controls
        table = checked_numbers("actions", given)
        require_shape("actions", table, (len(table), len(controls)))
        wrong = (table < 0) | (table >= controls) | (table % 1 != 0)
        refuse_entry("actions", table, wrong, "which is no control of that factor's B")
        return table.astype(int)
