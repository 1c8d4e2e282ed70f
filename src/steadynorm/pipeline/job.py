"""What every job does: make a folder, read, work, and record the run in run.json."""

import hashlib
import json
import platform
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from steadynorm import __version__
from steadynorm.core.progress import stage
from steadynorm.core.study import Study
from steadynorm.design.labels import FLAGGED
from steadynorm.io.gene_lists import read_ids
from steadynorm.io.output_folder import output_folder
from steadynorm.io.reading import AnyPath, read
from steadynorm.pipeline.record import plain, recorded_options, without_folders

_READING = (
    "samples",
    "layout",
    "probe_map",
    "annotation",
    "columns",
    "exclude",
    "keep_contaminants",
)


class Job:
    """`record` becomes run.json. `files` lists the folder once the job has ended."""

    def __init__(self, folder: Path, named: Sequence[Path], command: str | None) -> None:
        self.folder, self.named = folder, named
        self.command = command  # as it is recorded, without folders
        self.record: dict[str, Any] = {}
        self.files: list[str] = []
        self.pool = ThreadPoolExecutor(1)
        self.begun: list[Future[Any]] = []
        self.checksums: list[Future[dict[str, Any]]] = []

    def read(self, paths: Any, **options: Any) -> Study:
        """The study, whose files are then hashed beside the work."""
        with stage("Reading"):
            study = read(paths, **options)
        files = [path for path in dict.fromkeys([*self.named, *study.sources]) if path.is_file()]
        self.checksums = [self.meanwhile(_checksum, path) for path in files]
        return study

    def meanwhile(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Begin short work on another thread. The job ends after it, and raises its errors."""
        self.begun.append(self.pool.submit(work, *arguments))
        return self.begun[-1]


@contextmanager
def start_job(
    output: AnyPath, force: bool, command: str | None, inputs: Iterable[Any] = ()
) -> Iterator[Job]:
    """The folder appears whole when the block ends, or not at all. `inputs` are never replaced."""
    named = [Path(thing) for thing in inputs if isinstance(thing, str | PathLike)]
    with output_folder(output, force=force, keep=named) as folder:
        job = Job(folder, named, command and without_folders(command, Path(output)))
        try:
            yield job
        except BaseException:
            job.pool.shutdown(cancel_futures=True)
            raise
        job.pool.shutdown()
        for future in job.begun:
            future.result()
        libraries = {"python": platform.python_version(), "numpy": np.__version__}
        record = {
            "version": __version__,
            "libraries": libraries | {"polars": pl.__version__},
            "command": job.command,
            "inputs": [checksum.result() for checksum in job.checksums],
            **job.record,
            "options": recorded_options(job.record.get("options", {})),
        }
        (folder / "run.json").write_text(json.dumps(plain(record), indent=2) + "\n", "utf-8")
        job.files = sorted(f"{f.name}/" if f.is_dir() else f.name for f in folder.iterdir())


def split_off_reading(choices: dict[str, Any]) -> dict[str, Any]:
    """Take the keywords of `read` out of `choices`."""
    return {name: choices.pop(name) for name in _READING if name in choices}


def read_controls(controls: Any) -> Any:
    """What `normalize` takes as its controls: a file's ids, and anything else as it is."""
    if isinstance(controls, PathLike) or (isinstance(controls, str) and controls != FLAGGED):
        return read_ids(controls)
    return controls


def _checksum(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"path": path.name, "bytes": path.stat().st_size, "sha256": digest}
