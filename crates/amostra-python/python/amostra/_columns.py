"""One column of NumPy, pandas or plain Python, in the form that the native module takes."""

import datetime
import decimal
import importlib.util
from collections.abc import Iterable
from typing import Any

# The type in which each kind of NumPy's is handed over.
WIDENED = {
    "b": "bool",
    "i": "int64",
    "u": "uint64",
    "f": "float64",
    "M": "datetime64[us]",
    "m": "timedelta64[us]",
}

# A name, the categories in their order if there are any, and whether it has single precision.
Described = tuple[str, list[str] | None, bool]


def describe(name: object, dtype: Any) -> Described:
    """What must be known of a column before it is read, from its NumPy, pandas or Polars type."""
    kind = type(dtype).__name__
    categories = [str(each) for each in dtype.categories] if kind in ("CategoricalDtype", "Enum") else None
    return str(name), categories, kind in ("Float32", "Float32DType", "Float32Dtype")


def convert(values: Any) -> Any:
    library = type(values).__module__.partition(".")[0]
    if library == "numpy":
        return _of_numpy(values)
    if library == "pandas":
        return _of_pandas(values)
    if library == "polars":
        return values.to_frame()
    if library == "pyarrow":
        import pyarrow

        return pyarrow.table({"": values})
    return _of_objects(values)


def _of_objects(values: Iterable[Any]) -> list[Any]:
    return [value if type(value) in (float, int, str) else _of_object(value) for value in values]


def _of_object(value: Any) -> Any:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__module__ == "numpy":
        value = value.item()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    return value


def _of_numpy(values: Any, missing: Any = None) -> Any:
    import numpy

    if values.ndim != 1:
        raise TypeError(f"it has {values.ndim} dimensions, and a column has one")
    if values.dtype.kind not in WIDENED:
        return _of_objects(values.tolist())
    if hasattr(values, "mask"):
        values, missing = values.data, numpy.ma.getmaskarray(values)
    if values.dtype.kind in "Mm":
        missing = numpy.isnat(values) if missing is None else numpy.isnat(values) | missing
    kind = WIDENED[values.dtype.kind]
    return kind, values.astype(kind, copy=False).tobytes(), None if missing is None else missing.tobytes()


def _of_pandas(series: Any) -> Any:
    import numpy
    import pandas

    dtype = series.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        codes = series.array.codes.astype("int32")
        return "codes", codes.tobytes(), [str(each) for each in dtype.categories]
    if isinstance(dtype, numpy.dtype) and dtype.kind in WIDENED:
        return _of_numpy(series.to_numpy())
    if hasattr(series.array, "__arrow_array__") and importlib.util.find_spec("pyarrow"):
        import pyarrow

        return pyarrow.table({"": series.array.__arrow_array__()})
    codes, distinct = pandas.factorize(series)
    return "codes", codes.astype("int32").tobytes(), _of_objects(distinct)
