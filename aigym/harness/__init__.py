"""Plays agents on tasks.

Here are an entrant, its job and its evaluation. `storage` holds results, `sweep` runs many jobs
in parallel, and `watch` animates one.
"""
