"""Fits agents to the choices of people and animals, and compares them as explanations."""

from aigym.tasks.rows import DataWarning
from aigym_agents.fitting.data import Subject
from aigym_agents.fitting.laplace import fit_precision
from aigym_agents.fitting.parameters import Between, Prior
from aigym_agents.fitting.procedure import ConvergenceWarning, fit
from aigym_agents.fitting.reading import read_subjects
from aigym_agents.fitting.recovery import Recovery, recover
from aigym_agents.fitting.result import Fit
from aigym_agents.fitting.selection import select_models
from aigym_agents.fitting.simulation import simulate

__all__ = [
    "Between",
    "ConvergenceWarning",
    "DataWarning",
    "Fit",
    "Prior",
    "Recovery",
    "Subject",
    "fit",
    "fit_precision",
    "read_subjects",
    "recover",
    "select_models",
    "simulate",
]
