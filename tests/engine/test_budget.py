from dataclasses import replace

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from threadpoolctl import ThreadpoolController, threadpool_limits

import steadynorm as sn
from benchmarks.planted import many_groups
from steadynorm import normalization
from steadynorm.core.errors import InputError
from steadynorm.core.mapped import mapped_file
from steadynorm.engine import engine as engine_module
from steadynorm.engine.budget import free_memory, parse_size
from steadynorm.engine.engine import Engine
from steadynorm.methods import median
from tests.support.engines import stored


@pytest.mark.parametrize(
    ("text", "size"),
    [("600MB", 6e8), (" 2 gb ", 2e9), ("1.5G", 1.5e9), ("4KiB", 4096), ("12B", 12), (4e9, 4e9)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "lots", "600", "-1GB", "0MB", "1,5GB", 0, float("nan")])
def test_what_is_not_a_size_is_refused(text):
    with pytest.raises(InputError, match="such as 600MB"):
        Engine(memory=text)


def test_no_threads_is_refused():
    with pytest.raises(InputError, match="--threads"):
        Engine(threads=0)


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/job/step",
            "sys/fs/cgroup/job/step/memory.max": "max",
            "sys/fs/cgroup/job/memory.max": "9000",
            "sys/fs/cgroup/job/memory.stat": "anon 2000\nfile 6000",
        },
        {
            "proc/self/cgroup": "5:cpu:/other\n4:memory:/docker/not-mounted-inside",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "9000",
            "sys/fs/cgroup/memory/memory.stat": "total_cache 6000\ntotal_rss 2000",
        },
    ],
    ids=["version 2", "version 1"],
)
def test_free_memory_respects_a_cgroup_limit(tmp_path, files):
    assert free_memory(tmp_path) > 10**6
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert free_memory(tmp_path) == 7000


def test_matrices_go_to_disk_past_the_limit_and_come_back_when_there_is_room():
    engine, values = Engine(memory="1600kB"), np.zeros((1000, 10))
    matrices = [stored(engine, values) for _ in range(3)]
    assert [matrix.store.in_memory for matrix in matrices] == [True, True, False]
    del matrices
    assert stored(engine, values).store.in_memory


def test_by_default_the_result_of_a_held_matrix_stays_in_memory_if_it_can(monkeypatch):
    monkeypatch.setattr("steadynorm.engine.budget.DEFAULT_CAP", 1000)
    values = np.zeros((1000, 10))
    assert not stored(Engine(), values).store.in_memory
    assert Engine().wrap(values).take_rows(np.arange(1000)).store.in_memory
    monkeypatch.setattr(engine_module, "free_memory", lambda: 100_000)
    assert not Engine().wrap(values).take_rows(np.arange(1000)).store.in_memory


@pytest.mark.parametrize(
    ("side", "threads", "used"), [(640, None, 16), (2600, None, 3), (9000, None, 1), (2600, 8, 8)]
)
def test_large_chips_are_read_by_fewer_threads(monkeypatch, side, threads, used):
    monkeypatch.setattr(engine_module, "usable_cores", lambda: 16)
    engine = Engine(memory="4GB", threads=threads)
    engine.expect_chips(side**2)
    assert stored(engine, np.ones((2, 2))).space.executor.threads == used


def test_the_tests_of_many_contrasts_stay_on_disk_past_the_limit():
    values, groups = many_groups(300, 8, 3)
    free, limited = (
        sn.normalize(values, groups=groups, method="median", memory=memory)
        for memory in (None, "100kB")
    )
    assert mapped_file(free.analysis.changes[0].statistics) is None
    assert mapped_file(limited.analysis.changes[0].statistics) is not None
    assert_frame_equal(sn.differential(limited), sn.differential(free))


def test_a_fit_leaves_no_work_to_the_threads_of_blas(monkeypatch):
    seen = []

    def fit(task):
        seen.extend(pool["num_threads"] for pool in ThreadpoolController().info())
        return median.METHOD.fit(task)

    monkeypatch.setattr(normalization, "find_method", lambda _: replace(median.METHOD, fit=fit))
    with threadpool_limits(2, "blas"), threadpool_limits(1, "openmp"):
        sn.normalize(many_groups(300, 2, 3)[0])
    assert set(seen) == {1}
