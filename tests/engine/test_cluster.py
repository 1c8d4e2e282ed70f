import gc
import logging
import os
import signal
import socket
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest

from steadynorm.core.errors import AmbiguityError, InputError
from steadynorm.engine.engine import Engine
from tests.support.dask_cluster import dask_cluster, hosts_in_use
from tests.support.engines import check_every_pass, stored

VALUES = np.random.default_rng(0).normal(size=(90, 12))


@pytest.fixture
def engine(cluster):
    with Engine(scheduler=cluster.address, memory=1, chunk_values=200) as connected:
        yield connected


@pytest.mark.parametrize("options", [{}, {"memory": 1, "chunk_values": 300}])
def test_every_pass_gives_numpys_answer(cluster, options):
    with Engine(scheduler=cluster.address, **options) as engine:
        check_every_pass(engine.wrap(VALUES), VALUES)


def test_the_work_is_done_by_both_workers_and_on_loopback_only(cluster, engine):
    matrix = stored(engine, VALUES)
    assert set(matrix.over_arrays(lambda *_: os.getpid())) == cluster.worker_ids()
    assert hosts_in_use([cluster.processes[0].pid, *cluster.worker_ids()]) == {"127.0.0.1"}


def test_the_client_never_holds_the_matrix(cluster):
    rows, arrays = 50_000, 100
    with Engine(scheduler=cluster.address) as engine:
        engine.wrap(VALUES)  # loads Zarr
        tracemalloc.start()
        try:
            matrix = engine.build(rows, [lambda: np.ones(rows)] * arrays)
            doubled = matrix.transform_genes(lambda _, part: 2 * part)
            total = doubled.sum_over_arrays(lambda _, part: part.sum(axis=1))
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert np.all(total == 2 * arrays)
    assert peak < 8 * rows * arrays / 4


def test_an_error_arrives_intact_and_leaves_no_files(engine, folder):
    def work(span, part):
        if span.start >= 4:
            raise AmbiguityError("Cause.", "Remedy.", Path("a.cel"), "line 3")
        return part

    with pytest.raises(AmbiguityError, match=r"^a\.cel, line 3: Cause\. Remedy\.$"):
        engine.wrap(VALUES).transform_arrays(work)
    for _ in range(300):  # Dask lets go of the error, which holds the matrices, in its own thread
        gc.collect()
        if not list(folder.glob("*/*")):
            break
        time.sleep(0.05)
    assert not list(folder.glob("*/*"))


def test_no_task_outlives_a_failed_pass(cluster, engine, tmp_path):
    began, ended = tmp_path / "began", tmp_path / "ended"

    def work(span, _):
        if span.start:
            began.touch()
            time.sleep(0.5)
            return ended.touch()
        for _ in range(600):  # until the other worker is under way
            if not began.exists():
                time.sleep(0.05)
        raise InputError("Cause.", "Remedy.")

    with pytest.raises(InputError, match="Cause"):
        list(engine.wrap(VALUES).over_arrays(work))
    assert ended.exists()


def test_files_go_with_their_matrix_and_the_folder_with_the_engine(cluster, folder):
    engine = Engine(scheduler=cluster.address)
    kept, dropped = engine.wrap(VALUES), engine.wrap(VALUES)
    del engine
    assert len(list(folder.glob("*/*"))) == 2
    del dropped
    assert len(list(folder.glob("*/*"))) == 1
    assert np.array_equal(kept.per_gene(lambda _, part: part), VALUES)
    del kept
    gc.collect()
    assert not list(folder.iterdir())


@pytest.mark.parametrize("harm", [Path.unlink, lambda tile: tile.write_bytes(bytes(8))])
def test_a_lost_tile_is_an_error_and_not_zeros(engine, folder, harm):
    matrix = engine.wrap(VALUES)
    harm(next(folder.glob("*/*/c/0/0")))
    with pytest.raises(InputError, match="missing from the scratch folder"):
        matrix.per_array(lambda _, part: part[0])


def test_a_folder_that_workers_cannot_see_is_a_clear_error(engine, monkeypatch):
    matrix = engine.wrap(VALUES)
    monkeypatch.setattr(Path, "write_bytes", lambda *_: None)
    with pytest.raises(InputError, match=r"worker cannot read the scratch.*STEADYNORM_SCRATCH"):
        matrix.per_array(lambda _, part: part[0])


def test_an_address_without_a_scheduler_is_a_clear_error(folder):
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            Engine(scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert not list(folder.iterdir())


def test_a_scheduler_without_workers_or_that_dies_is_a_clear_error(tmp_path, folder, monkeypatch):
    monkeypatch.setattr("steadynorm.engine.cluster._SECONDS_FOR_WORKERS", 0.1)
    logged = []
    monkeypatch.setattr(logging.getLogger("distributed.client"), "callHandlers", logged.append)
    quick = dask.config.set({"distributed.comm.timeouts.connect": "2s"})
    with dask_cluster(tmp_path, workers=0) as own, quick:
        with pytest.raises(InputError, match="no worker"):
            Engine(scheduler=own.address)
        own.add_workers(1)
        scheduler = own.processes[0].pid
        with Engine(scheduler=own.address) as engine:
            with pytest.raises(InputError, match="was lost"):
                engine.build(3, [lambda: psutil.Process(scheduler).kill() or np.ones(3)])
            for _ in range(15):  # while the client tries to reconnect, and after it has given up
                time.sleep(0.2)
                with pytest.raises(InputError, match="was lost"):
                    engine.build(3, [lambda: np.ones(3)])
    assert not logged
    assert not list(folder.iterdir())


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "zarr", None)
    with pytest.raises(InputError, match="'dask' extra"):
        Engine(scheduler="local")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_a_local_cluster_stays_on_loopback_and_ends_with_its_process(folder):
    script = (
        "import numpy as np; from steadynorm.engine.engine import Engine\n"
        "matrix = Engine(scheduler='local', threads=1).wrap(np.ones((9, 9)))\n"
        "print(matrix.sum_over_arrays(lambda _, part: part.sum()), flush=True); input()"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as child:
        assert child.stdout.readline() == "81.0\n"
        helpers = psutil.Process(child.pid).children(recursive=True)
        assert hosts_in_use([child.pid, *(helper.pid for helper in helpers)]) == {"127.0.0.1"}
        assert list(folder.iterdir())
        child.terminate()
        assert child.wait() == 128 + signal.SIGTERM
        assert child.stderr.read() == ""
    assert not list(folder.iterdir())


def test_the_answer_survives_a_worker_killed_in_mid_pass(cluster, engine, tmp_path):
    workers, marker = cluster.worker_ids(), tmp_path / "killed"

    def double(span, part):
        if span.start >= 6 and os.getpid() == min(workers):
            marker.touch()
            psutil.Process().kill()
        return 2 * part

    matrix = engine.wrap(np.tile(VALUES, 4))
    doubled = matrix.transform_arrays(double)
    assert marker.exists()
    assert cluster.worker_ids() == {max(workers)}
    assert np.array_equal(doubled.per_gene(lambda _, part: part), 2 * np.tile(VALUES, 4))
