"""Spreads trials over processes or a Dask cluster. Outcomes come in the trials' order, the same either way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial

import joblib
from tqdm import tqdm

from simrobot.errors import SimRobotError
from simrobot_go2.push.judge import Outcome, run_trial
from simrobot_go2.push.trials import Trial
from simrobot_go2.simulation import ControllerError, Setup

_CONNECT_TIMEOUT = 10  # s


def run_trials(
    setup: Setup,
    trials: Sequence[Trial],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> list[Outcome]:
    """Run on `workers` processes (None: every core; 1: this process), or on the Dask cluster at `scheduler`."""
    _check(setup)
    outcomes = _on_cluster(setup, trials, scheduler) if scheduler else _on_cores(setup, trials, workers)
    hidden = None if progress else True  # None: shown on a terminal only
    return list(tqdm(outcomes, desc=setup.controller, total=len(trials), unit="trial", leave=False, disable=hidden))


def _on_cores(setup: Setup, trials: Sequence[Trial], workers: int | None) -> Iterator[Outcome]:
    cores = max(1, min(workers or joblib.cpu_count(), len(trials)))
    try:
        yield from joblib.Parallel(cores, return_as="generator")(joblib.delayed(run_trial)(setup, t) for t in trials)
    except BrokenExecutor:
        raise SimRobotError(f"A worker died while running {setup.controller!r}; --workers 1 shows how.") from None


def _on_cluster(setup: Setup, trials: Sequence[Trial], scheduler: str) -> Iterator[Outcome]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import get_address_host_port
    except ModuleNotFoundError:
        raise SimRobotError("--scheduler needs Dask; install this package's extra [dask].") from None
    try:
        get_address_host_port(scheduler)  # Given a malformed address, Client hangs as it is collected.
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SimRobotError(f"No Dask scheduler answers at {scheduler} ({error}); check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT)
        except TimeoutError:
            raise SimRobotError(f"The cluster at {scheduler} has no workers; start some with `dask worker`.") from None
        try:
            client.submit(_check, setup, pure=False).result()
            for future in client.map(partial(run_trial, setup), trials, pure=False):
                yield future.result()
        except (ImportError, KilledWorker, SimRobotError) as error:
            raise SimRobotError(
                f"The cluster cannot run {setup.controller!r} ({error}). "
                "Give every worker the same packages as here, and any policy file at the same path."
            ) from None


def _check(setup: Setup) -> None:
    """An unknown name or a bad policy file is the caller's mistake. A controller's own fault fails its trials."""
    with suppress(ControllerError):
        setup.make_controller()
