"""Running a job on each of a list of spans, and doing so on threads."""

import os
import sys
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import Protocol, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
_THREAD_NAME = "steadynorm-pass"
_passes = 0


SpanWork = Callable[
    [slice], Iterator[T]
]  # yields an answer per chunk, and can be stopped between them


class Executor(ABC):
    @property
    @abstractmethod
    def threads(self) -> int:
        """How many spans can be worked on at once."""

    @abstractmethod
    def map(self, job: SpanWork[T], spans: Sequence[slice]) -> Generator[list[T]]:
        """Yield each span's answers in order. An error, or closing, stops what is under way."""


class Pending(Protocol[T_co]):
    def result(self) -> T_co: ...


def in_order(
    submit: Callable[[slice], Pending[T]], spans: Sequence[slice], threads: int
) -> Iterator[T]:
    """Keep the threads busy, but never far enough ahead of the reader for answers to pile up."""
    waiting = iter(spans)
    window = deque(map(submit, islice(waiting, 2 * threads)))
    while window:
        answer = window.popleft().result()
        window.extend(map(submit, islice(waiting, 1)))
        yield answer


def collect(job: SpanWork[T], span: slice, wanted: Callable[[], bool]) -> list[T]:
    """The answers for one span, cut short once they are no longer wanted."""
    answers: list[T] = []
    if wanted():
        for answer in job(span):
            answers.append(answer)
            if not wanted():
                break
    return answers


class Threads(Executor):
    def __init__(self, threads: int) -> None:
        self._threads = threads

    @property
    def threads(self) -> int:
        return self._threads

    def map(self, job: SpanWork[T], spans: Sequence[slice]) -> Generator[list[T]]:
        # A pass inside a pass would wait for the threads that it is itself holding.
        nested = threading.current_thread().name.startswith(_THREAD_NAME)
        with single_threaded_blas():
            if nested or min(self._threads, len(spans)) <= 1:
                yield from (list(job(span)) for span in spans)
                return
            pool, wanted = _pool(self._threads), threading.Event()
            wanted.set()
            try:
                yield from in_order(
                    lambda span: pool.submit(collect, job, span, wanted.is_set),
                    spans,
                    self._threads,
                )
            finally:
                wanted.clear()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, _THREAD_NAME)


if hasattr(os, "register_at_fork"):  # a forked child has its parent's pools without their threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


# The limit is the whole process's, and passes may overlap: the last to end lifts it.
_lock = threading.RLock()
_limits = ExitStack()


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only when scipy brings its own."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    global _passes
    with _lock:
        if not _passes:
            _limits.enter_context(_libraries("scipy.linalg" in sys.modules).limit(limits=1))
        _passes += 1
    try:
        yield
    finally:
        with _lock:
            _passes -= 1
            if not _passes:
                _limits.close()
