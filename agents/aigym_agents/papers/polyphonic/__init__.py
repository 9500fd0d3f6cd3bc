"""Experiments on the claims of the polyphonic paper."""
