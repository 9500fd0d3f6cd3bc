"""Where work is done: in processes on this machine, or on a Dask cluster."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any

from aigym.errors import UsageError, require_extra
from aigym.harness.work import Checkpoint, Work, perform, perform_on_cluster

Outcomes = Generator[tuple[Work, Checkpoint | str], None, None]
"""Each piece of work as it ends, with its run or its failure. Closing it stops the rest."""

CONNECT_SECONDS = 10
_DIED = "its process died, as it would on a crash or with no memory left."
_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA")


def available_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def on_this_machine(works: Sequence[Work], jobs: int) -> Outcomes:
    """One death breaks a whole pool, so a lone worker then finds which work was the cause."""
    pending, width = dict(enumerate(works)), jobs
    while pending:
        width = min(width, len(pending))
        with _pool(width) as pool, contextlib.suppress(BrokenProcessPool):
            with _inherited_by_workers():
                futures = {pool.submit(perform, work): index for index, work in pending.items()}
            for future in as_completed(futures):
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield pending.pop(futures[future]), future.result()
        if pending and width == 1:
            culprit = pending.pop(min(pending))
            yield culprit, culprit.failure(_DIED)
        width = jobs if width == 1 else 1


@contextlib.contextmanager
def _pool(width: int) -> Iterator[ProcessPoolExecutor]:
    """Its workers end when the lifeline closes: on leaving, or if this process is killed."""
    context = multiprocessing.get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    with theirs, ProcessPoolExecutor(width, context, _hold, (theirs,)) as pool:
        try:
            yield pool
            pool.shutdown()
        finally:
            ours.close()


def _hold(lifeline: Any) -> None:
    def wait() -> None:
        with contextlib.suppress(OSError):
            lifeline.poll(None)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@contextlib.contextmanager
def _inherited_by_workers() -> Iterator[None]:
    """Processes started meanwhile compute on one thread, and leave Ctrl-C to this one."""
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, handler)
        for name in (f"{library}_NUM_THREADS" for library in _THREAD_LIMITS):
            if name in os.environ:
                restore.callback(os.environ.update, {name: os.environ[name]})
            restore.callback(os.environ.pop, name)
            os.environ[name] = "1"
        yield


def on_cluster(works: Sequence[Work], address: str) -> Outcomes:
    """Dask gives a lost worker's work to another."""
    require_extra("cluster", "--scheduler")
    import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address!r}: {error}") from None
    with client:
        futures = {
            client.submit(perform_on_cluster, work, pure=False, priority=-index): work
            for index, work in enumerate(works)
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            work = futures.pop(future)
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = work.failure(_DIED)
            except Exception as error:
                outcome = work.failure(f"the cluster raised {error!r}")
            yield work, outcome
