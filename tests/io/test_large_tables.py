import gzip
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import steadynorm as sn
from benchmarks.readers import diann
from steadynorm.core import mapped

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(np.exp2(RNG.normal(5, 3, (3000, 1)) + RNG.normal(0, 0.3, (3000, 24))))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(mapped, "_BLOCK_BYTES", 2**17)


def as_text(values):
    table = pl.DataFrame(values, [f"s{at}" for at in range(values.shape[1])]).fill_nan(None)
    table = table.select(pl.format("g{}", pl.row_index()).alias("id"), pl.all())
    return table.write_csv(separator="\t", null_value="NA").encode()


TEXT = as_text(COUNTS)
SAVED = {
    "plain": TEXT,
    "gzipped": gzip.compress(TEXT, 1),
    "from Excel": b"\xef\xbb\xbfA title\r\n" + TEXT.replace(b"\t", b";").replace(b"\n", b"\r\n"),
    "blank lines": TEXT.replace(b"\ng", b"\n\ng") + b"\n\n",
    "no last line end": TEXT.rstrip(),
    "tallies": TEXT + b"__no_feature" + b"\t9" * 24 + b"\n",
    "GCT": b"#1.3\n3000\t24\t0\t0\n" + TEXT,
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_table_too_large_for_memory_is_the_same_study(tmp_path, kind):
    (path := tmp_path / "table").write_bytes(SAVED[kind])
    whole, streamed = (sn.read(path, exclude="s3", memory=memory) for memory in (None, "1MB"))
    assert mapped.mapped_file(streamed.values) is not None
    assert mapped.mapped_file(whole.values) is None
    assert_array_equal(streamed.values, np.delete(COUNTS, 3, axis=1))
    assert (streamed.ids, streamed.samples) == (whole.ids, whole.samples)
    assert streamed.notes == whole.notes


def test_another_encoding_far_down_is_still_decoded(tmp_path):
    (path := tmp_path / "table").write_bytes(TEXT.replace(b"g2999", "gène".encode("cp1252")))
    assert sn.read(path, memory="1MB").ids[-1] == "gène"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace(b"g2900\t", b"g2900\tx"), "line 2902"),
        (TEXT[:-40], "line 3001"),
        (SAVED["gzipped"][:-40], "cut short"),
    ],
    ids=["a word", "cut text", "cut gzip"],
)
def test_damage_far_down_is_named(tmp_path, content, message):
    (path := tmp_path / "table").write_bytes(content)
    with pytest.raises(sn.InputError, match=message):
        sn.read(path, memory="1MB")


@pytest.mark.parametrize("logged", [False, True])
def test_the_result_does_not_depend_on_where_the_table_is(tmp_path, logged):
    values = np.log2(COUNTS + 1.5) + RNG.normal(4, 0.1, COUNTS.shape) if logged else 1.0 * COUNTS
    values[RNG.random(values.shape) < 0.2] = np.nan
    (path := tmp_path / "table").write_bytes(as_text(values))
    whole, streamed = (
        sn.normalize(sn.read(path, memory=memory), groups=[*"ab"] * 12, memory=memory)
        for memory in (None, "1MB")
    )
    assert_allclose(streamed.values, whole.values, atol=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_process_never_holds_the_table(tmp_path):
    header, rows = as_text(np.tile(COUNTS[:1000], 40)).split(b"\n", 1)
    (path := tmp_path / "table").write_bytes(header + b"\n" + rows * 30)  # 230 MB as numbers
    (small := tmp_path / "small").write_bytes(header + b"\n" + rows)
    script = (
        "import re, sys, steadynorm as sn\n"
        "for path in sys.argv[1:]:\n"
        "    sn.normalize(sn.read(path, memory='50MB'), method='median', memory='50MB')\n"
        "    print(re.search(r'VmHWM:\\s+(\\d+)', open('/proc/self/status').read())[1])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, small, path])
    before, after = map(int, printed.split())
    assert after - before < 120_000  # kB


def test_a_long_report_is_pivoted_alike_from_disk(tmp_path):
    rng, samples = np.random.default_rng(0), list("abcd")
    diann(tmp_path, rng, rng.normal(7, 2, (300, 4)), samples)
    whole, streamed = (sn.read(tmp_path / "files/report.tsv", memory=m) for m in (None, "1MB"))
    assert (streamed.ids, streamed.samples) == (whole.ids, whole.samples)
    assert len(whole.ids) > 250
    np.testing.assert_array_equal(streamed.values, whole.values)
