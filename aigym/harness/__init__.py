"""Runs agents on tasks, and records the results."""
