"""Lets a person play a task on an agent's terms, and records what they do."""

from aigym.play.game import play

__all__ = ["play"]
