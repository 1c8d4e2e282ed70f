import sys

import pytest

from steadynorm.core import errors


@pytest.mark.parametrize(("has_pip", "installer"), [(True, "-m pip install"), (False, "uv pip")])
def test_a_missing_extra_names_its_packages_and_this_python(monkeypatch, has_pip, installer):
    monkeypatch.setattr(errors, "find_spec", lambda _: has_pip)
    with pytest.raises(errors.InputError) as caught:
        errors.import_extra("no_such_module", "dask", "A cluster")
    remedy = caught.value.remedy
    assert installer in remedy
    assert sys.executable in remedy
    assert [name.split(">")[0] for name in remedy.split('"')[-4::2]] == [
        "dask[distributed]",
        "zarr",
    ]


@pytest.mark.parametrize(
    ("code", "cause"),
    [("raise ImportError('zarr 3 is not supported')", "zarr 3"), ("import its_need", "its_need")],
)
def test_an_extra_that_fails_to_load_shows_why(tmp_path, monkeypatch, code, cause):
    (tmp_path / "in_conflict.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(errors.InputError, match=cause) as caught:
        errors.import_extra("in_conflict", "anndata", "Reading h5ad")
    assert "not installed" not in str(caught.value)
