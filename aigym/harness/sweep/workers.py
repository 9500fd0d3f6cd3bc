"""Where work is done: in processes on this machine, or on a Dask cluster."""

import collections
import concurrent.futures
import contextlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence

import loky
import psutil

from aigym.errors import UsageError, require_extra
from aigym.harness.run import Run
from aigym.harness.sweep.work import Work, perform

Outcomes = Generator[tuple[Work, Run | str], None, None]
"""Each piece of work as it ends, with its run or its failure. Closing it stops the rest."""
Announce = Callable[[Sequence[Work]], None]
"""Told what is running, about once a second."""

CONNECT_SECONDS = 10
_DIED = "its process died, as it would on a crash or with no memory left."
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


class _Worker:
    """A process with a pool to itself, so that a crash or a hang costs only its own work."""

    def __init__(self) -> None:
        self.pool = worker_pool(1)

    def start(self, work: Work) -> concurrent.futures.Future:
        self.work, self.started = work, time.monotonic()
        return self.pool.submit(perform, work)

    def stop(self) -> None:
        self.pool.shutdown(kill_workers=True)  # an agent's threads would hold it open


def worker_pool(size: int, prepare: Callable[[], None] | None = None) -> loky.ProcessPoolExecutor:
    """Processes of one thread, each of which first calls `prepare`."""
    return loky.ProcessPoolExecutor(
        size, initializer=_serve, initargs=(os.getpid(), prepare), env=_ONE_THREAD
    )


def _serve(parent: int, prepare: Callable[[], None] | None) -> None:
    """A worker leaves Ctrl-C to its parent, and ends if that is killed."""

    def follow() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
    if prepare:
        prepare()


def on_this_machine(
    works: Sequence[Work], jobs: int, timeout: float | None, announce: Announce
) -> Outcomes:
    waiting = collections.deque(works)
    idle: list[_Worker] = []
    busy: dict[concurrent.futures.Future, _Worker] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker()
                busy[worker.start(waiting.popleft())] = worker
            announce([worker.work for worker in busy.values()])
            concurrent.futures.wait(busy, 1, concurrent.futures.FIRST_COMPLETED)
            for future, worker in list(busy.items()):
                if future.done() and not future.exception():
                    if isinstance(future.result(), Run):
                        idle.append(busy.pop(future))
                    else:  # whatever went wrong may have left its mark in the process
                        busy.pop(future).stop()
                    yield worker.work, future.result()
                elif future.done() or (timeout and time.monotonic() - worker.started > timeout):
                    cause = (
                        _DIED if future.done() else f"it did not end within {timeout:g} seconds."
                    )
                    busy.pop(future).stop()
                    yield worker.work, worker.work.failure(cause)
    finally:
        for worker in (*idle, *busy.values()):
            worker.stop()


def _in_a_new_process(work: Work, timeout: float | None) -> Run | str:
    """A cluster's workers outlive a command. A new process cannot hold an older agent's code."""
    multiprocessing.current_process().daemon = False  # or it could start none
    with contextlib.closing(on_this_machine([work], 1, timeout, lambda works: None)) as outcomes:
        return next(outcomes)[1]


def on_cluster(
    works: Sequence[Work], address: str, timeout: float | None, announce: Announce
) -> Outcomes:
    """Dask gives a lost worker's work to another."""
    require_extra("cluster", "--scheduler")
    import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address!r}: {error}") from None
    with client:
        futures = {
            client.submit(_in_a_new_process, work, timeout, pure=False, priority=-index): work
            for index, work in enumerate(works)
        }
        while futures:
            running = {key for keys in client.call_stack().values() for key in keys}
            announce([work for future, work in futures.items() if future.key in running])
            with contextlib.suppress(TimeoutError), client.as_current():
                distributed.wait(list(futures), 1, "FIRST_COMPLETED")
            for future in [future for future in futures if future.done()]:
                work = futures.pop(future)
                try:
                    outcome = future.result()
                except distributed.KilledWorker:
                    outcome = work.failure(_DIED)
                except Exception as error:
                    outcome = work.failure(f"the cluster raised {error!r}")
                yield work, outcome
