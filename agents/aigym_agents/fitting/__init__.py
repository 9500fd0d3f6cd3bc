"""Fits agents to people's choices, and compares them as explanations."""

from aigym_agents.fitting.data import DataWarning, Subject
from aigym_agents.fitting.laplace import Prior, fit_precision
from aigym_agents.fitting.procedure import fit, read_subjects
from aigym_agents.fitting.result import Fit
from aigym_agents.fitting.selection import select_models
from aigym_agents.fitting.simulation import simulate

__all__ = [
    "DataWarning",
    "Fit",
    "Prior",
    "Subject",
    "fit",
    "fit_precision",
    "read_subjects",
    "select_models",
    "simulate",
]
