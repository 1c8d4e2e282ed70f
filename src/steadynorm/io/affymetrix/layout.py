"""Finding a layout, reading it in any of its forms, and holding it against the chip."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from steadynorm.core.errors import InputError
from steadynorm.core.names import listing
from steadynorm.core.study import Layout
from steadynorm.io.affymetrix import cdf, cdf_package, pgf, probe_table
from steadynorm.io.affymetrix.cel import is_cel
from steadynorm.io.affymetrix.layout_file import LayoutFile, cached
from steadynorm.io.stored_file import StoredFile, folder_files, tar_members

_ENDINGS = re.compile(r"(\.(gz|tgz|tar|cdf|pgf|clf|mps|tsv|csv|txt|xlsx|parquet))+$", re.IGNORECASE)
_GEO_PLATFORM = re.compile(r"^GPL\d+_")
_PGF_HEAD_BYTES = 2**12


def find_layout(sources: Sequence[StoredFile], chip: str) -> StoredFile | None:
    """The one layout among `sources`, or else the one that bears the chip's name."""
    found = [source for source in sources if _looks_like_layout(source)]
    named = [source for source in found if chip_key(chip) in map(chip_key, _names(source))]
    if len(named or found) > 1:
        raise InputError(
            f"There are several layouts: {listing(source.name for source in named or found)}.",
            f"Choose the one for {chip} with --layout.",
        )
    return next(iter(named or found), None)


def layout_files(source: StoredFile) -> list[StoredFile]:
    """The files that make up a layout: one, or a PGF, its CLF and perhaps an MPS."""
    if not source.has_suffix(".pgf", ".clf", ".mps"):
        return [source]
    source.stored(1)  # a wrong path is reported as that
    beside = tar_members(source.path) if source.member else folder_files(source.path.parent)
    files = []
    for suffix in (".pgf", ".clf", ".mps"):
        kind = [other for other in beside if other.has_suffix(suffix)]
        same = [other for other in kind if _stem(other) == _stem(source)]
        if source.has_suffix(suffix):
            files.append(source)
        elif suffix == ".mps":
            files += same[:1] or _gene_definitions(kind, source)
        else:
            # HuEx-1_0-st-v2.r2.pgf goes with HuEx-1_0-st-v2.r2.dt1.hg18.core.mps.
            near = same or [other for other in kind if source.name.startswith(_stem(other))] or kind
            if len(near) != 1:
                raise InputError(
                    f"It needs one {suffix[1:].upper()} file, and {len(near)} are beside it.",
                    f"Put {_stem(source)}{suffix} in the same folder.",
                    str(source),
                )
            files += near
    return files


def _gene_definitions(beside: Sequence[StoredFile], layout: StoredFile) -> list[StoredFile]:
    """The MPS for this chip. The vendor names it otherwise than the PGF, and may give several."""

    def chips(file: StoredFile) -> set[str]:
        return {chip_key(name.partition(".")[0]) for name in _names(file)}

    found = [mps for mps in beside if chips(mps) & chips(layout)]
    if len(found) > 1:
        raise InputError(
            f"Several MPS files join its probe sets into genes: {listing(f.name for f in found)}.",
            "Choose one with --layout; the `core` one has the best-supported genes.",
            str(layout),
        )
    return found


def read_layout(files: Sequence[StoredFile], chip: str, columns: int, rows: int) -> Layout:
    """The layout in `files`, for a chip of this name and size."""
    source = files[0]
    parsed = cached(files, partial(_parse, files))
    # A PGF lists every chip that it serves. Other layouts may carry any name.
    claims = [name for name in parsed.chips if len(files) > 1 or is_catalogue_chip(name)]
    if not claims and is_catalogue_chip(_stem(source)):
        claims = [_stem(source)]
    if found := _mismatch(claims, (parsed.columns, parsed.rows), chip, (columns, rows)):
        raise _another_chip(found, chip, source)

    cells = np.stack([parsed.pm, parsed.mm]).astype(np.intp)
    fits = True
    if parsed.columns not in (0, columns):
        y, x = np.divmod(np.maximum(cells, 0), parsed.columns)
        cells, fits = np.where(cells < 0, -1, y * columns + x), x.max() < columns
    if not fits or cells.max() >= columns * rows:
        raise _another_chip(f"has probes outside its {columns} x {rows} cells", chip, source)
    pm, mm = cells
    return Layout(
        name=_stem(source),
        ids=parsed.ids,
        starts=parsed.starts,
        pm=pm,
        mm=mm if (mm >= 0).mean() >= 0.5 else None,  # PM-only chips keep a few control pairs
        columns=columns,
        rows=rows,
        controls=parsed.controls,
    )


def check_chip(layout: Layout, chip: str, columns: int, rows: int) -> None:
    """Refuse arrays of another chip than that of a layout that is settled, as a model's is."""
    claims = [] if layout.name == UNKNOWN else [layout.name]
    if found := _mismatch(claims, (layout.columns, layout.rows), chip, (columns, rows)):
        raise InputError(
            f"The CEL files are of {chip}, and the stored layout is for another chip: it {found}.",
            "Give samples of that chip, or normalize these as a study of their own.",
        )


def _mismatch(
    claims: Sequence[str], claimed_size: tuple[int, int], chip: str, size: tuple[int, int]
) -> str | None:
    """What shows that a layout is for another chip: its size, or the chips that it claims."""
    if all(claimed_size) and claimed_size != size:
        return "has {} x {} cells, not {} x {}".format(*claimed_size, *size)
    if claims and chip != UNKNOWN and chip_key(chip) not in map(chip_key, claims):
        return f"is that of {claims[0][:80]}"
    return None


def _another_chip(found: str, chip: str, source: StoredFile) -> InputError:
    cause = f"The CEL files are of {chip}, and this layout is for another chip: it {found}."
    return InputError(cause, where_to_get_layout(chip), str(source))


def _parse(files: Sequence[StoredFile]) -> LayoutFile:
    if len(files) > 1:
        return pgf.read_layout(*files)
    source = files[0]
    with source.blamed():
        start = source.start(16)
        if start.startswith(cdf.TEXT_MAGIC):
            return cdf.read_text(source.content())
        if start.startswith(cdf.BINARY_MAGIC):
            return cdf.read_binary(source.content())
        if is_cel(start):
            raise InputError("It is a CEL file, not a layout.", where_to_get_layout(UNKNOWN))
        if start.startswith(b"PK") and source.has_suffix(".zip"):
            raise InputError(
                "It is a zip archive, as the vendor's library files are.",
                "Unzip it, and give --layout the folder that holds the CDF, or the PGF and CLF.",
            )
        if start.startswith(b"SQLite") or (source.is_tar() and source.start(3) == b"pd."):
            raise InputError(
                "It is a Bioconductor pd.* package, whose database only R's oligo reads.",
                "Give the chip's PGF and CLF, or its CDF, from Thermo Fisher's library files.",
            )
        if source.is_tar():
            return cdf_package.read_layout(source)
        return probe_table.read_layout(source.path)


def _looks_like_layout(source: StoredFile) -> bool:
    if source.has_suffix(".tar", ".tgz"):
        return "cdf" in source.name.lower()
    if source.has_suffix(".tsv", ".csv", ".txt") and not source.member:
        return b"pm_x" in source.start(256).lower()
    return source.has_suffix(".cdf", ".pgf")


def _names(source: StoredFile) -> list[str]:
    return [_stem(source), *pgf.chip_types(source.start(_PGF_HEAD_BYTES))]


def _stem(source: StoredFile) -> str:
    return _GEO_PLATFORM.sub("", _ENDINGS.sub("", source.name))


UNKNOWN = "an unnamed chip"

# Catalogue expression chips. A layout under one of these names is for that chip and no other.
_CATALOGUE = """
    AG ATH1-121501 Barley1 Bovine Bsubtilis Canine Canine_2 Celegans Chicken Citrus Cotton
    DrosGenome1 Drosophila_2 E_coli_2 Ecoli Ecoli_ASv2 HC_G110 HG-Focus HG-U133A HG-U133A_2
    HG-U133A_tag HG-U133B HG-U133_Plus_2 HG-U219 HG_U95A HG_U95Av2 HG_U95B HG_U95C HG_U95D HG_U95E
    HT_HG-U133A HT_HG-U133B HT_HG-U133_Plus_PM HT_MG-430A HT_MG-430B HT_MG-430_PM HT_Rat230_PM
    HTA-2_0 Hu35KsubA Hu35KsubB Hu35KsubC Hu35KsubD Hu6800 HuEx-1_0-st HuGene-1_0-st HuGene-1_1-st
    HuGene-2_0-st HuGene-2_1-st Maize Medicago MG_U74A MG_U74Av2 MG_U74B MG_U74Bv2 MG_U74C
    MG_U74Cv2 miRNA-1_0 miRNA-2_0 miRNA-3_0 miRNA-4_0 MOE430A MOE430B MoEx-1_0-st MoGene-1_0-st
    MoGene-1_1-st MoGene-2_0-st MoGene-2_1-st Mouse430_2 Mouse430A_2 Mu11KsubA Mu11KsubB Pae_G1a
    Poplar Porcine PrimeView RAE230A RAE230B RaEx-1_0-st RaGene-1_0-st RaGene-1_1-st RaGene-2_0-st
    RaGene-2_1-st Rat230_2 RG_U34A RG_U34B RG_U34C Rhesus Rice RN_U34 RT_U34 S_aureus Soybean Test1
    Test2 Test3 Tomato U133_X3P Vitis_Vinifera Wheat X_laevis_2 Xenopus_laevis Yeast_2 YG_S98
    Zebrafish
"""
_DECORATION = re.compile(
    r"(?:(?<=st)v\d)?(?:r\d+)?"  # the releases of the ST arrays
    r"(?:[a-z]{2}(?:entrezg|ens[gte]|refseq|ug|vega[gte]|tair[gt]|gencode[gte]))?"  # Brainarray
    r"(?:cdf\d*)?$"
)


def package_name(chip: str) -> str:
    return f"{_plain(chip)}cdf"


def chip_key(name: str) -> str:
    """`HG-U133A`, `hgu133acdf_2.18.0` and `HGU133A_Hs_ENTREZG` all give `hgu133a`."""
    return _DECORATION.sub("", _plain(name[:200]))


def is_catalogue_chip(name: str) -> bool:
    return chip_key(name) in map(_plain, _CATALOGUE.split())


def where_to_get_layout(chip: str) -> str:
    if chip == UNKNOWN:
        return "Give the chip's CDF, PGF, cdf package or probe table with --layout."
    return (
        f"Download the source package (.tar.gz) from https://bioconductor.org/packages/"
        f"{package_name(chip)} if there is one, or the chip's CDF, or its PGF and CLF, from Thermo "
        "Fisher's library files, unzipped. Then give it with --layout, or put it beside the CELs."
    )


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
