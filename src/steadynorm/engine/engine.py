"""Makes matrices, and decides where they are kept and where their passes run."""

from collections.abc import Callable, Sequence

import numpy as np

from steadynorm.core.errors import InputError, import_extra
from steadynorm.core.mapped import mapped_file
from steadynorm.core.matrix import Matrix
from steadynorm.core.types import Floats
from steadynorm.engine.budget import (
    Budget,
    budget_for,
    free_memory,
    parse_size,
    usable_cores,
)
from steadynorm.engine.executor import Threads
from steadynorm.engine.store import MappedStore, MemoryStore
from steadynorm.engine.stored_matrix import StoredMatrix
from steadynorm.engine.workspace import OnCluster, OneMachine, Workspace


class Engine:
    """`memory` is in bytes, or text such as "600MB". `scheduler` is a Dask address, or "local".

    `chunk_values` is about how many values a pass hands to its work at a time.
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        memory: int | str | None = None,
        scheduler: str | None = None,
        chunk_values: int = 1 << 17,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"{threads} is not a number of threads.", "Give --threads 1 or more.")
        self._limited = memory is not None
        self._ceiling = free_memory() // 2 if memory is None else parse_size(memory)
        budget = budget_for(memory)
        self._threads_given = threads is not None
        self.threads = threads or min(usable_cores(), budget.threads)
        self._space: Workspace
        if not scheduler:
            self._space = OneMachine(budget, self.threads, chunk_values)
        else:
            for module in ("distributed", "zarr"):
                import_extra(module, "dask", "Running on a cluster")
            self._space = OnCluster(scheduler, budget, self.threads, chunk_values)

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *_: object) -> None:
        """Let go of a cluster and its matrices now, and not only when the last is dropped."""
        if isinstance(self._space, OnCluster):
            self._space.cluster.close()

    def wrap(self, values: Floats) -> Matrix:
        """A matrix over the caller's values, which are not copied unless a cluster needs them."""
        values = np.asarray(values)
        store = MemoryStore(values) if mapped_file(values) is None else MappedStore(values)
        matrix = StoredMatrix(self._space, store)
        if not isinstance(self._space, OneMachine):
            return matrix.stored_copy()
        if store.in_memory and not self._limited:
            # Whoever holds a large matrix will want the result in memory too.
            wanted = min(4 * 8 * values.size, self._ceiling)
            self._space.room = max(self._space.room, wanted)
        return matrix

    def expect_chips(self, cells: int) -> None:
        """Use no more threads than have room for a chip each, unless their number was given."""
        if isinstance(self._space, OneMachine) and not self._threads_given:
            self.threads = min(self.threads, Budget(self._ceiling).chips_at_once(cells))
            self._space.executor = Threads(self.threads)

    def build(self, rows: int, readers: Sequence[Callable[[], Floats]]) -> Matrix:
        """A matrix with one column from each reader."""
        return StoredMatrix.from_readers(self._space, rows, readers)
