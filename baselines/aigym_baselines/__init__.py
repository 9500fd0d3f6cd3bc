"""Reinforcement-learning baselines, with their settings and weights."""
