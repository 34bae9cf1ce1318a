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

# A name, the categories in their order if there are any, whether it has single precision, and whether it
# is an index.
Described = tuple[str, list[str] | None, bool, bool]


def describe(name: object, dtype: Any, is_index: bool = False) -> Described:
    """What must be known of a column before it is read, from its NumPy, pandas or Polars type."""
    kind = type(dtype).__name__
    categories = _categories(dtype) if kind in ("CategoricalDtype", "Enum") else None
    return str(name), categories, kind in ("Float32", "Float32DType", "Float32Dtype"), is_index


def _categories(dtype: Any) -> list[str]:
    # One missing value makes pandas' whole codes floats.
    return [str(each).removesuffix(".0" if isinstance(each, float) else "") for each in dtype.categories]


def convert(values: Any) -> Any:
    """Times with a zone read as its clock shows them."""
    library = type(values).__module__.partition(".")[0]
    if library == "numpy":
        return _of_numpy(values)
    if library == "pandas":
        return _of_pandas(values)
    if library == "polars":
        is_zoned = getattr(values.dtype, "time_zone", None)
        return (values.dt.replace_time_zone(None) if is_zoned else values).to_frame()
    if library == "pyarrow":
        return _of_arrow(values)
    return _of_objects(values)


def _of_arrow(values: Any) -> Any:
    import pyarrow

    if getattr(values.type, "tz", None):
        import pyarrow.compute

        values = pyarrow.compute.local_timestamp(values)
    return pyarrow.table({"": values})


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
        return "codes", codes.tobytes(), _categories(dtype)
    if isinstance(dtype, pandas.PeriodDtype):
        return _of_pandas(series.astype("category"))
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return _of_pandas(series.dt.tz_localize(None))
    if isinstance(dtype, numpy.dtype) and dtype.kind in WIDENED:
        return _of_numpy(series.to_numpy())
    if hasattr(series.array, "__arrow_array__") and importlib.util.find_spec("pyarrow"):
        return _of_arrow(series.array.__arrow_array__())
    codes, distinct = pandas.factorize(series)
    return "codes", codes.astype("int32").tobytes(), _of_objects(distinct)
