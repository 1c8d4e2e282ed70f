"""Folders as RNA-seq tools leave them: which files hold the counts, and what names a sample."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from steadynorm.core.errors import InputError

_OUTPUTS = {
    "Salmon": r"quant\.sf",
    "kallisto": r"abundance\.tsv",
    "STAR": r".*ReadsPerGene\.out\.tab",
    "the GDC": r".*star_gene_counts\.tsv",
    "RSEM": r".*\.genes\.results",
    "nCounter": r".*\.rcc",
}
FIXED_STEMS = ("quant", "abundance", "ReadsPerGene.out")  # say nothing of the sample
_DEPTH = 3  # as in sample/salmon/quant.sf
_SEPARATOR = re.compile(r"[/\\]")


def tool_of(name: str) -> str | None:
    """The tool that gives this name to its counts of one sample."""
    fits = (tool for tool, own in _OUTPUTS.items() if re.fullmatch(rf"(?i){own}(\.gz)?", name))
    return next(fits, None)


def nested_outputs(folder: Path) -> list[Path]:
    """Such files in the folders below, at the least depth that has any."""
    for depth in range(1, _DEPTH):
        paths = (path for path in folder.glob("*/" * depth + "*") if tool_of(path.name))
        visible = (p for p in paths if not any(name[0] == "." for name in p.parts[-depth - 1 :]))
        if found := sorted(visible):
            return found
    return []


def refuse_several_tools(names: Iterable[str], folder: Path) -> None:
    if len(tools := sorted(set(filter(None, map(tool_of, names))))) > 1:
        raise InputError(
            f"It holds the counts of several tools: {' and '.join(tools)}.",
            "Give the files of one, or their folder.",
            folder,
        )


def telling_folders(paths: Sequence[str]) -> list[str] | None:
    """For files of one name, the nearest of their folders that differs between them all."""
    folders = [_SEPARATOR.split(path)[-2::-1] for path in paths]
    levels = zip(*folders, strict=False)
    return next((list(names) for names in levels if len(set(names)) == len(paths)), None)
