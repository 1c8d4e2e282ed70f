"""Which store a new matrix goes to: memory while there is room, then disk; Zarr on a cluster."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steadynorm.core.types import Floats
from steadynorm.engine.budget import Budget
from steadynorm.engine.executor import Executor, Threads
from steadynorm.engine.scratch import DiskStore, mapped_table, scratch_folder
from steadynorm.engine.store import MemoryStore, WritableStore


@dataclass(frozen=True)
class Place:
    shape: tuple[int, int]
    in_memory: bool
    create: Callable[[tuple[int, int]], WritableStore]  # given the rows and columns of a tile


class Workspace(ABC):
    executor: Executor
    chunk_values: int
    slab_values: int

    def __init__(self, budget: Budget) -> None:
        self.room = budget.matrices
        self._held: weakref.WeakValueDictionary[int, Floats] = weakref.WeakValueDictionary()

    @abstractmethod
    def reserve(self, shape: tuple[int, int]) -> Place: ...

    def blank_table(self, shape: tuple[int, int]) -> Floats:
        values = self._allocate(shape)
        return mapped_table(shape) if values is None else values

    def _allocate(self, shape: tuple[int, int]) -> Floats | None:
        """In this process's memory, if there is room."""
        if 8 * shape[0] * shape[1] + sum(each.nbytes for each in self._held.values()) > self.room:
            return None
        values = np.empty(shape, order="F")
        self._held[id(values)] = values
        return values


class OneMachine(Workspace):
    def __init__(self, budget: Budget, threads: int, chunk_values: int) -> None:
        super().__init__(budget)
        self.executor = Threads(threads)
        self.chunk_values = chunk_values
        self.slab_values = max(budget.slab_values(threads), chunk_values)

    def reserve(self, shape: tuple[int, int]) -> Place:
        if (values := self._allocate(shape)) is None:
            return Place(shape, False, lambda tile: DiskStore(scratch_folder(), shape, tile[1]))
        store = MemoryStore(values)
        return Place(shape, True, lambda _: store)


class OnCluster(Workspace):
    def __init__(self, address: str, budget: Budget, threads: int, chunk_values: int) -> None:
        from steadynorm.engine.cluster import Cluster

        super().__init__(budget)
        self.executor = self.cluster = Cluster(address, threads)
        self.chunk_values = chunk_values
        self.slab_values = max(budget.slab_values(1), chunk_values)

    def reserve(self, shape: tuple[int, int]) -> Place:
        from steadynorm.engine.zarr_store import ZarrStore

        return Place(shape, False, lambda tile: ZarrStore(self.cluster.new_path(), shape, tile))
