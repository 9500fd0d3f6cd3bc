"""The random streams that an agent may draw from."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np

from aigym.harness.storage.plain import digest


def agent_stream(run: int, seed: int, *seat: int) -> np.random.Generator:
    """Hashed, as a generator shows its seed, and this one would rebuild the hidden problem."""
    return np.random.default_rng(int(digest([run, int(seed), *seat]), 16))


@contextlib.contextmanager
def global_streams(*entropy: object) -> Iterator[None]:
    """Seeds the global generators of `random`, NumPy and torch, and then puts them back."""
    seed = int(digest(["global", *entropy]), 16)
    with contextlib.ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            on_gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
            for generator in (torch.default_generator, *on_gpus):
                restore.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
        yield
