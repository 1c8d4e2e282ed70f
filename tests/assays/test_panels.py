import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from tests.support.command import invoke
from tests.support.read_counts import changes, verdicts

GROUPS = ["a"] * 4 + ["b"] * 4
SAMPLES = [f"s{number}" for number in range(8)]
LADDER = dict(zip("ABCDEF", (128, 32, 8, 2, 0.5, 0.125), strict=True))


def panel():
    """Group b has three times the RNA. G0 to G19 rise fourfold; G100 to G129 are background."""
    rng, load = np.random.default_rng(0), np.repeat([1, 3], 4)
    rna = np.exp(rng.normal(6, 1, (140, 1))) * load * rng.gamma(100, 0.01, (140, 8))
    rna[:20, 4:] *= 4
    rna[100:130] = 0
    means = np.vstack([rna, np.outer([*LADDER.values(), *[0] * 8], [200] * 8)]) + 12
    names = [f"G{n}" for n in range(140)] + [f"POS_{k}({v})" for k, v in LADDER.items()]
    frame = pd.DataFrame(rng.poisson(means), names + [f"NEG_{k}(0)" for k in "ABCDEFGH"], SAMPLES)
    classes = ["Endogenous"] * 130 + ["Housekeeping"] * 10 + ["Positive"] * 6 + ["Negative"] * 8
    return frame.rename_axis("Name"), classes


def write_rcc(path, counts, classes, imaged=270, more=()):
    rows = [f"{k},{n},NM_1.1,{c}" for k, (n, c) in zip(classes, counts.items(), strict=True)]
    lines = [
        *("<Header>", "FileVersion,1.7", "</Header>", "", "<Sample_Attributes>", "ID,x"),
        *("</Sample_Attributes>", "", "<Lane_Attributes>", "ID,4", "FovCount,280"),
        *(f"FovCounted,{imaged}", "BindingDensity,0.8", "</Lane_Attributes>", ""),
        *("<Code_Summary>", "CodeClass,Name,Accession,Count", *rows, *more, "</Code_Summary>"),
        *("", "<Messages>", "</Messages>"),
    ]
    path.write_bytes("\r\n".join(lines).encode())
    return path


def read_rccs(folder, frame, classes, imaged=(270,) * 8):
    for sample, fields in zip(SAMPLES, imaged, strict=True):
        more = ["SNV_REF,BRAF Ref (exon 15)|hg19,nRef_1.1,90000"]
        write_rcc(folder / f"{sample}_04.RCC", frame[sample], classes, fields, more)
    return sn.read(folder, samples={"sample": SAMPLES, "group": GROUPS})


@pytest.mark.parametrize("form", ["rcc", "table", "names only"])
def test_nanostring_controls_and_background_are_not_tested(tmp_path, form):
    frame, classes = panel()
    study, controls = frame, list(frame.index[130:140])
    if form == "rcc":
        study, controls = read_rccs(tmp_path, frame, classes), "flagged"
        assert_array_equal(study.values, frame)
    elif form == "table":
        frame.reset_index().set_axis(pd.Index(classes, name="Code Class")).to_csv(
            tmp_path / "x.csv"
        )
        study, controls = sn.read(tmp_path / "x.csv"), "flagged"
    result = sn.normalize(study, groups=GROUPS, controls=controls)
    found = changes(result)
    assert not found.index.str.contains("POS|NEG|BRAF").any()
    assert not found.index.isin(frame.index[100:130]).any()
    called = found.index[found.fdr < 0.05]
    assert set(frame.index[:20]) <= set(called)
    assert len(called) <= 24
    assert result.genes.filter(control=1)["id"].to_list() == list(frame.index[130:140])
    assert {verdicts(result)[f"{kind}_probes"].status for kind in ("positive", "negative")} == {
        "pass"
    }
    assert_allclose(result.model.place(study).matrix.to_numpy(), result.values, atol=0.1)


def test_nanostring_faults_name_their_samples(tmp_path):
    frame, classes = panel()
    frame.loc["POS_B(32)", "s1"] = 100
    frame.loc[frame.index.str.startswith("POS"), "s2"] *= 5
    frame.loc[frame.index.str.startswith("NEG"), "s3"] += 150
    study = read_rccs(tmp_path, frame, classes, [270] * 7 + [150])
    found = verdicts(sn.normalize(study, groups="group", method="tmm"))
    assert found["positive_probes"].arrays == ["s1_04", "s2_04"]
    assert found["negative_probes"].arrays == ["s3_04"]
    assert found["lanes"].arrays == ["s7_04"]


def test_a_damaged_rcc_file_is_named_with_its_fault(tmp_path):
    frame, classes = panel()
    path = write_rcc(tmp_path / "s0.RCC", frame.s0, classes)
    whole = path.read_bytes()
    path.write_bytes(whole[:1500])
    with pytest.raises(sn.InputError, match=r"s0\.RCC: The RCC file has no whole Code_Summary"):
        sn.read(path)
    path.write_bytes(whole.replace(b"G1,NM_1.1,", b"G1,NM_1.1,x"))
    with pytest.raises(sn.InputError, match=r"line 19, column 'Count': 'x\d+' is not a number"):
        sn.read(path)


def test_a_plex_set_lane_holds_several_samples(tmp_path):
    counts = pd.Series([900, 800, 3, 4, 10, 20, 30, 40, 50, 60], [*"....ABABHH"])
    counts.index = ["POS_1", "POS_2", "NEG_1", "NEG_2", *counts.index[4:]]
    classes = ["Positive"] * 2 + ["Negative"] * 2 + ["Endogenous1s"] * 2 + ["Endogenous2s"] * 2
    path = write_rcc(tmp_path / "x.RCC", counts, [*classes, "Housekeeping1s", "Housekeeping2s"])
    study = sn.read(path)
    assert (study.samples, study.ids) == (["x_1", "x_2"], ["POS", "NEG", "A", "B", "H"])
    assert_array_equal(study.values, [[900, 800], [3, 4], [10, 30], [20, 40], [50, 60]])


def test_real_rcc_files_show_the_drugs_known_targets(shared_data):
    folder = shared_data / "nanostring"
    study = sn.read(folder / "rcc", samples=folder / "samples.tsv")
    contrast = "SKMEL28_VEM:SKMEL28_DMSO"
    found = changes(sn.normalize(study, groups="group", contrasts=contrast, controls="flagged"))
    assert (found.log2_fold_change[["SPRY4", "SPRY2", "CCND1"]] < -1).all()


def cycles():
    """G0 to G9 are four times as abundant in b."""
    rng = np.random.default_rng(0)
    values = rng.uniform(20, 32, (96, 1)) + rng.normal(0, 0.5, 8) + rng.normal(0, 0.15, (96, 8))
    values[:10, 4:] -= 2
    ids = pd.Index([f"G{n}" for n in range(96)], name="Target Name")
    return pd.DataFrame(values.round(2), ids, SAMPLES)


def assert_higher_in_b(result):
    found = changes(result)
    assert result.scale == "ct"
    assert_allclose(found.log2_fold_change[:10], 2, atol=0.4)
    return found


@pytest.mark.parametrize("header", ["{} Ct", "Cq_{}", "{} (CT mean)", "{}.C\u0442"])
def test_cycles_are_recognised_by_their_headers(header):
    assert_higher_in_b(sn.normalize(cycles().rename(columns=header.format), groups=GROUPS))


def test_likely_cycles_are_asked_about():
    for table in (cycles(), (cycles() - 22).rename(columns="{} dCt".format)):
        with pytest.raises(sn.InputError, match="--scale ct"):
            sn.normalize(table, groups=GROUPS)
        assert_higher_in_b(sn.normalize(table, groups=GROUPS, scale="ct"))


def test_ct_may_stand_for_control_or_circadian_time():
    for names in ([f"CT_{4 * n}" for n in range(8)], [f"Ct {n}" for n in range(4)] + SAMPLES[4:]):
        assert sn.normalize(cycles().set_axis(names, axis=1) - 17, method="median").scale == "log2"


@pytest.mark.parametrize("word", ["Undetermined", "No Ct", 40, 999])
def test_no_amplification_is_below_detection(tmp_path, word):
    table = cycles().astype(object)
    table.loc["G20"] = [word] * 4 + [26.1, 26.5, 25.8, 26.2]
    table.loc["G21"] = word
    table.rename(columns=str if isinstance(word, str) else "{} Ct".format).to_csv(
        tmp_path / "x.csv"
    )
    result = sn.normalize(sn.read(tmp_path / "x.csv"), groups=GROUPS)
    found = assert_higher_in_b(result)
    assert np.isnan(result.values[20, :4]).all()
    assert found.log2_fold_change["G20"] > 3
    assert found.fdr["G20"] < 0.05
    assert not found.fdr["G21"] < 0.05
    assert verdicts(result)["missing_values"].message.startswith("A typical sample lacks")


def test_undetermined_may_name_a_sample_of_reads(tmp_path):
    panel()[0].rename(columns={"s7": "Undetermined"}).to_csv(tmp_path / "x.csv")
    study = sn.read(tmp_path / "x.csv")
    assert (study.samples[-1], study.scale) == ("Undetermined", None)


def test_an_instruments_wells_are_averaged(tmp_path):
    lines = ["* Block Type = 384-Well Block", "", "[Results]"]
    lines.append("Well\tOmit\tSample Name\tTarget Name\tTask\tCT\tCt Mean\tCt SD")
    for (target, sample), cycle in cycles().stack().items():
        for omit, value in (("false", cycle - 0.1), ("false", cycle + 0.1), ("true", 11)):
            lines.append(f"1\t{omit}\t{sample}\t{target}\tUNKNOWN\t{value:.3f}\t0\t0")
    lines += ["2\tfalse\twater\tG0\tNTC\tUndetermined\t\t", "", "Analysis Type\tSingleplex"]
    (tmp_path / "run.txt").write_text("\n".join(lines))
    study = sn.read(tmp_path / "run.txt")
    assert (study.samples, study.scale) == (SAMPLES, "ct")
    assert_allclose(study.values, cycles())


def test_a_model_of_cycles_places_cycles(tmp_path):
    result = sn.normalize(cycles(), scale="ct", method="median")
    result.model.save(tmp_path / "model.npz")
    model = sn.load_model(tmp_path / "model.npz")
    assert_allclose(model.place(cycles()[["s5"]]).values, result.values[["s5"]])
    with pytest.raises(sn.InputError, match="cannot take"):
        model.place(cycles(), scale="linear")


def test_an_assay_that_is_asked_for_implies_its_scale():
    assert_higher_in_b(sn.normalize(cycles(), groups=GROUPS, assay="qpcr"))
    assert sn.normalize(panel()[0] + 0.3, assay="counts", method="tmm").scale == "counts"
    with pytest.raises(sn.InputError, match="takes the scale ct"):
        sn.normalize(cycles(), assay="qpcr", scale="log2")
    with pytest.raises(sn.InputError, match="Give --probe-map"):
        sn.normalize(panel()[0], assay="transcripts")


@pytest.mark.parametrize("failed", ["Undetermined", 0, 40, 45])
def test_a_well_below_detection_is_not_averaged_with_its_replicate(tmp_path, failed):
    wells = [f"s{s},T{t},{cycle}" for s in (1, 2) for t in (1, 2) for cycle in (34, failed)]
    (tmp_path / "plate.csv").write_text("\n".join(["Sample,Target,Cq", *wells]))
    assert sn.read(tmp_path / "plate.csv").values.tolist() == [[34, 34], [34, 34]]


def test_a_target_that_one_group_lacks_is_not_called_a_protein(tmp_path):
    rng = np.random.default_rng(0)
    cycles = (rng.normal(25, 2, (40, 1)) + rng.normal(0, 0.2, (40, 8))).round(2)
    cycles[0, 4:] = 40
    rows = [",".join([f"T{at}", *map(str, row)]) for at, row in enumerate(cycles)]
    (tmp_path / "ct.csv").write_text("\n".join(["id," + ",".join("abcdefgh"), *rows]))
    sheet = [f"{name},{'xy'[at // 4]}" for at, name in enumerate("abcdefgh")]
    (tmp_path / "sheet.csv").write_text("\n".join(["sample,group", *sheet]))
    design = ("--samples", tmp_path / "sheet.csv", "--group", "group", "--scale", "ct")
    printed = invoke("run", tmp_path / "ct.csv", *design, "--no-report", "-o", tmp_path / "out")
    assert "1 gene was seen on one side only" in printed


@pytest.mark.parametrize("separator", [",", "\t", "|", " "])
@pytest.mark.parametrize("ids_last", [True, False])
def test_no_amplification_is_read_in_any_place(tmp_path, separator, ids_last):
    table = cycles().astype(object).rename_axis("Gene")
    table.iloc[3, [0, 1, -1]] = "Undetermined"
    table = table.reset_index()[[*SAMPLES, "Gene"] if ids_last else ["Gene", *SAMPLES]]
    table.to_csv(tmp_path / "x.txt", sep=separator, index=False)
    study = sn.read(tmp_path / "x.txt")
    assert (study.scale, study.samples) == ("ct", SAMPLES)
    assert np.argwhere(np.isnan(study.values)).tolist() == [[3, 0], [3, 1], [3, 7]]


def test_a_samples_targets_may_lie_on_several_plates(tmp_path):
    def plate(name, *wells):
        (tmp_path / name).write_text("\n".join(["Sample,Target,Cq", *wells]))
        return tmp_path / name

    first = plate("1.csv", "a,X,21", "b,X,22", "a,Ref,18", "b,Ref,19", "NTC,X,38")
    study = sn.read([first, plate("2.csv", "b,Y,25", "b,Ref,20"), plate("3.csv", "a,Z,30")])
    assert (study.ids, study.samples) == (["X", "Ref", "Y", "Z"], ["a", "b"])
    assert_array_equal(study.values, [[21, 22], [18, 19.5], [np.nan, 25], [30, np.nan]])
    notes = " ".join(sn.normalize(study, method="none").notes)
    assert all(text in notes for text in ("all of 'NTC'", "'Y in a', 'Z in b'"))
    with pytest.raises(sn.InputError, match="More than one sample is named 'a'"):
        sn.read([first, plate("4.csv", "a,X,23", "a,Ref,17", "c,X,20", "c,Ref,18")])


def test_an_instruments_workbook_gives_its_results_and_not_its_curves(tmp_path):
    wells = pd.DataFrame({"Well": [1, 2], "Sample": ["a", "b"], "Target": "X", "Cq": [21, 22]})
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        curves = pd.DataFrame({"Well": 1, "Cycle Number": range(40), "Rn": 0.5})
        curves.to_excel(book, sheet_name="Amplification Data", index=False)
        wells.to_excel(book, sheet_name="Results", index=False, startrow=3)
    assert sn.read(tmp_path / "run.xlsx").values.tolist() == [[21, 22]]


def test_other_lists_of_wells_are_not_taken_for_tables(tmp_path):
    def read(*lines):
        (tmp_path / "x.txt").write_text("\n".join(lines))
        return sn.read(tmp_path / "x.txt").values.tolist()

    assert read("Sample,Target,Cq", "a,X,21.5", "", "b,X,22.5") == [[21.5, 22.5]]
    assert read("Cq,Target,Sample", "21,X,a", "22,X,b") == [[21, 22]]
    assert read("id,about,sample1,sample2", "CP,binds iron as well,5,6", "TF,,7,8")[0] == [5, 6]
    assert read("Well Sample Detector Cq", "1 a X 21", "2 b X 22") == [[21, 22]]
    assert read(
        "Chamber,Sample,Sample,Sample,EvaGreen,EvaGreen,Ct,Ct,Ct",
        "ID,Name,Type,rConc,Name,Type,Value,Quality,Call",
        "S01-A01,a,Unknown,1,X,Test,21,0.9,Pass",
        "S01-A02,a,Unknown,1,X,Test,5,0.1,Fail",
        "S02-A01,water,NTC,1,X,Test,999,0,Fail",
    ) == [[21]]
    with pytest.raises(sn.InputError, match="'Sample Name' is missing"):
        read("Well / Set,Dye,C(t),ng", "A1,FAM,21.5,0.2", "A2,FAM,22.5,0.1")


def wells(table):
    rows = [f"{s},{t},{cycle}" for (t, s), cycle in table.stack().dropna().items()]
    return "\n".join(["Sample,Target,Cq", *rows])


def biomark(table):
    rows = [
        "Chamber,Sample,Sample,Sample,FAM,FAM,Ct,Ct,Ct",
        "ID,Name,Type,rConc,Name,Type,Value,Quality,Call",
    ]
    for (target, sample), cycle in table.astype(str).stack().items():
        value = {"nan": "5,0.1,Fail", "Undetermined": "999,0,Fail"}.get(cycle, f"{cycle},1,Pass")
        rows.append(f"S01-A01,{sample},Unknown,1,{target},Test,{value}")
    return "\n".join(rows)


NO_WELL = {
    "one list": lambda table: [wells(table)],
    "a plate per group": lambda table: [wells(table.iloc[:, :4]), wells(table.iloc[:, 4:])],
    "a plate per target": lambda table: [wells(table.iloc[:21]), wells(table.iloc[21:])],
    "failed calls": lambda table: [biomark(table)],
    "blanks beside words": lambda table: [table.to_csv()],
}


@pytest.mark.parametrize("files", NO_WELL.values(), ids=NO_WELL)
def test_a_reaction_that_was_not_run_is_no_evidence(tmp_path, files):
    table, found = cycles().astype(object), [26.1, 26.5, 25.8, 26.2]
    table.loc["G20"] = [np.nan] * 4 + found
    table.loc["G21"] = ["Undetermined"] * 4 + found
    table.loc["G22"] = [np.nan] * 3 + ["Undetermined"] + found
    table.loc["G23", SAMPLES[:3]] = np.nan
    for number, text in enumerate(files(table)):
        (tmp_path / f"{number}.csv").write_text(text)
    study = sn.read(sorted(tmp_path.iterdir()))
    result = sn.normalize(study, groups=GROUPS)
    tests = changes(result)
    assert np.isnan(tests.p_value["G20"])
    assert tests.fdr["G21"] < 0.05
    assert tests.p_value["G22"] > 5 * tests.p_value["G21"]
    row = np.asarray(result.values)[study.ids.index("G23")]
    assert_allclose(tests.log2_fold_change["G23"], row[4:].mean() - row[3])

    result.model.save(tmp_path / "model.npz")
    placed = sn.load_model(tmp_path / "model.npz").place(study).matrix.to_numpy()
    assert_array_equal(np.isnan(placed), np.isnan(study.values))


def test_a_sample_with_fewer_wells_is_not_taken_for_a_poor_one(tmp_path):
    table = cycles()
    table.iloc[len(table) // 2 :, 0] = np.nan
    (tmp_path / "x.csv").write_text(wells(table))
    result = sn.normalize(sn.read(tmp_path / "x.csv", exclude="s7"), groups=GROUPS[:7])
    assert verdicts(result)["missing_values"].status == "pass"


@pytest.mark.parametrize(
    "header",
    [
        "Raw Data\t\tExperiment - x\nSamplePos\tSampleName\tProg#\tCycle#\t465-510",
        "[Amplification Data]\nWell\tTarget Name\tCycle\tRn\tDelta Rn",
    ],
)
def test_amplification_curves_are_refused(tmp_path, header):
    rows = [f"A{well}\tx\t2\t{n}\t{n / well}" for well in (1, 2) for n in range(1, 41)]
    (tmp_path / "x.txt").write_text("\n".join([header, *rows]))
    with pytest.raises(sn.InputError, match="fluorescence, cycle by cycle"):
        sn.read(tmp_path / "x.txt")


def test_a_lightcyclers_results_are_read_once_they_name_their_targets(tmp_path):
    rows = [
        "Experiment: x  Selected Filter: SYBR Green (483-533)",
        "Include,Color,Pos,Name,Cp,Concentration,Standard,Status",
        "True,255,A1,a,21,,0,",
        "False,255,A2,a,11,,0,",
        "True,65280,A3,b,,,0,",
        "True,255,A4,dilution,25,990,1.00E+03,",
    ]
    (tmp_path / "x.csv").write_text("\n".join(rows))
    with pytest.raises(sn.InputError, match="Add a column 'Target'"):
        sn.read(tmp_path / "x.csv")
    named = map(",".join, zip(rows, ["", "Target", *"XXXX"], strict=True))
    (tmp_path / "x.csv").write_text("\n".join(named))
    assert_array_equal(sn.read(tmp_path / "x.csv").values, [[21, np.nan]])


def test_a_reference_gene_without_a_well_does_not_shift_its_sample():
    table = pd.DataFrame(np.add.outer([15.0, 20, 28, 24], np.arange(8) / 4), [*"ABCX"], SAMPLES)
    table.iloc[0, 4:] = np.nan
    result = sn.normalize(table, scale="ct", method="control-median", controls=[*"ABC"])
    assert np.ptp(result.values.loc["X"]) < 0.001
    table.iloc[2] = np.nan
    assert_allclose(result.model.place(table).values.loc["X"], result.values.loc["X"], atol=0.001)
