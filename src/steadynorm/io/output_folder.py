"""A folder of results that appears whole or not at all, and spares the user's own files."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from steadynorm.core.errors import InputError
from steadynorm.io.staging import STAGING, clear_abandoned, staging_folder

MANIFEST = ".steadynorm"  # lists the files that steadynorm wrote: only those are ever replaced


@contextmanager
def output_folder(
    path: str | os.PathLike[str], *, force: bool, keep: Iterable[str | os.PathLike[str]] = ()
) -> Iterator[Path]:
    """Give a staging folder, whose files move to `path` if the block ends without an error.

    `keep` names the inputs. They survive even where an earlier result holds them.
    """
    target, inputs = Path(path).resolve(), {Path(file).resolve() for file in keep}
    cleanup = ExitStack()
    try:
        _check_free(target, force)
        # On the target's own file system, so that moving is renaming.
        nearest = next(folder for folder in (target, *target.parents) if folder.exists())
        for folder in {nearest, target.parent}:
            clear_abandoned(folder)
        scratch = cleanup.enter_context(staging_folder(nearest))
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        staged = scratch / "new"
        staged.mkdir()
        yield staged
        _check_free(target, force)
        _publish(staged, target, scratch / "old", inputs)
    except OSError as error:
        writing = any(Path(str(error.filename)).is_relative_to(top) for top in (scratch, target))
        if writing or error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise _unwritable(path, error) from error
        raise
    except InputError as error:  # a writer's own message would name the staging folder
        if isinstance(error.__cause__, OSError) and Path(error.file or "").is_relative_to(scratch):
            raise _unwritable(path, error.__cause__) from error
        raise
    finally:
        cleanup.close()


def _unwritable(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError(
        f"The results cannot be written: {error.strerror or error}.",
        "Give -o a folder that you can write to, on a disk with room.",
        file=path,
    )


def _check_free(target: Path, force: bool) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise InputError("This is a file.", "Give -o the name of a folder.", file=target)
    if not force and any(not entry.name.startswith(STAGING) for entry in target.iterdir()):
        raise InputError(
            "The output folder is not empty.",
            "Choose another, or add --force, which replaces only what steadynorm wrote there.",
            file=target,
        )


def _publish(staged: Path, target: Path, attic: Path, inputs: set[Path]) -> None:
    names = sorted(file.relative_to(staged) for file in staged.rglob("*") if file.is_file())
    earlier = _written_before(target)
    replaceable = [name for name in earlier if target / name not in inputs]
    for name in names:
        if os.path.lexists(target / name) and name not in replaceable:
            whose = "is an input" if name in earlier else "was not written by steadynorm"
            raise InputError(
                f"This file {whose}, and the result has one of the same name.",
                "Move it, or choose another output folder.",
                file=target / name,
            )
    (staged / MANIFEST).write_text("".join(f"{name.as_posix()}\n" for name in names), "utf-8")
    if not target.exists():
        _move_all([(staged, target)])
        return
    if (target / MANIFEST).exists():
        replaceable.append(Path(MANIFEST))
    _move_all(
        [(target / name, attic / name) for name in replaceable]
        + [(staged / name, target / name) for name in (Path(MANIFEST), *names)]
    )


def _written_before(target: Path) -> list[Path]:
    if not (target / MANIFEST).is_file():
        return []
    listed = (target / name for name in (target / MANIFEST).read_text("utf-8").splitlines())
    # A link, or a path that leaves the folder, is not one of ours, whatever the list says.
    return [
        file.relative_to(target)
        for file in listed
        if file.is_file() and file.resolve() == file and file.is_relative_to(target)
    ]


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or after an error or an interruption take them all back."""
    begun = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.rename(source)
        raise
