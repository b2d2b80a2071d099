"""`train` and `predict` on a folder of Parquet files."""

import json
import socket
import sys
from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import plainfit
from plainfit._dask import scheduler
from plainfit.cli import app
from plainfit.linear_model import Ridge
from plainfit.workflow.folder import files, sample


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 1000)
    monkeypatch.setattr(files, "PART_CELLS", 8000)


@pytest.fixture
def train_here(monkeypatch, in_process):
    """Train as on a cluster, with the tasks run in this process."""
    monkeypatch.setattr(scheduler, "connected", lambda address: nullcontext())
    return lambda folder, **options: plainfit.train(folder, "y", scheduler="here", **options)


def write_folder(folder, table, n_files=4):
    folder.mkdir(exist_ok=True)
    for index, rows in enumerate(np.array_split(np.arange(len(table)), n_files)):
        table[rows].write_parquet(folder / f"part.{5 * index}.parquet")
    table.clear().write_parquet(folder / "empty.parquet")
    (folder / "_SUCCESS").touch()
    return folder


def houses(n_rows=4000):
    generator = np.random.default_rng(0)
    town, size = generator.integers(4, size=n_rows), generator.normal(size=n_rows)
    table = pl.DataFrame({"town": np.array(list("abcd"))[town], "size": size})
    y = 2 * size + town % 2 + generator.normal(size=n_rows) / 2
    return table.with_columns(pl.when(pl.col("size") < 2).then("size"), y=y)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize(("family", "ending"), [("linear", "parquet"), ("forest", "csv")])
def test_train_and_predict_on_a_cluster(family, ending, two_workers, tmp_path):
    table = houses().with_columns(
        y=pl.when(pl.col("y") > 0).then(pl.lit("dear")).otherwise(pl.lit("cheap"))
    )
    table = table.sort("y").with_row_index("position")
    table[1234, "y"] = "rare"
    folder, model = write_folder(tmp_path / "rows", table), tmp_path / "m.plainfit"
    address, out = ("--scheduler", two_workers.scheduler_address), tmp_path / f"p.{ending}"

    trained = run(
        "train", folder, "--target", "y", "--model", family, "--out", model, "--json", *address
    )
    assert trained.exit_code == 0, trained.stderr
    result, fitted = json.loads(trained.stdout), plainfit.load(model)
    assert result["rows"] == 4000
    assert 0.85 < result["scores"]["accuracy"] < 0.97
    assert fitted.feature_names_in_.tolist() == ["town", "size"]  # The position would be a leak.
    assert fitted.classes_.tolist() == ["cheap", "dear", "rare"]

    assert run("predict", model, folder, "--out", out, *address).exit_code == 0
    written = getattr(pl, f"read_{ending}")(out)
    assert_frame_equal(written[table.columns], table, check_dtypes=False)
    assert written["prediction"].to_list() == fitted.predict(table).tolist()
    assert_allclose(written["probability_dear"], fitted.predict_proba(table)[:, 1])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.plainfit", out.name, "rows"]


def test_the_saved_model_is_the_fit_to_every_row(train_here, tmp_path):
    table = houses().with_columns(w=np.arange(4000) // 700, y=pl.col("y").exp())
    table[5, "y"], table[3000, "y"] = None, 0.0
    model = train_here(write_folder(tmp_path, table), model="linear", weight="w", log_target=True)
    (member,), table = model.members_, table.drop_nulls("y")
    X, weights = member.encoder_.transform(table["town", "size"]), table["w"].to_numpy()
    alpha = member.estimator_.alpha * weights[weights > 0].mean()
    expected = Ridge(alpha).fit(X, np.log1p(table["y"]), weights)
    assert model.log_shift == 1
    assert_allclose(member.estimator_.coef_, expected.coef_, atol=1e-3)


def memorable(what):
    """A forest could know the target only from a copy, a group or a later time."""
    generator = np.random.default_rng(0)
    unit = generator.permutation(4000) % 400
    x, y = generator.normal(size=(2, 400))
    if what == "copies":
        return pl.DataFrame({"x": x[unit], "y": y[unit]}), {}
    if what == "time":
        x = y = np.arange(400.0)
    jitter = generator.normal(size=4000) * 1e-6
    table = pl.DataFrame({"x": x[unit] + jitter, "y": y[unit], "unit": unit})
    return table, {what: "unit", "features": ["x"]}


@pytest.mark.parametrize("what", ["copies", "group", "time"])
def test_rows_outside_the_sample_do_not_give_the_held_out_ones_away(what, train_here, tmp_path):
    table, options = memorable(what)
    model = train_here(write_folder(tmp_path, table), model="forest", **options)
    assert model.result_.scores["r2"].value < 0.02


def test_nor_do_they_give_away_a_test_table(train_here, tmp_path):
    table, _ = memorable("copies")
    model = train_here(write_folder(tmp_path, table), model="forest", test=table[:60])
    assert model.result_.scores["r2"].value < 0.02


def test_few_combinations_may_repeat_but_not_the_held_out_rows(train_here, tmp_path, monkeypatch):
    seen, fit = [], Ridge.fit

    def counting_fit(self, X, y, sample_weight=None):
        if not isinstance(X, np.ndarray):
            seen.append(len(X.compute()))
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(Ridge, "fit", counting_fit)
    model = train_here(write_folder(tmp_path, houses().drop("size")), model="linear")
    assert seen == [4000 - len(model.result_.predictions.truth), 4000]


def test_folders_named_for_a_column_and_files_of_unlike_types(train_here, tmp_path):
    for (town,), rows in houses().with_columns(pl.col("size").round()).group_by("town"):
        size = pl.col("size").cast(pl.Int8 if town == "a" else pl.Float64)
        write_folder(tmp_path / f"town={town}", rows.select(size, "y"), n_files=1)
    model = train_here(tmp_path, model="linear")
    assert sorted(model.feature_names_in_) == ["size", "town"]
    assert model.result_.scores["r2"].value > 0.6


def test_bad_folders(train_here, tmp_path):
    with pytest.raises(ValueError, match="holds no Parquet file"):
        train_here(tmp_path, model="linear")
    write_folder(tmp_path, houses())
    with pytest.raises(ValueError, match="choose --model linear or --model forest"):
        train_here(tmp_path)
    with pytest.raises(ValueError, match=r"is a folder.*--scheduler local"):
        plainfit.train(tmp_path, "y")
    houses().drop("town").write_parquet(tmp_path / "z.parquet")
    with pytest.raises(ValueError, match=r"z\.parquet: .* the column 'town'"):
        train_here(tmp_path, model="linear")
    (tmp_path / "z.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(ValueError, match=r"z\.parquet: this Parquet file cannot be read"):
        train_here(tmp_path, model="linear")


def test_an_unreachable_scheduler_or_a_missing_extra_is_one_line(tmp_path, monkeypatch):
    with socket.create_server((scheduler.LOOPBACK, 0)) as server:
        address = f"tcp://{scheduler.LOOPBACK}:{server.getsockname()[1]}"
    folder = write_folder(tmp_path, houses())
    arguments = "train", folder, "--target", "y", "--model", "linear", "--scheduler", address
    result = run(*arguments)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert f"No Dask scheduler answers at {address}" in result.stderr
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = run(*arguments)
    assert (result.exit_code, 'pip install ".[dask]"' in result.stderr) == (2, True)
