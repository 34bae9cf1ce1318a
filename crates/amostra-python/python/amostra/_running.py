"""What the functions of `_commands` share, and what the native module asks of Python."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from . import _native
from ._errors import UsageError
from ._results import Model, Result
from ._tables import Source, Table, bare_columns, native_input, native_table


def run(command: str, data: Source | None, settings: dict[str, Any], first_column: str = "") -> Result:
    """Runs a command. The columns of a bare array go to its `first_column` setting, unless that is given."""
    if "formula" in settings and isinstance(data, str) and hasattr(settings["formula"], "columns"):
        raise UsageError("the data comes first, and then the formula")
    if first_column and settings[first_column] is None and (columns := bare_columns(data)) is not None:
        data, settings[first_column] = columns, list(columns)
    return Result(_native.run(command, None if data is None else native_input(data), settings), data)


class Design:
    """A built design; `Survey` adds its questions."""

    def __init__(self, data: Any, settings: dict[str, Any]) -> None:
        self._native = _native.build_design(native_input(data), settings)
        # The caller may go on to sort a pandas frame in place.
        data = data.copy(deep=False) if hasattr(data, "iloc") else data
        self._arguments = data, settings | {"seed": self._native.seed}

    @classmethod
    def _rebuilt(cls, data: Source, settings: dict[str, Any]) -> Self:
        design = cls.__new__(cls)
        Design.__init__(design, data, settings)
        return design

    def __reduce__(self) -> tuple[Any, ...]:
        return self._rebuilt, self._arguments

    def __repr__(self) -> str:
        shown = ("pnadc", "weights", "strata", "cluster", "fpc", "replicates", "make_replicates")
        settings = [
            f"{name}={value!r}" for name, value in self._arguments[1].items() if name in shown and value
        ]
        return f"<amostra.Survey {', '.join(settings) or 'of a simple random sample'}>"

    def _ask(self, command: str, settings: dict[str, Any]) -> Result:
        return Result(_native.run(command, self._native, settings), self._arguments[0])


def plain(value: Any) -> Any:
    """The value of a keyword as something that the native module knows, or `None`."""
    if isinstance(value, Result):
        try:
            return value.model._native
        except UsageError:
            return value._native.table()
    if isinstance(value, Model | Table):
        return value._native
    if isinstance(value, Mapping) or (type(value).__name__ == "Series" and hasattr(value, "index")):
        levels, counts = zip(*value.items(), strict=True) if len(value) else ((), ())
        return native_table({"level": list(levels), "count": list(counts)})
    if hasattr(value, "tolist"):
        return value.tolist()
    if type(value).__name__ != "Series" and (hasattr(value, "__arrow_c_stream__") or hasattr(value, "iloc")):
        return native_table(value)
    return list(value) if isinstance(value, Iterable) and hasattr(value, "__len__") else None


def on_bytes(statistic: Callable[..., float]) -> Callable[..., float]:
    """The statistic for columns that come as bytes. It gets NumPy arrays, or lists without NumPy."""
    try:
        from numpy import frombuffer

        column: Callable[[bytearray], Any] = functools.partial(frombuffer, dtype="float64")
    except ImportError:
        column = lambda raw: memoryview(raw).cast("d").tolist()  # noqa: E731

    def on_columns(*columns: bytearray) -> float:
        value = statistic(*map(column, columns))
        try:
            return float(value)
        except TypeError:
            raise UsageError(f"stat= must return one number, not this {type(value).__name__}") from None

    return on_columns
