"""What the functions return."""

import contextlib
import importlib.util
import json
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Unpack

from . import _native
from ._errors import UsageError
from ._options import Style
from ._tables import Path, Source, index_columns, native_input

SHOWN_ROWS = 60

# The commands that give a row for each row of their table.
ROW_FOR_ROW = ("convert", "predict", "split", "survey weights")


class Figure:
    """A plot. A notebook shows it."""

    def __init__(self, native: _native.Figure) -> None:
        self._native = native

    def save(self, path: Path) -> None:
        """Writes it in the format that the name ends in, such as `.svg` or `.png`."""
        self._native.save(path)

    def _repr_svg_(self) -> str:
        return self._native.image("figure.svg").decode()


class Model:
    """A fitted regression, tree or forest. It can be pickled, and the command reads its file."""

    def __init__(self, native: _native.Model) -> None:
        self._native = native

    @classmethod
    def load(cls, path: Path) -> "Model":
        """Reads what `save`, or the command's option of that name, wrote."""
        return cls(_native.Model.load(path))

    @classmethod
    def _from_bytes(cls, data: bytes) -> "Model":
        return cls(_native.Model.from_bytes(data))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_bytes, (self._native.to_bytes(),)

    def __repr__(self) -> str:
        return f"<amostra.Model {self._native.formula}>"

    def save(self, path: Path) -> None:
        """Writes it to a file, which later releases will still open."""
        self._native.save(path)

    def predict(self, data: Source, **settings: Any) -> "Result":
        """`amostra.predict` with this model."""
        native = _native.run("predict", native_input(data), {"model": self._native, **settings})
        return Result(native, data)


class Result:
    """Tidy rows, with a summary and notes. It shows as a table, and any Arrow library can read it."""

    # The index of the pandas data frame whose rows these are, and its names that became columns.
    _index: tuple[Any, list[Any]] | None = None
    _was_pickled = False

    def __init__(self, native: _native.Report, data: Any = None) -> None:
        self._native = native
        is_pandas = hasattr(data, "iloc") and data.ndim == 2
        if is_pandas and len(data) == len(self) and self._is_row_for_row():
            self._index = data.index, index_columns(data)

    def _is_row_for_row(self) -> bool:
        return self.record["command"] in ROW_FOR_ROW and not self.record["settings"].get("partial")

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The rows. What cannot be estimated is `None`, and the row's `note` says why."""
        return self._native.rows()

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Figures on the whole analysis. Those of each group are under `groups`."""
        return dict(json.loads(self._native.summary()))

    @cached_property
    def notes(self) -> list[str]:
        """What a careful reader should know."""
        return self._native.notes()

    @cached_property
    def record(self) -> dict[str, Any]:
        """How it was made: the version, the settings, the level, the seed and the method of the variance."""
        return dict(json.loads(self._native.record()))

    @cached_property
    def model(self) -> Model:
        """The fitted model of `lm`, `glm`, `tree` or `forest`."""
        if (native := self._native.model()) is None:
            raise UsageError("this result has no model; lm, glm, tree and forest give one, unless by= is set")
        return Model(native)

    def predict(self, data: Source, **settings: Any) -> "Result":
        """`amostra.predict` with the fitted model."""
        return self.model.predict(data, **settings)

    def to_pandas(self) -> Any:
        """The rows as a pandas data frame. Categories keep their order, and a table's own rows its index."""
        frame = self._unindexed()
        if self._index is None:
            return frame
        index, columns = self._index
        return frame.drop(columns=columns, errors="ignore").set_axis(index)

    def _unindexed(self) -> Any:
        import pandas

        if importlib.util.find_spec("pyarrow"):
            import pyarrow

            return pyarrow.table(self).to_pandas()
        categories = self._native.categories().items()
        types = {name: pandas.CategoricalDtype(levels, ordered=True) for name, levels in categories}
        return pandas.DataFrame(self._native.columns()).astype(types)

    def to_polars(self) -> Any:
        """The rows as a Polars data frame. Categories keep their order, as an `Enum`."""
        import polars

        frame = polars.DataFrame(self)
        types = {name: polars.Enum(levels) for name, levels in self._native.categories().items()}
        return frame.cast(types) if types else frame  # type: ignore[arg-type]

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._native.stream()

    def vcov(self) -> Any:
        """The covariance of the rows' estimates, as a NumPy array; without NumPy, as lists."""
        values, size = memoryview(self._covariance).cast("d"), len(self)
        if importlib.util.find_spec("numpy"):
            import numpy

            return numpy.array(values).reshape(size, size)
        return [values[row * size : (row + 1) * size].tolist() for row in range(size)]

    @cached_property
    def _covariance(self) -> bytes:
        return self._native.covariance()

    def plot(self, **style: Unpack[Style]) -> Figure:
        """The figure that suits this result. The analysis runs again, with the same seed, to make it."""
        if self._was_pickled:
            raise UsageError("a pickled result has lost the data for its figure; run the analysis again")
        return Figure(self._native.figure(dict(style)))

    def save(self, path: Path, **style: Unpack[Style]) -> None:
        """Writes the rows or the figure in the format that the name ends in, such as `.xlsx` or `.png`."""
        if os.fspath(path).lower().endswith((".png", ".svg", ".pdf")):
            self.plot(**style).save(path)
        else:
            self._native.save(path, dict(style))

    def __getitem__(self, name: str) -> list[Any]:
        """One column, as in `result["estimate"]`."""
        if name not in self._columns:
            raise KeyError(f"this result has no column {name!r}; it has {', '.join(self._columns)}")
        return list(self._columns[name])

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        return self._native.columns()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return self._native.text(SHOWN_ROWS, {}) + "".join(f"note: {note}\n" for note in self.notes)

    def _repr_html_(self) -> str:
        # The figure is what `plot` is called for.
        if self.record["command"] == "plot" and not self._was_pickled:
            return self.plot()._repr_svg_()
        return self._native.html(SHOWN_ROWS, {})

    def __getstate__(self) -> dict[str, Any]:
        """All but the figure, which would take the data."""
        kept = {"summary": self.summary, "notes": self.notes, "record": self.record, "_index": self._index}
        for name in ("model", "_covariance") if len(self) <= 1000 else ("model",):
            with contextlib.suppress(UsageError):
                kept[name] = getattr(self, name)
        table = self._native.columns(), self._native.categories()
        return {"table": table, "heading": self._native.heading(), "kept": kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        columns, categories = state["table"]
        values = list(columns.values())
        described = [(name, categories.get(name), False, False) for name in columns]
        table = _native.Table.of_columns(described, len(values[0]) if values else 0, values.__getitem__)
        self._native = _native.Report.restored(table, state["heading"], json.dumps(state["kept"]["summary"]))
        self.__dict__.update(state["kept"], _was_pickled=True)
