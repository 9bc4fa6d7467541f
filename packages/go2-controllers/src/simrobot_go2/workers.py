"""Spreads jobs over processes or a Dask cluster. Results come in the jobs' order, the same either way."""

from __future__ import annotations

import logging
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

import loky
from tqdm import tqdm

from simrobot.commands import starting_workers, uninterrupted
from simrobot.errors import SimRobotError

Item = TypeVar("Item")
Result = TypeVar("Result")

PATIENCE = 10.0  # s that a cluster may be out of reach, or have no workers
_POLL = 0.5  # s
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_log = logging.getLogger(__name__)


class Workers:
    """A pool for a `with` block. Its processes start on first use, and end with this one, however that ends.

    Args:
        count: How many processes. None is one for every core, and 1 runs the jobs in this process.
        scheduler: The address of a Dask cluster, to use instead.
        progress: Whether a terminal shows a progress bar.
    """

    def __init__(self, count: int | None = None, scheduler: str | None = None, *, progress: bool = True) -> None:
        self.count: int = count or loky.cpu_count()
        self._scheduler = scheduler
        self._progress = progress
        self._pool: Any = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()
        self._pool = None

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str = "", unit: str = "trial"
    ) -> list[Result]:
        """Call `function` on each item. `label` and `unit` are for the progress bar.

        Raises:
            SimRobotError: A process died, or the cluster cannot finish the work.
        """
        if self._scheduler:
            results = self._on_cluster(function, items, self._scheduler)
        elif self.count > 1 and len(items) > 1:
            results = self._on_cores(function, items)
        else:
            results = map(function, items)
        hidden = None if self._progress else True  # None: shown on a terminal only
        return list(tqdm(results, desc=label, total=len(items), unit=unit, leave=False, disable=hidden))

    def _on_cores(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if self._pool is None:
            listening, held = multiprocessing.Pipe(duplex=False)
            self._cleanup.enter_context(listening)
            self._cleanup.enter_context(held)
            scratch = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="simrobot-"))
            self._pool = loky.ProcessPoolExecutor(
                self.count, initializer=_end_with_parent, initargs=(listening, scratch), env=_ONE_THREAD
            )
            self._cleanup.callback(self._pool.shutdown, kill_workers=True)
            with starting_workers():
                self._pool.submit(int)  # The first job starts them all.
        try:
            with uninterrupted():
                futures = [self._pool.submit(function, item) for item in items]
            for future in futures:
                yield future.result()
        except BrokenExecutor:
            raise SimRobotError("A worker process died; --workers 1 shows how.") from None

    def _on_cluster(self, function: Callable[[Item], Result], items: Sequence[Item], address: str) -> Iterator[Result]:
        if self._pool is None:
            self._pool = self._cleanup.enter_context(_Cluster(address))
        results: Iterator[Result] = self._pool.map(function, items)
        return results


def _end_with_parent(listening: Connection, scratch: str) -> None:
    """In a worker. Only the parent holds the pipe's other end, which the system closes even after SIGKILL."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    tempfile.tempdir = scratch  # A job that is cut short cannot remove its own files.

    def wait() -> None:
        with suppress(EOFError, OSError):
            listening.recv_bytes()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


class _Cluster:
    """A Dask client that gives up, with a message, where Dask itself would wait for ever."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import get_address_host_port
        except ModuleNotFoundError:
            raise SimRobotError("--scheduler needs Dask; install this package's extra [dask].") from None
        self._address = address
        try:
            get_address_host_port(address)  # Given a malformed address, Client hangs as it is collected.
            self._client: Any = Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise SimRobotError(f"No Dask scheduler answers at {address} ({error}); check the address.") from None
        self._workers = 0
        self._last_staffed = time.monotonic()

    def __enter__(self) -> Self:
        # Dask logs a lost connection with tracebacks, and `map` reports it too.
        self._dask_level = logging.getLogger("distributed.client").level
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):
            self._client.close()
        logging.getLogger("distributed.client").setLevel(self._dask_level)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            self._count_workers()
            for future in self._client.map(function, items, pure=False):
                yield self._wait_for(future)
        except (ImportError, KilledWorker) as error:
            raise SimRobotError(
                f"The cluster at {self._address} cannot run the jobs ({error}). "
                "Give every worker the same packages as here."
            ) from None
        except (OSError, CancelledError, ClosedClientError):
            raise SimRobotError(f"The Dask scheduler at {self._address} was lost; restart it and run again.") from None

    def _wait_for(self, future: Any) -> Any:
        while True:
            with suppress(TimeoutError):
                future.exception(timeout=_POLL)
            if future.done():
                return future.result()
            self._count_workers()

    def _count_workers(self) -> None:
        count = len(self._client.sync(self._client.scheduler.ncores, callback_timeout=PATIENCE))
        if count < self._workers:
            _log.warning("The cluster lost a worker, and has %d left. Its jobs will run again.", count)
        if count or self._workers:
            self._last_staffed = time.monotonic()
        self._workers = count
        if time.monotonic() - self._last_staffed > PATIENCE:
            raise SimRobotError(f"The cluster at {self._address} has no workers; start some with `dask worker`.")
