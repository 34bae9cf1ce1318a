"""Any table of Python's as one that the library can read."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from . import _native
from ._columns import Described, convert, describe
from ._errors import UsageError

if TYPE_CHECKING:
    from ._results import Result


class ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class Array(Protocol):
    def __array__(self) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]

# Wider than this, a dict's columns are converted only if they are used.
FEW_COLUMNS = 2


class Table:
    """A table that is read once and then serves many calls; see `read`.

    Nothing is read until a call names its columns. Deriving or filtering gives a new table.
    """

    def __init__(self, source: "Source", settings: dict[str, Any]) -> None:
        self._arguments = source, settings
        self._native = _native.open_table(native_input(source), settings)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, self._arguments

    def __repr__(self) -> str:
        names = self.names
        return f"<amostra.Table of {len(names)} columns: {', '.join(names[:8])}{', …' * (len(names) > 8)}>"

    @property
    def names(self) -> list[str]:
        """The names of its columns."""
        return self._native.names

    def derive(self, *definitions: str, **expressions: str) -> "Table":
        """The table with more columns, each as `'name = expression'` or `name='expression'`."""
        return Table(self, {"derive": [*definitions, *(f"{k} = {v}" for k, v in expressions.items())]})

    def filter(self, condition: str) -> "Table":
        """The rows that meet an SQL condition. In a survey they are a domain, and the design stays whole."""
        return Table(self, {"where": condition})

    def select(self, *columns: str) -> "Result":
        """Reads these columns, or all of them, for `to_pandas` or `to_polars`."""
        from ._results import Result

        return Result(_native.run("convert", self._native, {"columns": columns}))


Source: TypeAlias = Table | Path | Mapping[str, Any] | ArrowTable | Array | Sequence[Any]
"""Files, a data frame, anything that gives Arrow, a dict of columns, a list of rows, or a bare array."""


def native_input(source: Any) -> "_native.Table | list[Path]":
    if isinstance(source, Table):
        return source._native
    if isinstance(source, str | os.PathLike):
        return [source]
    if isinstance(source, list | tuple) and source and all(isinstance(s, str | os.PathLike) for s in source):
        return list(source)
    return native_table(source)


def native_table(source: Any) -> _native.Table:
    library, kind = type(source).__module__.partition(".")[0], type(source).__name__
    if isinstance(source, Table):
        return source._native
    if (library, kind) == ("amostra", "Result"):
        table: _native.Table = source._native.table()
        return table
    if isinstance(source, Mapping):
        return _of_columns(dict(source))
    if library == "polars" and kind in ("DataFrame", "LazyFrame"):
        frame = source.lazy().collect() if kind == "LazyFrame" else source.clone()
        described = [describe(name, dtype) for name, dtype in zip(frame.columns, frame.dtypes, strict=True)]
        return _deferred(described, frame.height, frame.to_series)
    if hasattr(source, "iloc") and source.ndim == 2:
        return _of_pandas(source)
    if library == "numpy" and source.dtype.names:
        return _of_columns({name: source[name] for name in source.dtype.names})
    if (columns := bare_columns(source)) is not None:
        return _of_columns(columns)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        names = dict.fromkeys(name for row in source for name in row)
        return _of_columns({name: [row.get(name) for row in source] for name in names})
    if hasattr(source, "__arrow_c_stream__"):
        return _native.Table.of_stream(source)
    raise UsageError(f"this {kind} is not a table; give a data frame, a dict of columns, an array or a path")


def bare_columns(source: Any) -> dict[str, Any] | None:
    """The columns of an array or series, which need no naming; `None` for anything else."""
    kind = type(source).__name__
    if kind in ("ndarray", "MaskedArray") and not source.dtype.names:
        if source.ndim == 2:
            return {f"x{position + 1}": column for position, column in enumerate(source.T)}
        return {"x": source}
    if kind == "Series":
        return {"x" if source.name in (None, "") else str(source.name): source}
    if isinstance(source, list | tuple | range):
        return None if source and isinstance(source[0], str | os.PathLike | Mapping) else {"x": source}
    is_arrow = type(source).__module__.startswith("pyarrow") and kind.endswith("Array")
    return {"x": source} if is_arrow else None


def index_columns(frame: Any) -> list[Any]:
    """The names in a pandas index that count as columns."""
    return [name for name in frame.index.names if name is not None and name not in frame.columns]


def _of_pandas(frame: Any) -> _native.Table:
    # A shallow copy, so that the caller may go on to add or drop columns. A named index is columns too.
    index = index_columns(frame)
    frame = frame.reset_index(index) if index else frame.copy(deep=False)
    described = [describe(name, dtype, name in index) for name, dtype in frame.dtypes.items()]
    return _deferred(described, len(frame), lambda position: frame.iloc[:, position])


def _of_columns(columns: dict[Any, Any]) -> _native.Table:
    for name, values in columns.items():
        if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
            raise UsageError(f"column `{name}` must be a list or an array, not this {type(values).__name__}")
    lengths = {str(name): len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1:
        raise UsageError(f"the columns differ in length: {lengths}")
    arrays = list(columns.values())
    # A small job on plain numbers is not worth a call back for them.
    if 0 < len(arrays) <= FEW_COLUMNS and all(_is_plain(values) for values in arrays):
        return _native.Table.of_arrays(list(zip(lengths, map(convert, arrays), strict=True)))
    described = [describe(name, getattr(values, "dtype", None)) for name, values in columns.items()]
    return _deferred(described, max(lengths.values(), default=0), arrays.__getitem__)


def _is_plain(values: Any) -> bool:
    return type(values).__name__ == "ndarray" and values.ndim == 1 and values.dtype.char in "dl"


def _deferred(described: list[Described], rows: int, column: Callable[[int], Any]) -> _native.Table:
    return _native.Table.of_columns(described, rows, lambda position: convert(column(position)))
