import gzip
import pickle
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from steadynorm import InputError
from steadynorm.io.affymetrix.cel import open_cel
from steadynorm.io.stored_file import StoredFile
from tests.support.chip_files import CEL_WRITERS, binary_cel, console_cel, text_cel

IMAGE = 20 + np.arange(35).reshape(5, 7) * 1.25
each_version = pytest.mark.parametrize("write", CEL_WRITERS)


@pytest.fixture
def opened(tmp_path):
    def open_bytes(data, name="a.CEL"):
        (tmp_path / name).write_bytes(data)
        return open_cel(StoredFile(tmp_path / name))

    return open_bytes


@each_version
@pytest.mark.parametrize(("pack", "name"), [(bytes, "a.CEL.gz"), (gzip.compress, "a.CEL")])
def test_a_chip_that_is_not_square_is_read_by_content(opened, write, pack, name):
    reader = opened(pack(write(IMAGE)), name)
    header = reader.header
    assert (header.chip, header.columns, header.rows) == ("Toy", 7, 5)
    assert header.scan_date == "2003-01-02"
    assert_array_equal(reader(), IMAGE.ravel())


@each_version
def test_masks_apply_only_on_request(opened, write):
    reader = opened(write(IMAGE, masked=[(6, 1), (2, 4)]))
    assert not np.isnan(reader()).any()
    assert np.flatnonzero(np.isnan(replace(reader, masks=True)())).tolist() == [13, 30]


@each_version
@pytest.mark.parametrize(
    ("date", "expected"),
    [("07/13/ 1", "2001-07-13"), ("12/31/99", "1999-12-31"), ("13/45/03", None), ("", None)],
)
def test_an_odd_scan_date_is_never_fatal(opened, write, date, expected):
    assert opened(write(IMAGE, date=date)).header.scan_date == expected


@each_version
@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_impossible_intensities_are_refused(opened, write, value):
    with pytest.raises(InputError, match=r"a\.CEL.*damaged"):
        opened(write(np.where(IMAGE == 25, value, IMAGE)))()


@each_version
def test_a_blank_chip_is_refused(opened, write):
    with pytest.raises(InputError, match="Every cell has the intensity 0"):
        opened(write(0 * IMAGE))()


def test_text_cells_are_placed_by_x_and_y(opened):
    order = np.random.default_rng(0).permutation(IMAGE.size)
    assert_array_equal(opened(text_cel(IMAGE, order=order))(), IMAGE.ravel())


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ([0, *range(34)], "lacks the one at x = 6, y = 4"),
        (range(34), "has 34 cells"),
        ([*range(35), 0], "has 36 cells"),
    ],
)
def test_text_needs_every_cell_once(opened, order, cause):
    with pytest.raises(InputError, match=cause):
        opened(text_cel(IMAGE, order=order))()


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\r\n", b"\n"),
        lambda data: data.replace(b"\r\n", b"\r\r\n"),
        lambda data: data.replace(b"DatHeader", b"Other\xe9"),
        lambda data: data[: data.index(b"\r\n\r\n[MASKS]")],
        lambda data: b"\xef\xbb\xbf" + data,
    ],
)
def test_text_saved_another_way_reads_the_same(opened, resave):
    assert_array_equal(opened(resave(text_cel(IMAGE)))(), IMAGE.ravel())


def test_a_cut_inside_the_last_intensity_is_seen(opened):
    data = text_cel(IMAGE)
    with pytest.raises(InputError, match="cut short"):
        opened(data[: data.rindex(b"62.5") + 1])()


def test_version_4_with_columns_first_follows_its_own_header_text(opened):
    data = binary_cel(IMAGE)
    header = opened(data[:8] + struct.pack("<ii", 7, 5) + data[16:]).header
    assert (header.columns, header.rows) == (7, 5)


def test_declared_counts_are_held_against_the_size(opened):
    data = binary_cel(IMAGE)
    with pytest.raises(InputError, match=r"declares at least [0-9,]+ bytes, and holds 510"):
        opened(data[:8] + struct.pack("<iii", 30_000, 30_000, 30_000**2) + data[20:])()


def test_a_long_console_header_is_followed_to_its_end(opened):
    reader = opened(gzip.compress(console_cel(IMAGE, remark="x" * 100_000)))
    assert reader.header.scan_date == "2003-01-02"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (console_cel(IMAGE, kind="affymetrix-calvin-multi-intensity"), "multi-channel"),
        (console_cel(IMAGE, kind="affymetrix-expression-probeset-analysis"), "CHP"),
        (struct.pack("<ii", 65, 1), "CHP"),
        (b"<html>Not found</html>", "not a CEL"),
    ],
    ids=range(4),
)
def test_other_files_are_refused_by_name(opened, data, cause):
    with pytest.raises(InputError, match=rf"a\.CEL.*{cause}"):
        opened(data)


def test_a_pickled_reader_works_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.CEL").write_bytes(binary_cel(IMAGE))
    pickled = pickle.dumps(open_cel(StoredFile(Path("a.CEL"))))
    monkeypatch.chdir(tmp_path.parent)
    assert_array_equal(pickle.loads(pickled)(), IMAGE.ravel())


def test_a_file_replaced_by_another_chip_mid_run_is_refused(opened):
    reader = opened(binary_cel(IMAGE))
    opened(binary_cel(IMAGE.T))
    with pytest.raises(InputError, match="changed while"):
        reader()
