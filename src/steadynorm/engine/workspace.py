"""Which store a new matrix goes to: memory while there is room, then disk; Zarr on a cluster."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steadynorm.engine.budget import Budget
from steadynorm.engine.executor import Executor, Threads
from steadynorm.engine.scratch import DiskStore, scratch_folder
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

    @abstractmethod
    def reserve(self, shape: tuple[int, int]) -> Place: ...


class OneMachine(Workspace):
    def __init__(self, budget: Budget, threads: int, chunk_values: int) -> None:
        self.executor = Threads(threads)
        self.chunk_values = chunk_values
        self.slab_values = max(budget.slab_values(threads), chunk_values)
        self.room = budget.matrices
        self._held: weakref.WeakSet[MemoryStore] = weakref.WeakSet()

    def reserve(self, shape: tuple[int, int]) -> Place:
        shapes = [shape, *(store.shape for store in self._held)]
        if sum(8 * rows * columns for rows, columns in shapes) > self.room:
            return Place(shape, False, lambda tile: DiskStore(scratch_folder(), shape, tile[1]))
        store = MemoryStore(np.empty(shape, order="F"))
        self._held.add(store)
        return Place(shape, True, lambda _: store)


class OnCluster(Workspace):
    def __init__(self, address: str, budget: Budget, threads: int, chunk_values: int) -> None:
        from steadynorm.engine.cluster import Cluster

        self.executor = self.cluster = Cluster(address, threads)
        self.chunk_values = chunk_values
        self.slab_values = max(budget.slab_values(1), chunk_values)

    def reserve(self, shape: tuple[int, int]) -> Place:
        from steadynorm.engine.zarr_store import ZarrStore

        return Place(shape, False, lambda tile: ZarrStore(self.cluster.new_path(), shape, tile))
