"""Running jobs on Dask distributed."""

import logging
import shutil
import signal
import sys
import tempfile
import threading
import uuid
import weakref
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, KilledWorker, LocalCluster
from distributed.comm import CommClosedError

from steadynorm.core.errors import InputError
from steadynorm.core.progress import stage
from steadynorm.engine.executor import Executor, SpanWork, collect, in_order, single_threaded_blas
from steadynorm.engine.scratch import VARIABLE, scratch_errors, scratch_folder

T = TypeVar("T")

_SECONDS_FOR_WORKERS = 120
_SECONDS_TO_STOP = 5


class Cluster(Executor):
    """A connection to a scheduler, and a folder shared with its workers. Both end when it does."""

    def __init__(self, address: str, local_workers: int) -> None:
        self._address = address
        _exit_on_sigterm()
        with ExitStack() as stack:
            parent = scratch_folder()
            with scratch_errors(parent):
                self._folder = Path(tempfile.mkdtemp(prefix="steadynorm-", dir=parent))
            stack.callback(shutil.rmtree, self._folder, ignore_errors=True)
            stack.enter_context(_without_tracebacks())
            target = address
            if address == "local":
                target = _local_cluster(local_workers, self._folder)
                stack.callback(target.close)
            self._client = _connect(target)
            stack.callback(self._client.close)
            _await_worker(self._client)
            if address == "local":
                self._client.run(_ignore_ctrl_c)
            self.close = weakref.finalize(self, stack.pop_all().close)

    @property
    def threads(self) -> int:
        with self._errors():
            return max(sum(self._client.nthreads().values()), 1)

    def new_path(self) -> Path:
        return self._folder / uuid.uuid4().hex

    def map(self, job: SpanWork[T], spans: Sequence[slice]) -> Generator[list[T]]:
        # The job goes through the shared folder: once for all its spans, and where no worker's
        # death can lose it. Removing the file tells the workers to stop.
        path = self.new_path()
        with scratch_errors(self._folder):
            path.write_bytes(cloudpickle.dumps(job))
        started: list[Any] = []

        def submit(span: slice) -> Any:
            started[:] = [future for future in started if future.status != "finished"]
            started.append(self._client.submit(_run, path, span, pure=False))
            return started[-1]

        try:
            with self._errors():
                for answers in in_order(submit, spans, self.threads):
                    if answers is None:
                        raise InputError(
                            "A worker cannot read the scratch folder.",
                            f"Set {VARIABLE} to a folder that all workers have under the same "
                            "path, and run them as the same user.",
                            self._folder.parent,
                        )
                    yield answers
        finally:
            path.unlink(missing_ok=True)
            # A task that wrote after the folder was removed would leave files behind.
            with suppress(TimeoutError, CancelledError):
                for future in started:
                    if not future.done():
                        future.exception(_SECONDS_TO_STOP)
            for future in started:  # the client would keep an error, and through it the matrices
                future.release()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "Several Dask workers died on the same task.",
                "Give the workers more memory, or lower --memory.",
                place=self._address,
            ) from error
        except Exception as error:
            # A client that has lost its scheduler fails in many ways, even by AttributeError.
            lost = isinstance(error, CancelledError | CommClosedError)
            if isinstance(error, InputError) or not (lost or self._client.status != "running"):
                raise
            raise InputError(
                "The connection to the Dask scheduler was lost.",
                "Start it again, and run again.",
                place=self._address,
            ) from error


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """The client logs its failures to reconnect, and the loss is already raised as one error."""

    def wanted(record: logging.LogRecord) -> bool:
        return record.levelno < logging.ERROR and not record.exc_info

    loggers = [logging.getLogger(f"distributed.{name}") for name in ("client", "batched", "core")]
    for logger in loggers:
        logger.addFilter(wanted)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(wanted)


def _local_cluster(workers: int, folder: Path) -> Any:
    # Even without a dashboard the scheduler serves HTTP, on every interface unless it is told.
    return LocalCluster(
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        n_workers=workers,
        threads_per_worker=1,
        local_directory=str(folder),
        silence_logs=logging.CRITICAL,
    )


def _connect(target: Any) -> Any:
    try:
        return Client(target, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {target!r}.",
            "Give --scheduler the address that `dask scheduler` prints, or 'local'.",
        ) from error


def _await_worker(client: Any) -> None:
    try:
        with stage("Waiting for a Dask worker"):
            client.wait_for_workers(1, timeout=_SECONDS_FOR_WORKERS)
    except TimeoutError as error:
        raise InputError(
            f"The Dask scheduler has had no worker for {_SECONDS_FOR_WORKERS} seconds.",
            "Start some with `dask worker ADDRESS`, and run again.",
        ) from error


def _exit_on_sigterm() -> None:
    """By default the signal ends Python at once, which would leave the shared folder behind."""
    in_main = threading.current_thread() is threading.main_thread()
    if in_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _ignore_ctrl_c() -> None:
    """On a local worker: the terminal signals it too, but it is for the client to stop it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run(path: Path, span: slice) -> list[Any] | None:
    """On a worker: one span's answers, or None if the job is not there to be read."""
    try:
        job = _load(path)
    except OSError:
        return None
    with single_threaded_blas():
        answers = collect(job, span, path.exists)
    return answers if path.exists() else None


@lru_cache(maxsize=2)
def _load(path: Path) -> Any:
    return cloudpickle.loads(path.read_bytes())
