"""Writes the test files: one small table as pandas, Polars, pyarrow, DuckDB and XlsxWriter save it.

Run in this folder. The files here came from pandas 3.0.6, Polars 1.44.2, pyarrow 25.0.0, DuckDB 1.5.1 and XlsxWriter 3.2.9.
"""

import datetime
import decimal
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

ROWS: range = range(40)
plans = pa.table({
    "Plan": pa.array([["basic", "plus, yearly", "Zürich"][i % 3] for i in ROWS]).dictionary_encode(),
    "Seats": [[1, 2, 10, -3][i % 4] for i in ROWS],
    "Renewed": [None if i % 5 == 0 else ["no", "yes"][i % 2] for i in ROWS],
})

frame: pd.DataFrame = plans.to_pandas().sample(frac=1, random_state=1)
frame.to_csv("pandas.csv")
frame.to_parquet("pandas.parquet", row_group_size=25)
frame.to_feather("pandas.feather")

polars = pl.DataFrame(plans)
polars.write_csv("polars.csv")
polars.write_parquet("polars.parquet")
polars.write_ipc("polars.arrow", compression="zstd")
polars.write_ipc_stream("polars.arrows")

required = plans.cast(pa.schema([f.with_nullable(f.name == "Renewed") for f in plans.schema]))
bare: dict[str, bool] = {"store_schema": False, "write_statistics": False}
pq.write_table(required, "fallback.parquet", compression="gzip", data_page_version="2.0",
               dictionary_pagesize_limit=1, write_batch_size=15, **bare)
pq.write_table(plans, "delta.parquet", compression="none", use_dictionary=False, **bare, column_encoding={
    "Plan": "DELTA_BYTE_ARRAY", "Seats": "DELTA_BINARY_PACKED", "Renewed": "DELTA_LENGTH_BYTE_ARRAY"})
pq.write_table(plans, "lz4.parquet", compression="lz4", **bare)

types = pa.table({
    "bool": [True, None],
    "unsigned": pa.array([2**64 - 1, None], pa.uint64()),
    "single": pa.array([0.1, float("nan")], pa.float32()),
    "double": [2.0, None],
    "decimal": [decimal.Decimal("-1.50"), None],
    "date": [datetime.date(1960, 1, 2), None],
    "time": [datetime.time(1, 2, 3), None],
    "instant": [datetime.datetime(9999, 12, 31, 4, 5, 6), None],
    "list": [[1], None],
})
pq.write_table(types, "types.parquet", **bare)
pq.write_table(types, "types_int96.parquet", use_deprecated_int96_timestamps=True, use_dictionary=False, **bare)
with pa.ipc.new_file("types.arrow", types.schema) as writer:
    writer.write_table(types)

pq.write_table(plans, "split.parquet", compression="none", use_dictionary=False, write_page_checksum=True, **bare,
               column_encoding={"Seats": "BYTE_STREAM_SPLIT"})
# The difference of these integers takes 33 bits.
duckdb.sql("""COPY (SELECT (CASE WHEN i % 2 = 0 THEN 2147483647 - i ELSE i - 2147483647 END)::INTEGER AS n, i / 8 AS x, {'k': i}::VARIANT AS v
                    FROM range(40) t(i)) TO 'duckdb.parquet' (PARQUET_VERSION V2)""")

newer = pa.table({
    "decimal32": pa.array([decimal.Decimal("-1.5"), None], pa.decimal32(5, 1)),
    "prices": pa.array([[decimal.Decimal(1)], None], pa.list_(pa.decimal64(3, 0))),
    "uuid": pa.array([uuid.UUID(int=200).bytes, None], pa.uuid()),
    "bytes": [b"\xff\x00", None],
})
with pa.ipc.new_stream("newer.arrows", newer.schema) as writer:
    writer.write_table(newer)
wide = pl.DataFrame({"signed": pl.Series([-1, 0], dtype=pl.Int128), "unsigned": pl.Series([2**127, 0], dtype=pl.UInt128)})
wide.write_ipc("int128.arrow")
wide.write_parquet("int128.parquet")

with xlsxwriter.Workbook("book.xlsx") as book:
    sheet = book.add_worksheet("Plans")
    sheet.merge_range("B1:D1", "Renewals, 2026")
    sheet.write_row("B3", plans.column_names)
    for i, row in enumerate(plans.to_pylist()):
        sheet.write_row(3 + i, 1, list(row.values()), book.add_format({"num_format": '#,##0.00 "days"'}))
    sheet = book.add_worksheet("Types")
    shown: dict[str, tuple[float | bool | str, int | str]] = {
        "share": (0.12345, "0%"), "date": (46024, 14), "instant": (46024.75, "d/m/yy h:mm"), "time": (0.25, "h:mm AM/PM"),
        "bool": (True, 0), "code": ("007", "@"),
    }
    for i, (name, (value, code)) in enumerate(shown.items()):
        sheet.write_column(0, i, [name, value], book.add_format({"num_format": code}))

frame = pd.DataFrame({
    "wait": pd.to_timedelta([1.5, 86400], unit="s").as_unit("ns"),
    "at": pd.to_datetime(["2026-01-02 00:00", "2026-01-03 01:00"]).tz_localize("Europe/Paris").as_unit("us"),
    "refund": [float("nan")] * 2, "tags": [[1], []], "Offer": pd.array([0, 1], dtype="int8"),
}, index=pd.RangeIndex(9001, 9005, 2, name="customer"))
frame.to_parquet("frame.parquet")
legacy = pa.ipc.IpcWriteOptions(use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
with pa.ipc.new_stream("frame_0.14.arrows", pa.Schema.from_pandas(frame), options=legacy) as writer:
    writer.write_table(pa.Table.from_pandas(frame))

for name, result in {"uncalculated.xlsx": 0, "uncached.xlsx": ""}.items():
    with xlsxwriter.Workbook(name) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["X", 1, 2])
        sheet.write_column("B1", ["Y", 5])
        sheet.write_formula("B3", "=B2+1", None, result)
