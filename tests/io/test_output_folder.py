import errno
import subprocess
import sys
from pathlib import Path

import pytest

from steadynorm.core.errors import InputError
from steadynorm.io.output_folder import MANIFEST, output_folder


def write(target, files, error=None, force=True, **options):
    with output_folder(target, force=force, **options) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        if error:
            raise error


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_the_folder_appears_only_at_the_end(tmp_path):
    target = tmp_path / "deep" / "out"
    with output_folder(target, force=False) as folder:
        (folder / "a").write_text("1")
        assert not target.parent.exists()
    assert contents(tmp_path) == {"deep/out/a": "1"}


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
    ],
)
def test_a_failure_leaves_things_as_they_were(tmp_path, error, raised):
    with pytest.raises(raised):
        write(tmp_path / "deep" / "out", {"a": "1"}, error)
    assert not list(tmp_path.iterdir())
    write(tmp_path, {"a": "1"}, force=False)
    with pytest.raises(raised):
        write(tmp_path, {"a": "2"}, error)
    assert contents(tmp_path) == {"a": "1"}


@pytest.mark.parametrize("failing", range(6))
def test_an_interruption_while_replacing_restores_the_earlier_result(
    tmp_path, monkeypatch, failing
):
    write(tmp_path, {"a": "1", "b": "1"})
    rename, calls = Path.rename, iter(range(99))

    def interrupted(source, destination):
        rename(source, destination)
        if next(calls) == failing:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, {"a": "2", "c": "2"})
    assert contents(tmp_path) == {"a": "1", "b": "1"}
    assert (tmp_path / MANIFEST).read_text() == "a\nb\n"


def test_force_replaces_our_files_and_spares_the_rest(tmp_path):
    write(tmp_path, {"a": "1", "stale": "1", "input/data": "1", "input/old": "1"})
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        write(tmp_path, {"a": "2"}, force=False)
    write(tmp_path, {"a": "2"}, keep=[tmp_path / "input" / "data"])
    assert contents(tmp_path) == {"a": "2", "notes": "mine", "input/data": "1"}


def test_force_overwrites_neither_a_users_file_nor_an_input(tmp_path):
    write(tmp_path, {"a": "1"})
    (tmp_path / "b").write_text("mine")
    with pytest.raises(InputError, match="not written by steadynorm"):
        write(tmp_path, {"b": "2"})
    with pytest.raises(InputError, match="is an input"):
        write(tmp_path, {"a": "2"}, keep=[tmp_path / "a"])
    assert contents(tmp_path) == {"a": "1", "b": "mine"}


def test_the_list_of_our_files_cannot_reach_outside(tmp_path):
    write(tmp_path / "out", {"a": "1"})
    (tmp_path / "thesis").write_text("mine")
    (tmp_path / "out" / MANIFEST).write_text(f"a\n../thesis\n{tmp_path / 'thesis'}\n")
    write(tmp_path / "out", {"a": "2"})
    assert contents(tmp_path) == {"out/a": "2", "thesis": "mine"}


@pytest.mark.parametrize("name", ["file", "file/out"])
def test_a_file_in_the_way_is_refused(tmp_path, name):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="Give -o"):
        write(tmp_path / name, {"a": "1"})


def test_what_a_crash_left_is_cleared_and_a_running_job_is_spared(tmp_path):
    script = (
        "import os, sys; from steadynorm.io.output_folder import output_folder\n"
        "with output_folder(sys.argv[1], force=False): os._exit(134)"
    )
    with output_folder(tmp_path / "running", force=False) as running:
        (running / "a").write_text("1")
        subprocess.run([sys.executable, "-c", script, tmp_path / "out"])
        assert len(list(tmp_path.iterdir())) == 2
        write(tmp_path / "out", {"a": "2"}, force=False)
    assert contents(tmp_path) == {"running/a": "1", "out/a": "2"}
    assert len(list(tmp_path.iterdir())) == 2


def test_results_are_staged_with_the_usual_rights_which_windows_passes_on(tmp_path):
    (tmp_path / "usual").mkdir()
    with output_folder(tmp_path / "out", force=False) as folder:
        assert folder.parent.stat().st_mode == (tmp_path / "usual").stat().st_mode
