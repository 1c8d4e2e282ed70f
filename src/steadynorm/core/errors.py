"""The errors that a user can put right."""

import errno
import re
import sys
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from types import ModuleType


class InputError(ValueError):
    """The input or the options are wrong. The command prints it and exits with status 2."""

    def __init__(
        self,
        cause: str,
        remedy: str,
        file: str | PathLike[str] | None = None,
        place: str | None = None,
    ) -> None:
        super().__init__(cause, remedy, file, place)
        self.cause, self.remedy, self.file, self.place = cause, remedy, file, place

    def __str__(self) -> str:
        where = ", ".join(str(part) for part in (self.file, self.place) if part)
        text = f"{self.cause} {self.remedy}"
        return f"{where}: {text}" if where else text


class FitError(InputError):
    """The method cannot be fitted to these data."""


class AmbiguityError(FitError):
    """Two sets of genes could each be the steady one, and the data cannot say which."""


# What libraries and the loader say, in place of a MemoryError.
_NO_MEMORY = re.compile(
    r"can't start new thread|failed to map segment|annot allocate memory|bad_alloc|OutOfMemory"
    r"|(could not|failed to|can't) spawn (worker )?thread"
)


def ran_out_of_memory(error: BaseException | None) -> bool:
    """Whether that is the error, or its cause."""
    if error is None or isinstance(error, InputError):
        return False
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return bool(_NO_MEMORY.search(str(error))) or ran_out_of_memory(error.__cause__)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except Exception as error:  # packages whose versions conflict raise all kinds
        if ran_out_of_memory(error):
            raise
        needs = f"{purpose} needs the '{extra}' extra"
        if isinstance(error, ModuleNotFoundError) and error.name == module.partition(".")[0]:
            remedy = f"Install it with: {_install_command(extra)}"
            raise InputError(f"{needs}, which is not installed.", remedy) from error
        raise InputError(
            f"{needs}, but importing {module} fails ({type(error).__name__}: {error}).",
            f"Its packages may conflict. Update them with: {_install_command(extra)} --upgrade",
        ) from error


def _install_command(extra: str) -> str:
    """It names the extra's packages and this Python, so it works wherever steadynorm came from."""
    from importlib.metadata import requires

    needs = (need.partition(";") for need in requires("steadynorm") or ())
    packages = [f'"{name.strip()}"' for name, _, when in needs if extra in when]
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # The environments that uv makes have no pip.
    start = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return " ".join([start, *packages])
