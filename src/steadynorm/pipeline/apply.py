"""From a model and the files of new arrays to a folder of results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from steadynorm.core.errors import InputError
from steadynorm.core.progress import stage
from steadynorm.core.study import ChipStudy, TableStudy
from steadynorm.io.affymetrix.cel import holds_cels
from steadynorm.io.reading import AnyPath, as_paths
from steadynorm.io.tsv_writer import write_matrix_table, write_table
from steadynorm.model.frozen import Placed, load_model
from steadynorm.pipeline.job import start_job


def apply_model(
    model: AnyPath,
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath,
    *,
    samples: AnyPath | None = None,
    columns: str | Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    force: bool = False,
    command: str | None = None,
    **options: Any,
) -> Placed:
    """Read, place and write, as `steadynorm apply` does.

    `model` is a model.npz, or the result folder that holds it. `options` are those of
    `Model.place`.
    """
    file, paths = Path(model), as_paths(inputs)
    if file.is_dir():
        file /= "model.npz"
    frozen = load_model(file)
    if file.resolve().parent == Path(output).resolve():
        raise InputError(
            "This folder holds the model's own study, which the new samples would replace.",
            "Give -o another folder.",
            output,
        )
    with start_job(output, force, command, [file, *paths, samples]) as job:
        chips = holds_cels(paths)
        if all(path.exists() for path in paths):  # `read` says what is wrong with the others
            frozen.require_kind(ChipStudy if chips else TableStudy, paths[0])
        layout = frozen.layout if chips else None
        # The model's own rows decide which contaminants stay.
        study = job.read(
            paths,
            samples=samples,
            layout=layout,
            memory=options.get("memory"),
            columns=columns,
            exclude=exclude,
            keep_contaminants=True,
        )
        placed = frozen.place(study, **options)
        with stage("Writing the matrix"):
            table = job.folder / "normalized.tsv"
            write_matrix_table(table, placed.ids, study.samples, placed.matrix)
        write_table(job.folder / "arrays.tsv", placed.arrays)
        job.record |= {
            "options": {
                "model": file,
                "samples": samples,
                "columns": columns,
                "exclude": exclude,
                **options,
            },
            "notes": placed.notes,
            "format": study.format,
            "method": frozen.method_name,
            "unlike": placed.arrays.filter("unlike")["sample"].to_list(),
        }
    return placed
