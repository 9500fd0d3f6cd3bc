"""Random models, and their maths by enumeration over every joint state, with no shared code."""

import itertools

import numpy as np
from scipy import special

from aigym_agents.engine import Dirichlet, Likelihood, Model


def mean(values):
    return values / values.sum(axis=0)


def random_model(rng, senses=None, causes=None, states=(3, 2, 2), zeros=0.4, times=4, fixed=0.0):
    """Parents that are not given are drawn. A share `fixed` of the arrays is not learnt."""
    factors, controls = range(len(states)), [2, 2, 1][: len(states)]

    def some():
        return rng.permutation(factors)[: rng.integers(1, 3)].tolist()

    def array(*shape):
        values = rng.uniform(0.2, 3, shape) * (rng.random(shape) >= zeros)
        values[0] += values.sum(axis=0) == 0
        return mean(values) if rng.random() < fixed else Dirichlet(values)

    senses = senses or [some(), some()]
    causes = causes or [some() if rng.random() < 0.4 else [f] for f in factors]
    B = [array(states[f], *(states[p] for p in causes[f]), controls[f]) for f in factors]
    if causes[-1] == [factors[-1]] and rng.random() < fixed:
        B[-1] = np.eye(states[-1])[..., None].repeat(controls[-1], axis=2)
    return Model(
        A=[array(3, *(states[f] for f in parents)) for parents in senses],
        B=B,
        C=[rng.normal(size=(times, 3)) for _ in senses],
        D=[array(n) for n in states],
        A_dependencies=senses,
        B_dependencies=causes,
    )


def replay(engine, outcomes, actions):
    engine.start(outcomes[0])
    for action, seen in zip(actions, outcomes[1:], strict=True):
        engine.observe(action, seen)
    return engine


def spm_novelty(counts):
    return np.divide(1 - mean(counts), 2 * counts, out=np.zeros_like(counts), where=counts > 0)


class Flat:
    """The same model with one factor, whose states are the joint states."""

    def __init__(self, model):
        self.model = model
        self.levels = np.indices(model.states).reshape(len(model.states), -1)
        self.D = np.prod([mean(d)[own] for d, own in zip(model.D, self.levels, strict=True)], 0)
        self.A = [self.sense(m, mean(a)) for m, a in enumerate(model.A)]
        self.B = [
            np.prod([self.move(f, mean(b), u)[self.levels[f]] for f, b in enumerate(model.B)], 0)
            for u in range(len(model.actions))
        ]

    def sense(self, modality, array):
        """(outcome, joint state)"""
        return array[:, *self.levels[list(self.model.A_dependencies[modality])]]

    def move(self, factor, array, action):
        """(the factor's next state, joint state)"""
        parents = self.levels[list(self.model.B_dependencies[factor])]
        return array[..., self.model.actions[action, factor]][:, *parents]

    def play(self, rng, steps):
        """Outcomes and actions that the model itself could have produced."""
        actions, outcomes, chances = rng.integers(len(self.B), size=steps).tolist(), [], self.D
        for action in [*actions, 0]:
            state = rng.choice(len(chances), p=chances)
            outcomes.append([rng.choice(len(a), p=a[:, state]) for a in self.A])
            chances = self.B[action][:, state]
        return outcomes, actions

    def emitted(self, modality, seen):
        """(outcome, joint state): P(outcome, what was seen | state), up to a constant."""
        a = self.A[modality]
        if isinstance(seen, Likelihood):
            return seen.weights[:, None] * a
        if np.ndim(seen):
            return seen[:, None] * np.prod(a ** seen[:, None], axis=0)
        return a * (np.arange(len(a)) == seen)[:, None]

    def paths(self, outcomes, actions, prior=None):
        """P(outcomes, states), with an axis for each step's joint state."""
        weights = self.D if prior is None else prior
        for step, seen in enumerate(outcomes):
            weights = weights[..., None] * self.B[actions[step - 1]].T if step else weights
            for modality, outcome in enumerate(seen):
                if outcome is not None:
                    weights = weights * self.emitted(modality, outcome).sum(axis=0)
        return weights

    def smoothed(self, paths):
        """(step, joint state)"""
        axes = range(paths.ndim)
        return np.array([np.einsum(paths, axes, [step]) for step in axes]) / paths.sum()

    def expected_counts(self, outcomes, actions):
        model, levels, paths = self.model, self.levels, self.paths(outcomes, actions)
        counts = {(x, n): np.zeros(a.shape) for x in "ABD" for n, a in enumerate(vars(model)[x])}
        beliefs = self.smoothed(paths)
        for step, state in np.ndindex(beliefs.shape):
            for m, seen in enumerate(outcomes[step]):
                if seen is not None and beliefs[step, state] > 0:
                    column = levels[list(model.A_dependencies[m]), state]
                    shares = mean(self.emitted(m, seen)[:, state])
                    counts["A", m][:, *column] += beliefs[step, state] * shares
        for f, parents in enumerate(model.B_dependencies):
            np.add.at(counts["D", f], levels[f], beliefs[0])
            for step, action in enumerate(actions):
                pairs = np.einsum(paths, range(paths.ndim), [step + 1, step]) / paths.sum()
                index = levels[f, :, None], *levels[list(parents)], model.actions[action, f]
                np.add.at(counts["B", f], index, pairs)
        return counts

    def terms(self, belief, action, time):
        """The utility, salience and novelty of one step, and the belief that it predicts."""
        model, ahead, terms = self.model, self.B[action] @ belief, np.zeros(3)
        for m, (a, utilities) in enumerate(zip(self.A, model.C, strict=True)):
            outcomes = a @ ahead
            terms[0] += outcomes @ utilities[min(time + 1, len(utilities) - 1)]
            terms[1] += special.rel_entr(a * ahead, np.outer(outcomes, ahead)).sum()
            if ("A", m) in model.learnt:
                terms[2] += outcomes @ self.sense(m, spm_novelty(model.A[m])) @ ahead
        for f, b in enumerate(model.B):
            if ("B", f) in model.learnt:
                own = np.bincount(self.levels[f], ahead)
                terms[2] += own @ self.move(f, spm_novelty(b), action) @ belief
        return terms, ahead

    def policy_terms(self, belief, depth, time):
        """(policy, term)"""
        if depth == 0:
            return np.zeros((1, 3))
        steps = [self.terms(belief, action, time) for action in range(len(self.B))]
        return np.vstack([now + self.policy_terms(b, depth - 1, time + 1) for now, b in steps])

    def sophisticated_terms(self, belief, depth, time):
        """(action, term), with no pruning."""
        result = []
        for action in range(len(self.B)):
            terms, ahead = self.terms(belief, action, time)
            for rows in itertools.product(*self.A) if depth > 1 else ():
                joint = ahead * np.prod(rows, axis=0)
                if joint.any():
                    later = self.sophisticated_terms(mean(joint), depth - 1, time + 1)
                    terms += joint.sum() * special.softmax(later.sum(axis=1)) @ later
            result.append(terms)
        return np.array(result)
