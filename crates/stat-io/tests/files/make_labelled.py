"""Writes the files of Stata, SPSS, SAS and Arrow in this folder, and DuckDB's infinite dates."""

import datetime as dt
import gzip
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.ipc
import pyreadstat

people = pd.DataFrame({
    "income": [1200.5, 99999, None, -3, 0],
    "school": [3.0, 1, 2, 1, None],
    "trust": [1.0, 2, 5, 4, 5],
    "town": ["São Paulo", "", "Natal", "Natal", "unknown"],
    "born": [dt.date(1960, 1, 1), dt.date(2024, 2, 29), dt.date(1899, 12, 31), None, dt.date(1970, 1, 1)],
    "seen": pd.to_datetime(["2024-02-29 13:05:07", "1959-12-31 23:59:59", None, None, None]),
})  # fmt: skip
labels = {"school": {1: "Primary", 2: "Middle", 3: "Higher"}, "trust": {1: "None", 5: "Full"}}
described = {"column_labels": {"income": "Renda do mês"}}
essay = "é" * 200 + " and so on " * 20 + "end"

for name, packing in [("plain.sav", {}), ("packed.sav", {"row_compress": True}), ("packed.zsav", {"compress": True})]:
    pyreadstat.write_sav(
        people.assign(essay=[essay, "", "short", "", ""]),
        name,
        variable_value_labels=labels | {"income": {99999: "Refused"}, "town": {"Natal": "RN"}},
        missing_ranges={"income": [{"lo": -9, "hi": -1}, 99999], "town": ["unknown"]},
        **described | packing,
    )

lettered = people.assign(income=[1200.5, "a", np.nan, "z", 0.0], town=people.town.replace("unknown", ""))
for version in (8, 14):
    pyreadstat.write_dta(
        lettered,
        f"stata{version}.dta",
        version=version,
        variable_value_labels=labels | {"income": {"a": "Refused", -1: "Unused"}},
        missing_user_values={"income": ["a", "z"]},
        **described,
    )
times = pd.to_datetime(["2024-10-01", "1958-01-01"])
pd.DataFrame({
    "i8": np.int8([-127, 100]), "i16": np.int16([-32767, 32740]), "i32": np.int32([-5, 2147483620]),
    "f32": np.float32([0.5, np.nan]), "essay": [essay, ""], "tw": times, "tm": times, "tq": times, "th": times,
}).to_stata(
    "big_endian.dta", version=119, byteorder=">", write_index=False, convert_strl=["essay"],
    convert_dates={unit: unit for unit in ("tw", "tm", "tq", "th")},
)  # fmt: skip

plain = lettered.assign(income=[1200.5, None, None, None, 0])
for version in (5, 8):
    pyreadstat.write_xport(plain, f"sas{version}.xpt", file_format_version=version, table_name=f"V{version}", **described)
subprocess.run(["Rscript", "-e", """
    people <- haven::read_xpt("sas8.xpt")
    people$income[2] <- haven::tagged_na("A")
    attr(people$school, "format.sas") <- "SCHOOL"
    haven::write_sas(people, "people.sas7bdat")
"""], check=True)  # fmt: skip
data_set = Path("people.sas7bdat")
Path("people.sas7bdat.gz").write_bytes(gzip.compress(data_set.read_bytes(), mtime=0))
data_set.unlink()

table = pa.table({
    "nested": [[{"a": "x"}], [], None],
    "n": [1, None, 3],
    "size": pa.DictionaryArray.from_arrays(pa.array([1, 0, 1], pa.int8()), ["small", "big"], ordered=True),
    "text": ["a text that is longer than a view", None, "b"],
})  # fmt: skip
for name, writer, method in [("lz4.arrow", pa.ipc.new_file, "lz4"), ("zstd.arrows", pa.ipc.new_stream, "zstd")]:
    with writer(name, table.schema, options=pa.ipc.IpcWriteOptions(compression=method)) as out:
        out.write_table(table, max_chunksize=2)
pl.from_arrow(table).cast({"size": pl.Enum(["small", "big"])}).write_ipc("polars.arrow")

duckdb.sql("""
    copy (select x::date as day, x::timestamp as moment, x::timestamp_ns as nano
          from (values ('2024-02-29'), ('infinity'), ('-infinity'), (null)) as t(x)) to 'infinite.parquet'
""")
