"""The model file, with a small estimator that holds whatever it is given."""

import datetime
import decimal
import hashlib
import json
import os
import sys
import types

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_equal
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

from plainfit import load, save
from plainfit.store import arrays, classes
from plainfit.store.atomic import atomic_write


class Holder(BaseEstimator):
    def __init__(self, setting=None):
        self.setting = setting

    def fit(self, content):
        self.n_features_in_, self.content_ = 1, content
        return self

    def _export_state(self):
        return {"content": self.content_}

    def _import_state(self, state):
        self.content_ = state["content"]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "holders", types.SimpleNamespace(Holder=Holder))
    monkeypatch.setitem(classes.ESTIMATORS, "Holder", "holders")
    return tmp_path / "model.plainfit"


def reloaded(model, path):
    save(model, path)
    return load(path)


def rewrite(path, change):
    """Edit a file's header, and seal it again by the recipe in the docs."""
    with safetensors.safe_open(path, "np") as file:
        header = json.loads(file.metadata()["plainfit"]) | {"checksum": "0" * 64}
    tensors = safetensors.numpy.load(path.read_bytes())
    change(header)
    lines = [json.dumps(header)] + [
        f"{name} {t.dtype} [{t.size}] {hashlib.sha256(t.tobytes()).hexdigest()}"
        for name, t in sorted(tensors.items())
    ]
    header["checksum"] = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    safetensors.numpy.save_file(tensors, path, {"plainfit": json.dumps(header)})


def assert_same_bits(array):
    tensors = {}
    result = arrays.unpack(json.loads(json.dumps(arrays.pack(array, tensors))), tensors)
    assert (result.dtype, result.shape) == (array.dtype.newbyteorder("="), array.shape)
    assert result.tobytes() == array.astype(result.dtype).tobytes()


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    hnp.arrays(
        (hnp.scalar_dtypes() | hnp.unicode_string_dtypes()).filter(lambda d: d.kind != "c"),
        hnp.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=60),
    )
)
def test_any_array_comes_back_bit_for_bit(array):
    assert_same_bits(array)
    assert_same_bits(array.T)


@pytest.mark.parametrize("rare", [-0.0, np.nan, 0.1, 0.5, 2.0**31, -1.0, 1e300])
def test_one_odd_cell_in_a_long_array_survives(rare):
    array = np.arange(600_000.0) % 3 // 2
    array[-7] = rare
    assert_same_bits(array)


def test_plain_arrays_shrink(path):
    counts = np.random.default_rng(0).poisson(0.05, 400_000).astype(np.float64)
    save(Holder().fit(counts), path)
    assert path.stat().st_size < counts.nbytes / 30


@pytest.mark.parametrize(
    "value",
    [
        {1: 2.0, "a": (1, [None, True]), (2, 3): -np.inf},
        np.float32(0.1),
        np.int8(3),
        np.bool_(True),
        2**80,
        "\ud800 é \0",
        np.array(["b", "ä"], object),
        np.array(
            [datetime.date(2024, 2, 29), datetime.datetime(2024, 1, 1, 5), decimal.Decimal(1)]
        ),
        np.array(["2024-01-01", "NaT"], "M8[D]"),
    ],
    ids=ascii,
)
def test_parameters_keep_their_type_and_value(path, value):
    result = reloaded(Holder(value).fit(None), path).setting
    assert type(result) is type(value)
    assert_equal(result, value)


@pytest.mark.parametrize(
    "make",
    [
        np.random.RandomState,
        np.random.default_rng,
        lambda s: np.random.Generator(np.random.MT19937(s)),
    ],
)
def test_generators_go_on_where_they_were(path, make):
    generator = make(5)
    generator.normal()
    assert reloaded(Holder(generator).fit(None), path).setting.normal() == generator.normal()


def test_splitters_nested_estimators_and_pipelines(path):
    inner = Holder(KFold(3, shuffle=True, random_state=1)).fit([1.5])
    result = reloaded(make_pipeline("passthrough", Holder(Holder(7)).fit(inner)), path)[-1]
    assert result.setting.setting == 7
    assert result.content_.content_ == [1.5]
    assert repr(result.content_.setting) == repr(inner.setting)


def test_what_cannot_be_saved_is_refused_and_the_old_file_stays(path):
    path.write_text("old")
    with pytest.raises(TypeError, match="parameter 'setting' of Holder"):
        save(Holder(len).fit(None), path)
    with pytest.raises(TypeError, match=r"sklearn\..*Ridge"):
        save(make_pipeline(Ridge()), path)
    with pytest.raises(NotFittedError):
        save(Holder(), path)
    assert path.read_text() == "old"


def test_every_truncation_is_named(path):
    save(Holder().fit(np.linspace(0, 1, 9)), path)
    whole = path.read_bytes()
    for length in [0, *range(3, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="is truncated"):
            load(path)


def test_every_changed_byte_is_noticed(path):
    save(Holder().fit(np.linspace(0, 1, 9)), path)
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(ValueError, match=r"was altered|is truncated|is not a plainfit"):
            load(path)


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"\x80\x04K\x01.", safetensors.numpy.save({})])
def test_foreign_files_are_named(path, content):
    path.write_bytes(content)
    with pytest.raises(ValueError, match="is not a plainfit model"):
        load(path)


def test_a_newer_format_is_named(path):
    save(Holder().fit(None), path)
    rewrite(path, lambda header: header.update(format_version=99))
    with pytest.raises(ValueError, match=r"version 99, which is newer.*Upgrade"):
        load(path)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda model: model.update({"class": "Popen"}), "does not know"),
        (lambda model: model["columns"].update(n_features_in_=-1), "number of columns"),
        (lambda model: model["state"]["content"]["array"].update(shape=[10**12]), "do not fill"),
        (lambda model: model["state"]["content"]["array"].update(shape=["x", 10**12]), "shape"),
        (lambda model: model["state"]["content"]["array"].update(dtype="O"), "unknown type"),
        (lambda model: model["state"].update(again=model["state"]["content"]), "valid model"),
        (lambda model: model.pop("state"), "no fitted estimator"),
    ],
)
def test_a_right_checksum_does_not_make_a_file_trusted(path, change, fault):
    save(Holder().fit(np.arange(5)), path)
    rewrite(path, lambda header: change(header["model"]["estimator"]))
    with pytest.raises(ValueError, match=fault):
        load(path)


def test_a_failed_write_leaves_only_the_old_file(path):
    def write_half():
        with atomic_write(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_saving_keeps_links_and_permissions(path):
    path.touch(0o640)
    (link := path.with_name("latest")).symlink_to(path)
    save(Holder().fit(3), link)
    assert link.is_symlink()
    assert (load(path).content_, path.stat().st_mode & 0o777) == (3, 0o640)
    with pytest.raises(OSError, match="Not a regular file"):
        save(Holder().fit(3), path.parent)
