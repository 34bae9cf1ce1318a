"""Threads, signals, forks and the user's own functions."""

import multiprocessing
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import amostra as am
import numpy as np
import pytest
from amostra.sklearn import RandomForestClassifier, RandomForestRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

VALUES = np.random.default_rng(1).normal(size=100_000)


def test_a_function_gets_the_jackknife_of_the_mean():
    x = VALUES[:50]
    assert am.jackknife(x, stat=np.mean).rows[0]["std_error"] == pytest.approx(x.std(ddof=1) / np.sqrt(50))


def test_an_exception_in_a_function_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        am.boot(VALUES[:50], stat=lambda x: 1 / 0)


def test_threads_share_a_design():
    survey = am.Survey({"y": VALUES, "g": np.arange(len(VALUES)) % 4})
    with ThreadPoolExecutor(4) as pool:
        means = pool.map(lambda g: survey.mean("y", where=f"g = {g}").rows[0]["estimate"], range(4))
    assert list(means) == pytest.approx([VALUES[g::4].mean() for g in range(4)])


def test_an_interrupt_stops_a_job_that_shows_its_progress(monkeypatch, capsys):
    def interrupt(*_):
        if "%" in capsys.readouterr().err:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            am.forest({"y": VALUES, "x": VALUES[::-1]}, "y ~ x", trees=2_000)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def through_files(name):
    am.convert({"y": np.tile(VALUES, 3)}, out=f"{name}.csv")
    am.convert(f"{name}.csv", out=f"{name}.parquet")
    return am.Survey(f"{name}.parquet").mean("y").rows[0]["estimate"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_files_are_read_and_written_after_a_fork():
    assert through_files("parent") == pytest.approx(VALUES.mean())
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(through_files, ("child",)).get(timeout=120) == pytest.approx(VALUES.mean())


# A bag of weighted rows is not one of repeated rows.
EXCUSED = {f"check_sample_weight_equivalence_on_{kind}_data": "bagging" for kind in ("dense", "sparse")}


@parametrize_with_checks(
    [RandomForestRegressor(10), RandomForestClassifier(10)], expected_failed_checks=lambda _: EXCUSED
)
def test_scikit_learn_accepts_the_forests(estimator, check):
    check(estimator)
