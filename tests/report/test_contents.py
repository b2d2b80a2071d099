"""What the reports say."""

import html
import json
import re
from dataclasses import replace

import matplotlib
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import confusion_matrix

import plainfit
from plainfit.report import explanation, plots
from plainfit.workflow.results import Coefficient, Importance, Predictions


def text_of(path):
    body = path.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def code_in(path):
    return html.unescape(re.search(r"<code>(.*)</code>", path.read_text(encoding="utf-8"), re.S)[1])


def test_the_python_gives_what_the_command_gave(report, monkeypatch):
    monkeypatch.chdir(report.parent)
    exec(code_in(report), namespace := {})
    result = namespace["result"] if "result" in namespace else namespace["model"].result_
    again = json.loads(json.dumps(result.as_json()), parse_constant=lambda _: None)
    printed = json.loads(report.with_suffix(".json").read_text())
    assert again == {key: printed[key] for key in again}
    plainfit.write_report(result, "again.html")
    assert (report.parent / "again.html").read_bytes() == report.read_bytes()


def test_a_report_is_small_and_has_no_control_codes(report):
    assert report.stat().st_size < 120_000
    assert report.read_text(encoding="utf-8").replace("\n", "").isprintable()


def test_the_python_for_a_frame_names_it(tmp_path):
    table = {"arm": ["A", "B"] * 20, "y": np.arange(40.0)}
    result = plainfit.read_abtest(table, arm="arm", outcome="y", split={"A": np.int64(1), "B": 1})
    plainfit.write_report(result, tmp_path / "r.html")
    exec(code_in(tmp_path / "r.html"), namespace := {"table": table})
    assert namespace["result"].effects == result.effects


@pytest.fixture(scope="module")
def leaky():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    y = np.where(x + noise > 0.8, "yes", "no")
    return plainfit.train({"x": x, "copy": y, "y": y}, "y", model="tree")


def test_warnings_come_first_and_the_summary_heeds_a_leak(leaky, tmp_path):
    plainfit.write_report(leaky, tmp_path / "r.html")
    text = text_of(tmp_path / "r.html")
    leak = leaky.result_.warnings[0]
    assert leak.kind == "leak"
    assert text.index(leak.message) < text.index("do not rely on that") < text.index("Scores")


def test_the_confusion_matrix_labels_each_cell(leaky, tmp_path):
    rng = np.random.default_rng(0)
    truth, chance = rng.integers(2, size=500), rng.random(500)
    scored = Predictions(truth, (chance > 0.7) * 1, np.column_stack([1 - chance, chance]), None)
    plainfit.write_report(replace(leaky.result_, predictions=scored), tmp_path / "r.html")
    cells = re.findall(r"(\d+) (true|false) (positive|negative)s", text_of(tmp_path / "r.html"))
    (tn, fp), (fn, tp) = confusion_matrix(truth, scored.predicted)
    assert [(int(count), is_right[0] + side[0]) for count, is_right, side in cells] == [
        (tp, "tp"),
        (fn, "fn"),
        (fp, "fp"),
        (tn, "tn"),
    ]


@pytest.mark.parametrize("labels", [["no"], ["no", "other"], ["yes", "no", "other"]], ids=str)
def test_new_rows_may_lack_a_class_or_bring_one(leaky, labels, tmp_path):
    table = {"x": np.arange(60.0), "copy": "no", "y": np.resize(labels, 60)}
    plainfit.write_report(plainfit.evaluate(leaky, pl.DataFrame(table)), tmp_path / "r.html")
    assert ("ROC curve" in text_of(tmp_path / "r.html")) == ("yes" in labels)


def test_many_rows_classes_and_columns_stay_small(leaky, tmp_path):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(100), 20_000)
    large = replace(
        leaky.result_,
        classes=list(range(100)),
        decision=None,
        predictions=Predictions(rng.integers(100, size=20_000), chances.argmax(1), chances, None),
        importances=[Importance(f"x{i}", 1 / i, 0.0, 2 / i) for i in range(1, 3000)],
    )
    plainfit.write_report(large, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 450_000
    assert "of 2,999 in all" in text_of(tmp_path / "r.html")


def test_thinning_keeps_a_curves_ends_and_area():
    x = np.linspace(0, 1, 100_000)
    thin_x, thin_y = plots.thinned(x, x**0.05)
    assert (len(thin_x) <= 200, thin_x[0], thin_x[-1]) == (True, 0, 1)
    assert np.trapezoid(thin_y, thin_x) == pytest.approx(1 / 1.05, abs=1e-4)


def test_a_users_matplotlib_settings_neither_matter_nor_change(tmp_path):
    plan = plainfit.plan_abtest(baseline=0.1, lift=0.2)
    plainfit.write_report(plan, tmp_path / "plain.html")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        plainfit.write_report(plan, tmp_path / "styled.html")
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "plain.html").read_bytes() == (tmp_path / "styled.html").read_bytes()


def test_a_report_never_replaces_its_table(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(table := "arm,y\n" + "A,1\nA,0\nB,1\nB,0\n" * 9)
    with pytest.raises(ValueError, match="would overwrite the input"):
        plainfit.write_report(plainfit.read_abtest(path, arm="arm", outcome="y"), path)
    assert path.read_text() == table


def test_a_loaded_model_is_told_what_to_do(leaky, tmp_path):
    plainfit.save(leaky, tmp_path / "m")
    with pytest.raises(TypeError, match=r"pass plainfit\.evaluate"):
        plainfit.write_report(plainfit.load(tmp_path / "m"), tmp_path / "r.html")


def test_an_odds_ratio_near_1_has_the_digits_to_show_it():
    day = Coefficient("joined_days", 0.00219, 0.00188, 0.0025, p_value=1e-9, vif=1.0)
    _, coefficient, ratio, *_ = explanation._term(day, is_log_odds=True)
    assert (coefficient.text, coefficient.note) == ("0.00219", "0.00188 to 0.0025")
    assert (ratio.text, ratio.note) == ("1.0022", "1.0019 to 1.0025")
