import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from tests.support.command import invoke
from tests.support.read_counts import ORACLES, changes, oracle, simulate, write_sheet

COUNTS, GROUPS = simulate([1] * 6, genes=300)
SAMPLES = list(COUNTS.columns)
MAP = ORACLES / "transcripts.tsv"


def save(path, frame, above="", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(above + frame.to_csv(sep="\t", **options))
    return path


def salmon(path, reads, lengths=1000.0):
    columns = {"Length": 1200, "EffectiveLength": lengths, "TPM": 1.0, "NumReads": reads}
    return save(path, pd.DataFrame(columns).rename_axis("Name"))


def kallisto(path, reads):
    columns = {"length": 1200, "eff_length": 1000.0, "est_counts": reads, "tpm": 1.0}
    return save(path, pd.DataFrame(columns).rename_axis("target_id"))


def star(path, reads, share):
    second = (reads * share).round().astype(int)
    tallies = "".join(f"N_{name}\t9\t9\t9\n" for name in ("unmapped", "noFeature"))
    return save(path, pd.concat([reads, reads - second, second], axis=1), tallies, header=False)


@pytest.mark.parametrize(
    ("write", "name"),
    [(salmon, "{}/quant.sf"), (kallisto, "{}/abundance.tsv"), (salmon, "{}/salmon/quant.sf")],
)
def test_a_tree_is_read_among_the_tools_other_files(tmp_path, write, name):
    tree = tmp_path / "tree"
    for sample in SAMPLES:
        folder = write(tree / name.format(sample), COUNTS[sample]).parent
        (folder / "aux_info").mkdir()
        for other in ("aux_info/ambig_info.tsv", "quant.genes.sf", "abundance.h5", "run_info.json"):
            (folder / other).write_text("x")
    (tree / "multiqc_stats.txt").write_text("x")
    with tarfile.open(tmp_path / "tree.tar", "w") as archive:
        archive.add(tree, "tree")
    for paths in (tree, [tree / sample for sample in SAMPLES], tmp_path / "tree.tar"):
        study = sn.read(paths)
        assert study.samples == SAMPLES
        assert_array_equal(study.values, COUNTS)
    assert sn.read(tree, exclude="s2").samples == [name for name in SAMPLES if name != "s2"]


def test_one_sample_is_named_by_its_folder(tmp_path):
    assert sn.read(salmon(tmp_path / "liver1/quant.sf", COUNTS.s0).parent).samples == ["liver1"]


def test_a_tree_of_two_tools_is_refused(tmp_path):
    salmon(tmp_path / "a/quant.sf", COUNTS.s0)
    kallisto(tmp_path / "b/abundance.tsv", COUNTS.s1)
    with pytest.raises(sn.InputError, match="several tools: Salmon and kallisto"):
        sn.read(tmp_path)


def test_gene_sums_match_tximport(tmp_path):
    invoke(
        "run",
        ORACLES / "salmon",
        "--probe-map",
        MAP,
        "--method",
        "tmm",
        "--no-report",
        "-o",
        tmp_path,
    )
    ours = pd.read_csv(tmp_path / "counts.tsv", sep="\t", index_col=0)
    assert len(ours) >= 38
    assert_allclose(ours, oracle("tximport_lengthScaledTPM").loc[ours.index], rtol=1e-6, atol=1e-6)


def test_a_table_without_lengths_is_summed_plainly(tmp_path):
    study = sn.read(ORACLES / "salmon")
    table = save(tmp_path / "x.tsv", pd.DataFrame(study.values, study.ids, study.samples))
    options = ("--scale", "counts", "--method", "tmm", "--no-report", "-o", tmp_path / "out")
    invoke("run", table, "--probe-map", MAP, *options)
    ours = pd.read_csv(tmp_path / "out/counts.tsv", sep="\t", index_col=0)
    assert_allclose(ours, oracle("tximport_no").loc[ours.index], atol=1e-6)


def test_a_switch_to_a_longer_transcript_is_no_change(tmp_path):
    ids = [f"{gene}.{kind}" for gene in COUNTS.index for kind in ("short", "long")]
    for sample, group in zip(SAMPLES, GROUPS, strict=True):
        reads = pd.Series(np.outer(COUNTS[sample], [1, 0]).ravel(), ids)
        reads.iloc[:2] = (0, 4000) if group == "b" else (1000, 0)
        salmon(tmp_path / sample / "quant.sf", reads, [500, 2000] * len(COUNTS))
    study = sn.read(tmp_path, probe_map={"probe": ids, "gene": np.repeat(COUNTS.index, 2)})
    found = changes(sn.normalize(study, groups=GROUPS, method="tmm"))
    assert abs(found.log2_fold_change["g0"]) < 0.1


def test_new_samples_are_summed_as_the_studys_were(tmp_path):
    result = sn.normalize(sn.read(ORACLES / "salmon", probe_map=MAP), method="tmm")
    result.model.save(tmp_path / "model.npz")
    shutil.copytree(ORACLES / "salmon/s3", tmp_path / "new/s3")
    invoke("apply", tmp_path / "model.npz", tmp_path / "new", "-o", tmp_path / "out")
    placed = pd.read_csv(tmp_path / "out/normalized.tsv", sep="\t", index_col=0)
    assert_allclose(placed.s3, result.values[:, 2], atol=1e-5)


@pytest.mark.parametrize(
    ("shares", "expected"),
    [([0.83] * 3 + [0.79] * 3, "stranded"), ([0.81] * 3 + [0.77] * 3, 1), ([0.99] * 5 + [0.01], 1)],
)
def test_stars_strand_is_chosen_once_for_the_study(tmp_path, shares, expected):
    for sample, share in zip(SAMPLES, shares, strict=True):
        star(tmp_path / f"{sample}_ReadsPerGene.out.tab", COUNTS[sample], share)
        (tmp_path / f"{sample}_SJ.out.tab").write_text("chr1\t5\t9\n")
    study = sn.read(tmp_path)
    assert study.samples == SAMPLES
    assert_array_equal(study.values, (COUNTS * (shares if expected == "stranded" else 1)).round())
    assert any("s5_Reads" in note for note in study.notes) == (shares[-1] < 0.5)


def test_a_table_merged_from_stars_files_keeps_its_three_samples(tmp_path):
    table = pd.concat([COUNTS[:1].rename({"g0": "N_unmapped"}), COUNTS]).iloc[:, :3]
    assert sn.read(save(tmp_path / "merged.tsv", table)).samples == SAMPLES[:3]


def test_new_files_on_another_strand_are_refused(tmp_path):
    def study(name, share):
        for sample in SAMPLES:
            star(tmp_path / name / sample / "ReadsPerGene.out.tab", COUNTS[sample], share)
        return sn.read(tmp_path / name)

    model = sn.normalize(study("old", 0.95), method="tmm").model
    assert list(model.place(study("alike", 0.9)).arrays["sample"]) == SAMPLES
    with pytest.raises(sn.InputError, match="the new reads lie on both strands"):
        model.place(study("new", 0.5))


def test_gdc_files_give_their_unstranded_counts(tmp_path):
    for number, sample in enumerate(SAMPLES):
        reads = COUNTS[sample].rename_axis("gene_id")
        columns = {"gene_name": reads.index.str.upper(), "gene_type": "protein_coding"}
        columns |= {"unstranded": reads, "stranded_first": 0, "stranded_second": reads - 1}
        frame = pd.DataFrame(columns | {"tpm_unstranded": reads / 3, "fpkm_unstranded": 0.5})
        head, body = frame.to_csv(sep="\t").split("\n", 1)
        folder = tmp_path / f"{number}f3a-77"
        folder.mkdir()
        (folder / f"{sample}.rna_seq.augmented_star_gene_counts.tsv").write_text(
            f"# gene-model: GENCODE v36\n{head}\nN_unmapped\t\t\t9\t9\t9\t\t\n{body}"
        )
    (tmp_path / "MANIFEST.txt").write_text("id\tfilename\n")
    study = sn.read(tmp_path)
    assert (study.samples, study.annotation["symbol"][0]) == (SAMPLES, "G0")
    assert_array_equal(study.values, COUNTS)


@pytest.mark.parametrize(
    "path",
    [
        "/private/{}.bam",
        "C:\\private\\{}.sorted.cram",
        "/private/{}Aligned.sortedByCoord.out.bam",
        "/private/{}/Aligned.out.bam",
        "private/{}/align/accepted_hits.bam",
    ],
)
def test_featurecounts_samples_get_short_names(tmp_path, path):
    facts = pd.DataFrame(
        {"Chr": "1;1", "Start": "5;9", "End": "7;12", "Strand": "+;+"}, COUNTS.index
    )
    frame = facts.assign(Length=900).join(COUNTS.rename(columns=path.format))
    table = save(tmp_path / "counts.txt", frame.rename_axis("Geneid"), "# Program:featureCounts\n")
    for names in (SAMPLES, [path.format(sample) for sample in SAMPLES]):
        study = sn.read(table, samples=write_sheet(tmp_path, names[::-1], GROUPS[::-1]))
        assert (study.samples, study.sheet["group"]) == (SAMPLES, GROUPS)
        assert "private" not in " ".join(study.notes)
        assert sn.read(table, exclude=names[0]).samples == SAMPLES[1:]


def test_alignments_of_one_name_keep_the_folders_that_tell_them_apart(tmp_path):
    paths = [f"/private/{run}/{name}.bam" for run in ("a", "b") for name in ("x", "y")]
    table = save(tmp_path / "counts.txt", COUNTS.iloc[:, :4].set_axis(paths, axis=1))
    assert sn.read(table).samples == ["a_x", "a_y", "b_x", "b_y"]


@pytest.mark.parametrize(
    ("tool", "group", "least"), [("salmon", "group", 1), ("star", "diff", 3000)]
)
def test_real_outputs_go_through_as_they_are(shared_data, tmp_path, tool, group, least):
    folder = shared_data / "tool_outputs"
    options = ("--samples", folder / f"{tool}_samples.tsv", "--group", group, "--no-report")
    invoke("run", folder / tool, *options, "-o", tmp_path)
    assert (pd.read_csv(tmp_path / "differential.tsv", sep="\t").fdr < 0.05).sum() >= least


def test_summed_genes_may_go_by_their_symbols():
    genes = [f"g{number:02}" for number in range(1, 41)]
    symbols = {"id": genes, "symbol": [gene.upper() for gene in genes]}
    study = sn.read(ORACLES / "salmon", probe_map=MAP, annotation=symbols)
    by_id, by_symbol = (sn.normalize(study, method="tmm", by_gene=way) for way in (False, True))
    assert by_symbol.genes["id"].to_list() == by_id.genes["symbol"].to_list()
    assert_allclose(by_symbol.model.place(study).values, by_id.values)


def test_controls_of_summed_genes_are_not_said_to_be_filtered_out():
    rng = np.random.default_rng(0)
    reads = rng.poisson(rng.uniform(200, 2000, (200, 1)), (200, 6))
    genes = [f"g{row // 2}" for row in range(200)]
    result = sn.normalize(reads, genes=genes, controls=genes[-40::2], scale="counts")
    assert not [note for note in result.notes if "removed" in note]
