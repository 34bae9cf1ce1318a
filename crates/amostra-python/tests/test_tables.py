"""Tables in and out."""

import datetime
import pickle
import subprocess
import sys

import amostra as am
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

ROWS = {"g": ["a", "a", "b", None], "y": [1.0, None, 4.0, 8.0], "k": [1, 2, 3, 2**53 + 1]}
KINDS = {
    "dict": lambda: ROWS,
    "rows": lambda: pa.table(ROWS).to_pylist(),
    "pandas": lambda: pd.DataFrame(ROWS),
    "pandas objects": lambda: pd.DataFrame(ROWS, dtype=object),
    "pandas nullable": lambda: pd.DataFrame(ROWS).convert_dtypes(),
    "pandas indexed": lambda: pd.DataFrame(ROWS).set_index("k"),
    "polars": lambda: pl.DataFrame(ROWS),
    "lazy polars": lambda: pl.LazyFrame(ROWS),
    "arrow": lambda: pa.table(ROWS),
    "duckdb": lambda: duckdb.from_arrow(pa.table(ROWS)),
    "arrays": lambda: {
        "g": np.array(ROWS["g"]),
        "y": np.ma.masked_less([1.0, 0, 4, 8], 1),
        "k": np.array(ROWS["k"]),
    },
}


@pytest.mark.parametrize("kind", KINDS)
def test_values_and_gaps_survive(kind):
    assert am.convert(KINDS[kind](), columns=list(ROWS)).rows == pa.table(ROWS).to_pylist()


@pytest.mark.parametrize("make", [np.array, pd.Series, pl.Series, pa.array, list, lambda x: np.float32(x)])
def test_a_bare_array_is_the_variable(make):
    assert am.jackknife(make([1.0, 2.0, 6.0])).rows[0]["estimate"] == 3


def test_categories_keep_their_order_both_ways():
    order = ["low", "mid", "high"]
    rows = {"level_of": ["high", "low", "mid"] * 2, "y": range(6)}
    for frame in (
        pd.DataFrame(rows).astype({"level_of": pd.CategoricalDtype(order)}),
        pl.DataFrame(rows).cast({"level_of": pl.Enum(order)}),
    ):
        result = am.Survey(frame).mean("y", by="level_of")
        assert [row["level_of"] for row in result.rows] == order
        assert list(result.to_pandas()["level_of"].cat.categories) == order
        assert result.to_polars()["level_of"].dtype == pl.Enum(order)
        assert am.Survey(frame).total(where="level_of >= 'mid'").rows[0]["estimate"] == 4


def test_stored_types_keep_their_meaning():
    days = [datetime.datetime(2024, 2, day) for day in (14, 15, 16)]
    frame = pd.DataFrame({"t": days, "day": [day.date() for day in days], "x": np.float32([0.1, 0.3, 0.5])})
    for condition in ("t <= '2024-02-15'", "day <= '2024-02-15'", "x <= 0.3"):
        assert am.Survey(frame).total(where=condition).rows[0]["estimate"] == 2, condition


@pytest.mark.parametrize(
    ("codes", "terms"), [([1.0, 2.0, 3.0], ["c[2]", "c[3]"]), ([0.5, 1.5, 3], ["c[1.5]", "c[3]"])]
)
def test_categories_that_are_numbers_stay_categories(codes, terms):
    fit = am.lm(pd.DataFrame({"c": pd.Categorical(codes * 2), "y": [1, 9, 4, 3, 7, 2]}), "y ~ c")
    assert fit["term"][1:] == terms
    assert fit["estimate"] == pytest.approx([2, 6, 1])


def test_a_repeated_name_picks_no_column():
    with pytest.raises(am.UsageError, match="y_1"):
        am.Survey(pd.DataFrame([[1, 10], [3, 30]], columns=["y", "y"])).mean("y")


def test_an_index_is_no_predictor_and_returns_with_its_rows():
    cars = pd.read_csv("fixtures/mtcars.csv")[["mpg", "wt"]].sort_values("mpg").rename_axis("id")
    fit = am.lm(cars, "mpg ~ .")
    assert fit["term"] == ["(Intercept)", "wt"]
    assert am.lm(cars, "mpg ~ id")["term"] == ["(Intercept)", "id"]
    line = np.polyfit(cars["wt"], cars["mpg"], 1)
    for heavy in (cars[cars["wt"] > 3], cars[cars["wt"] > 3].rename_axis(None)):
        for result in (fit.predict(heavy), am.predict(fit, heavy)):
            found = heavy.assign(found=result.to_pandas()["prediction"])["found"]
            assert list(found) == pytest.approx(np.polyval(line, heavy["wt"]))
        pd.testing.assert_frame_equal(am.split(heavy, seed=1).to_pandas().drop(columns="set"), heavy)


def test_times_read_as_their_own_clock_and_periods_as_they_print():
    times = pd.date_range("2020-01-01", periods=48, freq="h", tz="America/Sao_Paulo")
    frame = pd.DataFrame({"t": times})
    for table in (frame, pl.from_pandas(frame), {"t": pa.array(times)}):
        assert am.Survey(table).total(by="d", derive={"d": "day(t)"})["n"] == [24, 24]
        assert am.Survey(table).total(where="t >= '2020-01-02'")["n"] == [24]
    months = pd.DataFrame({"m": pd.period_range("2020-09", periods=2, freq="M").repeat(2)})
    assert am.Survey(months).total(by="m")["m"] == ["2020-09", "2020-10"]


def test_replicates_are_streamed_from_a_frame():
    frame = pd.DataFrame({"y": [1.0, 3.0], "w": [10.0, 10.0], "r1": [20.0, 0.0], "r2": [0.0, 20.0]})
    row = am.Survey(frame, weights="w", replicates="r[12]", replicate_type="brr").total("y").rows[0]
    assert (row["estimate"], row["std_error"]) == (40, 20)


def test_a_later_change_to_a_frame_does_not_reach_its_design():
    frame = pd.DataFrame({"y": [1.0, 3.0]})
    survey = am.Survey(frame)
    frame["y"] = 0.0
    assert survey.mean("y").rows[0]["estimate"] == 2


@pytest.mark.parametrize(
    ("data", "error", "words"),
    [
        ({"y": [1.0, "a", {}]}, am.DataError, "`y`.*one type"),
        ({"y": [1.0], "x": [1.0, 2.0]}, am.UsageError, "differ in length"),
        ({"y": 3}, am.UsageError, "list or an array"),
        ({"y": np.zeros((2, 2))}, am.DataError, "2 dimensions"),
        ({"y": []}, am.DataError, "no rows|no values"),
        (object(), am.UsageError, "not a table"),
        ("absent.csv", am.UsageError, "absent.csv"),
    ],
)
def test_bad_tables_are_named(data, error, words):
    with pytest.raises(error, match=words):
        am.boot(data, "y")


def test_bad_keywords_are_named():
    itself = []
    itself.append(itself)
    for keywords, words in [
        ({"reps": -1}, "reps="),
        ({"by": itself}, "by="),
        ({"weights": np.ones(99)}, "cannot take 99 values"),
        ({"stat": lambda x: x}, "must return one number"),
        ({"two_stage": True}, "two_stage= needs cluster="),
        ({"resamples": 9}, "resamples="),
        ({"na": "9"}, "na= needs a file"),
    ]:
        with pytest.raises(am.UsageError, match=words):
            am.boot([1.0, 2.0], **keywords)


def test_results_and_designs_are_pickled():
    survey = am.Survey("fixtures/apiclus1.csv", weights="pw", cluster="dnum", make_replicates="bootstrap")
    result = survey.mean("api00", by="stype")
    again = pickle.loads(pickle.dumps(result))
    assert (again.rows, again.summary, again.notes) == (result.rows, result.summary, result.notes)
    assert (again.vcov() == result.vcov()).all()
    assert pickle.loads(pickle.dumps(survey)).mean("api00", by="stype").rows == result.rows


def test_no_other_library_is_needed():
    program = """
import sys
sys.modules.update(dict.fromkeys(["numpy", "pandas", "polars", "pyarrow"]))
import amostra as am
result = am.jackknife({"y": [1, 2, 6]}, "y", stat=lambda y: sum(y) / len(y))
print(result.rows[0]["estimate"], round(result.vcov()[0][0], 6))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["3.0", "2.333333"]


def test_a_result_serves_a_notebook(tmp_path):
    cars = pd.read_csv("fixtures/mtcars.csv")
    fit = am.lm(cars, "mpg ~ wt")
    assert fit["estimate"] == pytest.approx(np.polyfit(cars["wt"], cars["mpg"], 1)[::-1])
    assert list(pd.DataFrame(fit)["term"]) == ["(Intercept)", "wt"]
    with pytest.raises(KeyError, match="std_error"):
        fit["se"]
    fit.save(tmp_path / "fit.png", title="Cars")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in am.plot(cars, x="wt", y="mpg")._repr_html_()
    with pytest.raises(am.UsageError, match="data comes first"):
        am.lm("mpg ~ wt", cars)
