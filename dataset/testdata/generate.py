"""Writes the test files: one small table as pandas, Polars and pyarrow save it.

Run in this folder. The files here came from pandas 3.0.6, Polars 1.44.2 and pyarrow 25.0.0.
"""

import datetime
import decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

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
