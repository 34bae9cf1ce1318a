"""Every function beside the command's answer."""

import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import amostra as am
import pandas as pd
import pytest

FILE = "fixtures/apistrat.csv"
DESIGN = {"weights": "pw", "strata": "stype", "fpc": "fpc"}
METHODS = {
    "total": {"y": ["enroll", "stype"], "deff": True},
    "mean": {"y": "api00", "between": "sch_wide=Yes,No", "contrast": "ratio"},
    "ratio": {"y": "api_stu", "x": "enroll", "by": "stype", "totals": True},
    "quantile": {"y": "api00", "probs": [0.1, 0.9], "level": 0.9},
    "gini": {"y": "enroll", "where": "meals > 20"},
    "poverty": {"y": "api00", "line": 600, "alpha": 1},
    "table": {"rows": "stype", "cols": "sch_wide"},
    "glm": {"formula": "sch_wide ~ meals", "family": "binomial", "test": "meals"},
    "weights": {},
    "inequality": {"y": "enroll", "index": ["theil", "s80s20"]},
    "lorenz": {"y": "enroll", "probs": [0.4, 0.9]},
    "estimate": {"stat": "gain = mean(api00) / mean(api99)"},
    "cef": {"x": "meals", "y": "api00", "width": 25},
    "smooth": {"x": "meals", "y": "api00", "bandwidth": 8, "at": [10, 50]},
}
FUNCTIONS = {
    "survey_size": {"proportion": 0.5, "margin_of_error": 0.03},
    "survey_allocate": {"strata": "stype", "n": 50, "method": "neyman", "y": "api00"},
    "survey_draw": {"n": 20, "strata": "stype", "seed": 1},
    "boot": {"y": ["api00", "api99"], "stat": "cor", "reps": 499, "interval": ["t", "bca"], "seed": 1},
    "jackknife": {"y": "api00", "cluster": "dnum"},
    "permute": {"y": "api00", "between": "awards=Yes,No", "reps": 99, "seed": 1},
    "histogram": {"x": "api00", "bins": 7},
    "bandwidth": {"x": "api00"},
    "density": {"x": "api00", "bandwidth": ["sj", 30], "bounds": (0, float("inf")), "points": 20},
    "smooth": {"x": "meals", "y": "api00", "degree": 2, "at": [10, 50]},
    "cef": {"x": "meals", "y": "api00", "width": 25},
    "lm": {"formula": "api00 ~ z + stype", "derive": "z = log(enroll)", "cluster": "dnum"},
    "glm": {"formula": "sch_wide ~ meals", "family": "binomial"},
    "split": {"test": 0.3, "seed": 1},
    "cv": {"formula": "api00 ~ meals", "model": "tree", "tune": "leaves=2,4", "seed": 1},
    "tree": {"formula": "api00 ~ meals", "prune": 3},
    "forest": {"formula": "stype ~ meals + enroll", "trees": 20, "seed": 1},
    "predict": {"model": "saved.model", "keep": "snum"},
    "em_fit": {"model": "gaussian-mixture", "y": "api00", "components": "1-2", "seed": 1},
    "em_simulate": {"model": "bernoulli-beta", "theta": 2, "n": 5, "seed": 1},
    "em_study": {"model": "bernoulli-beta", "reps": 20, "seed": 1},
    "columns": {"match": "api"},
    "convert": {"columns": ["stype", "api00"]},
    "plot": {"y": "api00", "x": "stype"},
}


def command(name, settings, takes_file=True):
    words = name.split("_") + [settings.get("model")] * (name == "predict") + [FILE] * takes_file
    for key, value in settings.items():
        flag = f"-{key}" if key in "xy" else "--" + key.replace("_", "-")
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        if (name, key) != ("predict", "model"):
            words += [text] if key == "formula" else [flag] if value is True else [flag, text]
    words += ["--format", "json"] + ["--plot", "plot.svg"] * (name == "plot")
    done = subprocess.run([sys.executable, "-m", "amostra", *words], capture_output=True, check=True)
    return json.loads(done.stdout)


def assert_same(result, printed):
    # The command writes the settings of a draw as flags.
    summaries = [
        {k: v for k, v in s.items() if k != "analyse_with"} for s in (result.summary, printed["summary"])
    ]
    assert result.rows == printed["rows"]
    assert summaries[0] == summaries[1]
    assert len(result.notes) == len(printed["notes"])
    assert not any(re.search(r"--[a-z]", note) for note in result.notes)


def table():
    return pd.read_csv(FILE, dtype={"cds": str}, float_precision="round_trip")


@pytest.mark.parametrize("name", METHODS)
def test_a_method_agrees_with_the_command(name):
    result = getattr(am.Survey(table(), **DESIGN), name)(**METHODS[name])
    assert_same(result, command(result.record["command"].replace(" ", "_"), METHODS[name] | DESIGN))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_agrees_with_the_command(name):
    am.lm(FILE, "api00 ~ meals", save="saved.model")
    function = getattr(am, name)
    takes_file = "data" in inspect.signature(function).parameters
    result = function(**FUNCTIONS[name], **{"data": table()} if takes_file else {})
    assert_same(result, command(name, FUNCTIONS[name], takes_file))


def test_the_panel_agrees_with_the_command(monkeypatch):
    monkeypatch.setitem(globals(), "FILE", "fixtures/pnadc/panel.parquet")
    assert_same(am.link(FILE, columns="id"), command("link", {"columns": "id"}))
    flows = am.Survey(FILE, pnadc=True).transitions(by="V2007")
    assert_same(flows, command("survey_transitions", {"by": "V2007", "pnadc": True}))


def test_no_function_is_left_out():
    functions = {name for name in am.__all__ if inspect.isfunction(getattr(am, name))}
    assert functions == {*FUNCTIONS, "read", "link"}
    assert {name for name in vars(am.Survey) if not name.startswith("_")} == {*METHODS, "transitions"}


@pytest.mark.parametrize("page", ["docs/python.md", "README.md"])
def test_the_manual_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", Path(page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
