"""A package a paper, each with `reproduce(folder, quick=False)`, which returns a `Report`."""
