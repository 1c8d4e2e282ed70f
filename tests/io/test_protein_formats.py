"""Each tool's columns are as in its real exports; the values are our own."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from tests.support.command import invoke
from tests.support.proteomes import accessions

RUNS = ["wt_1", "wt_2", "ko_1", "ko_2"]
IDS = accessions(60)
GENES = [f"G{number}" for number in range(60)]
PEPTIDES = [f"PEPT{'ACDEFGHIKL'[n // 10]}{'ACDEFGHIKL'[n % 10]}K" for n in range(60)]
OWNERS = [IDS[number // 3] for number in range(60)]
_rng = np.random.default_rng(0)
VALUES = np.exp2(_rng.normal(22, 2, (60, 1)) + _rng.normal(0, 0.3, (60, 4))).round(1)
OTHER = VALUES * 3


def each(header, values=VALUES, runs=RUNS):
    return {header.format(run, n + 1): values[:, n] for n, run in enumerate(runs)}


def write(folder, columns, name="x.txt"):
    pl.select(
        pl.Series(k, v) if np.ndim(v) else pl.lit(v).alias(k) for k, v in columns.items()
    ).write_csv(folder / name, separator="\t")
    return folder / name


MAXQUANT = {"Protein IDs": IDS, "Gene names": GENES, "Intensity": VALUES.sum(axis=1)}
DIANN = {"Protein.Group": IDS, "Protein.Names": "X_HUMAN", "Genes": GENES, "N.Sequences": 4}
FRAGPIPE = {
    "Protein": [f"sp|{name}|X_HUMAN" for name in IDS],
    "Protein ID": IDS,
    "Entry Name": "X_HUMAN",
    "Gene": GENES,
    "Combined Spectral Count": 9,
}
SPECTRONAUT = {"PG.ProteinGroups": IDS, "PG.Genes": GENES, "PG.Qvalue": 0.001}
TMT = {"Index": IDS, "NumberPSM": 3, "Gene": GENES, "MaxPepProb": 1, "ReferenceIntensity": 21.5}
PROTEINS = {
    "MaxQuant": MAXQUANT | each("Intensity {}", OTHER) | each("LFQ intensity {}"),
    "MaxQuant through R": {"Protein.IDs": IDS, "Gene.names": GENES} | each("LFQ.intensity.{}"),
    "DIA-NN": DIANN | each("D:\\data\\2024.1\\{}.d"),
    "DIA-NN on Unix": DIANN | each("/scratch/{}.raw.dia"),
    "FragPipe": FRAGPIPE
    | each("{} Total Spectral Count", OTHER)
    | each("{} Intensity", OTHER)
    | each("{} MaxLFQ Total Intensity", OTHER)
    | each("{} MaxLFQ Intensity"),
    "FragPipe without MaxLFQ": FRAGPIPE | each("{} Unique Intensity", OTHER) | each("{} Intensity"),
    "FragPipe, one plex": FRAGPIPE
    | {"Razor Intensity": 5e6, "Indistinguishable Proteins": ""}
    | each("Intensity {}"),
    "FragPipe TMT, not logged": {"Index": IDS}
    | FRAGPIPE
    | TMT
    | each("{}")
    | {"RefInt_plex1": 1e6},
    "Spectronaut": SPECTRONAUT
    | each("[{1}] {0}.htrms.PG.MS1Quantity", OTHER)
    | each("[{1}] {0}.htrms.PG.Quantity"),
    "Spectronaut through R": SPECTRONAUT | each("X.{1}..{0}.raw.PG.Quantity"),
    "Perseus": each("LFQ intensity {}")
    | {"N: Score": 3.5, "T: Protein IDs": IDS, "T: Gene names": GENES},
}
ROLLED_UP = {
    "MaxQuant": {"Sequence": PEPTIDES, "Leading razor protein": OWNERS} | each("Intensity {}"),
    "DIA-NN": DIANN
    | {"Protein.Group": OWNERS, "Precursor.Charge": 2, "Precursor.Id": PEPTIDES}
    | each("/data/{}.mzML"),
    "FragPipe": {"Peptide Sequence": PEPTIDES, "Start": 5}
    | FRAGPIPE
    | {"Protein ID": OWNERS}
    | each("{} Intensity"),
    "Spectronaut": {"PG.ProteinGroups": OWNERS, "EG.PrecursorId": PEPTIDES}
    | each("[{1}] {0}.raw.EG.TotalQuantity (Settings)"),
    "Proteome Discoverer": {"Annotated Sequence": PEPTIDES, "Master Protein Accessions": OWNERS}
    | each("Abundance: {}"),
}


@pytest.mark.parametrize("tool", PROTEINS)
def test_one_quantity_is_read_and_runs_lose_their_paths(tmp_path, tool):
    study = sn.read(write(tmp_path, PROTEINS[tool]))
    assert (list(study.ids), list(study.samples), study.assay) == (IDS, RUNS, "proteins")
    assert study.annotation["symbol"] == GENES
    assert_array_equal(study.values, VALUES)
    assert "The quantity read is" in study.notes[0]


@pytest.mark.parametrize("tool", ROLLED_UP)
def test_peptides_roll_up_by_the_files_own_protein_column(tmp_path, tool):
    study = sn.read(write(tmp_path, ROLLED_UP[tool]))
    assert (list(study.ids), list(study.samples), study.genes) == (PEPTIDES, RUNS, OWNERS)
    assert sn.normalize(study, method="median").genes["id"].to_list() == IDS[:20]


@pytest.mark.parametrize(
    "name", ["{}", "{}.raw", "E:\\moved\\{}.raw", "[{1}] {0}.htrms.PG.Quantity"]
)
def test_a_sheet_may_name_runs_with_or_without_paths_and_endings(tmp_path, name):
    sheet = {"run": list(each(name))[::-1], "group": ["ko", "ko", "wt", "wt"]}
    study = sn.read(write(tmp_path, PROTEINS["Spectronaut"]), samples=sheet)
    assert study.sheet["group"] == ["wt", "wt", "ko", "ko"]


def test_peptides_of_two_searches_are_joined_and_roll_up(tmp_path):
    first = pl.DataFrame(ROLLED_UP["MaxQuant"])
    second = first.rename(lambda name: name.replace("_", "_b"))[6:]
    files = [write(tmp_path, part.to_dict(), f"{len(part)}.txt") for part in (first[:50], second)]
    assert sn.read(files).genes == OWNERS


def test_runs_of_one_name_keep_their_folders(tmp_path):
    study = sn.read(write(tmp_path, DIANN | each("/data/{}/run.raw")))
    assert study.samples == [f"/data/{run}/run" for run in RUNS]


@pytest.mark.parametrize(
    ("tool", "pattern"),
    [
        ("MaxQuant", "Intensity *"),
        ("FragPipe", "* Intensity"),
        ("Spectronaut", "*.PG.MS1Quantity"),
    ],
)
def test_columns_or_the_sheet_take_another_quantity(tmp_path, tool, pattern):
    file = write(tmp_path, PROTEINS[tool])
    study = sn.read(file, columns=pattern)
    assert study.samples == RUNS
    assert_array_equal(study.values, OTHER)
    assert_array_equal(sn.read(file, samples={"sample": study.sheet["title"]}).values, OTHER)


def test_spectral_counts_are_counts(tmp_path):
    counts = np.log2(VALUES).round()
    study = sn.read(write(tmp_path, FRAGPIPE | each("{} Spectral Count", counts)))
    assert (study.samples, study.scale, study.assay) == (RUNS, "counts", None)


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (
            "Reporter intensity corrected {}",
            ["Reporter intensity {}", "Reporter intensity count {}"],
        ),
        ("Reporter intensity {}", ["Reporter intensity not corrected {}"]),
    ],
)
def test_corrected_reporter_channels_are_read(tmp_path, wanted, others):
    channels, columns = ["1 A", "2 A", "1 B", "2 B"], dict(MAXQUANT)
    for header in others:
        columns |= each(header, OTHER, channels)
    columns |= each(wanted, OTHER, ["1", "2"]) | each(wanted, VALUES, channels)
    study = sn.read(write(tmp_path, columns))
    assert (study.samples, study.sheet["experiment"]) == (channels, [*"AABB"])
    assert_array_equal(study.values, VALUES)


def test_silac_gives_channels_without_totals_but_l_and_h_may_name_experiments(tmp_path):
    channels = ["L one", "H one", "L two", "H two"]
    totals = each("Intensity {}", OTHER, ["L", "H", "one", "two"])
    study = sn.read(write(tmp_path, MAXQUANT | totals | each("Intensity {}", VALUES, channels)))
    assert study.samples == channels
    assert sn.read(write(tmp_path, MAXQUANT | totals)).samples == ["L", "H", "one", "two"]


def test_sites_are_named_by_position_and_multiplicities_are_added_up(tmp_path):
    sites = {"Protein": OWNERS, "Positions within proteins": "7;9", "Amino acid": "S"}
    sites |= {"Position": np.arange(60) + 1}
    split = each("Intensity {}___1", VALUES / 4) | each("Intensity {}___2", VALUES * 0.75)
    for columns in (split, each("Intensity {}") | split):
        study = sn.read(write(tmp_path, sites | {"Intensity___1": 5} | columns))
        assert (study.ids[1], study.samples, study.genes) == (f"{IDS[0]}_S2", RUNS, None)
        assert_allclose(study.values, VALUES)


@pytest.mark.parametrize("decoy", ["Reverse", "Decoy"])
def test_decoys_always_go_and_contaminants_can_stay(tmp_path, decoy):
    flags = {decoy: ["+"] + [""] * 59, "Potential contaminant": ["", "+"] + [""] * 58}
    file = write(tmp_path, PROTEINS["MaxQuant"] | flags)
    assert sn.read(file).ids == IDS[2:]
    invoke("run", file, "--keep-contaminants", "--no-report", "-o", tmp_path / "out")
    genes = pl.read_csv(tmp_path / "out/genes.tsv", separator="\t")
    assert (genes["id"].to_list(), genes["contaminant"][0]) == (IDS[1:], "+")
    invoke("apply", tmp_path / "out", file, "-o", tmp_path / "new")
    placed = pl.read_csv(tmp_path / "new/normalized.tsv", separator="\t")
    assert placed["wt_1"].null_count() == 0


def test_contaminants_are_also_known_by_their_prefix(tmp_path):
    marked = {"Protein": ["contam_sp|P02769|ALBU_BOVIN", *FRAGPIPE["Protein"][1:]]}
    assert sn.read(write(tmp_path, PROTEINS["FragPipe"] | marked)).ids == IDS[1:]
    marked = {"Protein.Group": ["cRAP-P02769", *IDS[1:]]}
    assert sn.read(write(tmp_path, PROTEINS["DIA-NN"] | marked)).ids == IDS[1:]


def test_maxquants_zeros_can_be_values(tmp_path):
    values = VALUES.copy()
    values[0, 0] = 0
    study = sn.read(write(tmp_path, MAXQUANT | each("Intensity {}", values)))
    gaps, kept = (sn.normalize(study, method="none", zeros=z) for z in ("auto", "values"))
    assert np.isnan(gaps.values[0, 0])
    assert kept.values[0, 0] == np.log2(values[values > 0].min())
    assert_array_equal(kept.model.apply(study), kept.values)


def test_an_unused_channel_is_left_out(tmp_path):
    file = write(tmp_path, PROTEINS["MaxQuant"] | {"LFQ intensity unused": 0})
    assert sn.read(file).samples == sn.read(file, exclude="unused").samples == RUNS
    assert "hold one value at most, and were left out: 'unused'" in " ".join(sn.read(file).notes)


@pytest.mark.parametrize("less", [0, 21.5])
def test_tmt_integrators_abundances_and_ratios_agree(tmp_path, less):
    spaced = {name.replace("eI", "e I"): cells for name, cells in TMT.items()} if less else TMT
    study = sn.read(write(tmp_path, spaced | each("{}", np.log2(VALUES) - less)))
    assert (study.samples, study.scale) == (RUNS, "log2")
    assert_allclose(study.values, np.log2(VALUES))


@pytest.mark.parametrize(
    ("header", "normalized"),
    [
        ("Abundance: F1: {}, Sample, WT", "Abundances (Normalized): F1: {}, Sample, WT"),
        ("Abundance F1 {} Sample WT", "Abundances Normalized F1 {} Sample WT"),
    ],
)
def test_proteome_discoverer_gives_master_proteins_by_file_and_channel(
    tmp_path, header, normalized
):
    channels = ["126", "127N", "127C", "128N"]
    columns = {"Master": ["None"] + ["IsMasterProtein"] * 59, "Accession": IDS}
    columns |= {"Abundance Ratio: (KO) / (WT)": 1.5, "Abundances (Grouped): WT": 100.0}
    columns |= each(normalized, OTHER, channels) | each(header, VALUES, channels)
    sheet = {"sample": [f"F1_{channel}" for channel in channels], "group": [*"aabb"]}
    study = sn.read(write(tmp_path, columns), samples=sheet)
    assert (study.ids, study.sheet["group"]) == (IDS[1:], [*"aabb"])
    assert_array_equal(study.values, VALUES[1:])


def test_perseus_rows_of_labels_become_the_sheet(tmp_path):
    file = write(tmp_path, each("{}", np.log2(VALUES)) | {"Score": 3.5, "Name": IDS})
    header, *rows = file.read_text().splitlines()
    tags = ["#!{Type}E\tE\tE\tE\tN\tT", "", "#!{C:Genotype}wt\twt\tko\tko"]
    file.write_text("\n".join([header, *tags, *rows]))
    study = sn.read(file)
    assert (study.ids, study.samples) == (IDS, RUNS)
    assert study.sheet["Genotype"] == ["wt", "wt", "ko", "ko"]


def long_report(run, protein, precursor, quantity, q_value):
    """Two precursors of each protein in each run; the first protein is doubtful in the first."""
    cells = [(row, at, k) for row in range(60) for at in range(4) for k in range(2)]
    return {
        run: [RUNS[at] for _, at, _ in cells],
        protein: [IDS[row] for row, _, _ in cells],
        precursor: [f"{PEPTIDES[row]}{k + 2}" for row, _, k in cells],
        quantity: [VALUES[row, at] for row, at, _ in cells],
        q_value: [0.001 if row or at else 0.04 for row, at, _ in cells],
        "Precursor.Normalised": [VALUES[row, at] / (k + 2) for row, at, k in cells],
    }


DIANN_LONG = long_report("Run", "Protein.Group", "Precursor.Id", "PG.MaxLFQ", "Q.Value")


@pytest.mark.parametrize("form", ["DIA-NN", "Parquet", "Spectronaut"])
def test_a_long_report_is_pivoted(tmp_path, form):
    names = ("R.FileName", "PG.ProteinGroups", "EG.PrecursorId", "PG.Quantity", "EG.Qvalue")
    file = write(tmp_path, long_report(*names) if form == "Spectronaut" else DIANN_LONG)
    if form == "Parquet":
        pl.DataFrame(DIANN_LONG).write_parquet(file)
    study, expected = sn.read(file), VALUES.copy()
    expected[0, 0] = np.nan
    assert (study.ids, study.samples) == (IDS, RUNS)
    assert_array_equal(study.values, expected)


def test_a_long_report_can_give_its_precursors(tmp_path):
    study = sn.read(write(tmp_path, DIANN_LONG), columns="Precursor.Normalised")
    assert (study.values.shape, study.genes[:3]) == ((120, 4), [IDS[0], IDS[0], IDS[1]])


@pytest.mark.parametrize(
    ("columns", "instead"),
    [
        (DIANN_LONG | {"PG.MaxLFQ": DIANN_LONG["Precursor.Normalised"]}, "report.pg_matrix.tsv"),
        ({"Leading razor protein": IDS, "Raw file": "a", "Intensity L": 5}, "proteinGroups.txt"),
        (FRAGPIPE | {"Razor Intensity": 5e6}, "combined_protein.tsv"),
        ({"Spectrum": IDS, "Hyperscore": 20.5, "Intensity": 5}, "combined_protein.tsv"),
        ({"R.FileName": "a", "PG.ProteinGroups": IDS, "FG.Quantity": 5}, "pivot report"),
    ],
)
def test_other_long_reports_name_the_file_to_give(tmp_path, columns, instead):
    with pytest.raises(sn.InputError, match=instead):
        sn.read(write(tmp_path, columns))


def test_a_table_of_genes_is_not_taken_for_dia_nns(tmp_path):
    assert sn.read(write(tmp_path, {"Genes": GENES} | each("{}.raw"))).assay is None


@pytest.mark.parametrize(
    ("name", "runs", "first"),
    [
        ("diann18_pg_matrix.tsv", 6, "LFQ_Orbitrap_AIF_Condition_A_Sample_Beta_01"),
        ("diann_report_long.tsv", 6, "LFQ_Orbitrap_AIF_Condition_A_Sample_Beta_01"),
        ("fragpipe_combined_protein.tsv", 9, "Adnp_IP04"),
        ("maxquant_lfq_proteinGroups.txt", 9, "Adnp_IP04"),
        ("maxquant_peptides.txt", 12, "BoxCar_02-01_1"),
        ("maxquant_phospho_sites.txt", 15, "13"),  # nine more are all but empty in these rows
        ("maxquant_silac_proteinGroups.txt", 33, "L STD(L).E00(M).E01(H).R1"),
        ("maxquant_tmt_proteinGroups.txt", 10, "0 MS3"),
        ("perseus_matrix.txt", 20, "a1"),
        ("proteome_discoverer_Proteins.txt", 27, "F1 Sample"),
        ("spectronaut_pivot.csv", 12, "Control_1"),
        ("spectronaut_pivot_many_measures.tsv", 6, "LFQ_24min_500ng_2Th_3ms_A_01"),
    ],
)
def test_real_exports(shared_data, name, runs, first):
    study = sn.read(shared_data / f"tool_outputs/proteomics/{name}.gz")
    assert (len(study.samples), study.samples[0]) == (runs, first)
    assert sn.normalize(study, method="median").words.gene == "protein"


def test_the_pull_down_has_its_known_partners(shared_data):
    folder = shared_data / "tool_outputs/proteomics"
    study = sn.read(
        folder / "maxquant_lfq_proteinGroups.txt.gz", samples=folder / "maxquant_lfq_samples.tsv"
    )
    table = sn.differential(sn.normalize(study, groups="group"))
    found = table.filter(pl.col("fdr") < 0.05, pl.col("bound") == "at least")
    pairs = set(found.select("contrast", "symbol").iter_rows())
    assert {("Adnp - ctrl", "Cbx1"), ("Chd4BF - ctrl", "Adnp2")} <= pairs


def test_apply_refuses_another_quantity_than_the_studys(tmp_path):
    file = write(tmp_path, MAXQUANT | each("LFQ intensity {}") | each("iBAQ {}", VALUES[::-1]))
    out, new = tmp_path / "out", tmp_path / "new"
    invoke("run", file, "--columns", "iBAQ *", "--no-report", "-o", out)
    assert "made from 'iBAQ'" in invoke("apply", out, file, "-o", new, status=2)
    invoke("apply", out, file, "--columns", "iBAQ *", "-o", new)


def test_apply_finds_a_protein_that_is_also_listed_as_a_contaminant(tmp_path):
    twice = {"Protein IDs": [IDS[1], *IDS[1:]], "Potential contaminant": ["+"] + [""] * 59}
    file = write(tmp_path, {"Protein IDs": IDS} | each("LFQ intensity {}") | twice)
    result = sn.normalize(sn.read(file), method="median")
    assert len(result.values) == 59
    assert_allclose(result.model.apply(sn.read(file, keep_contaminants=True)), result.values)


def test_a_protein_group_is_in_the_gene_sets_of_its_first_member(tmp_path):
    groups = {"Gene names": [f"{gene};{gene}B" for gene in GENES]}
    study = sn.read(write(tmp_path, PROTEINS["MaxQuant"] | groups))
    result = sn.normalize(study, groups=["a", "a", "b", "b"], method="median")
    assert result.gene_sets({"ten": GENES[:10]})["set_size"].to_list() == [10]
