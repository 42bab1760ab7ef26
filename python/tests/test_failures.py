import os
import signal
import threading
import time

import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest

import dopag

ENDLESS = {"half_samples": 10_000, "resamples": 100_000}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"querys": []}, r'^unknown key "querys".*queries'),
        ({"queries": [{"do": "Ofer", "outcome": "Spend"}]}, r'^queries\[1\]\.do.*"Ofer".*Offer'),
        ({"data": {"unit": "Client"}}, r'^data\.unit: there is no column "Client" in the table'),
        ({"seed": object()}, "a job holds text"),
        ({"workers": -1}, "^--workers"),
        ({"frames": "numpy"}, "want one of pandas"),
    ],
)
def test_a_fault_of_the_job_names_its_key(keys, message, trial, job):
    with pytest.raises(dopag.JobError, match=message):
        dopag.run(trial, job, **keys)


def test_a_fault_of_the_table_names_its_column(trial, job):
    with pytest.raises(dopag.DataError, match=r'^column "Spend".*row 1\b.*missing'):
        dopag.run(trial.assign(Spend=trial["Spend"].shift()), job, data={"missing": "refuse"})
    with pytest.raises(dopag.DataError, match="column Mixed"):
        dopag.run(pd.DataFrame({"Mixed": [1, "a"]}))
    with pytest.raises(TypeError, match="collect"):
        dopag.run(pl.from_pandas(trial).lazy())


def test_a_warning_points_to_the_callers_line(trial, job):
    with pytest.warns(dopag.DopagWarning, match="Spend.*missing in 1 ") as warned:
        dopag.run(trial.assign(Spend=trial["Spend"].shift()), job)
    assert {warning.filename for warning in warned} == {__file__}


def test_a_failed_gate_keeps_its_result(trial, job):
    with pytest.raises(dopag.GateError, match="gate failed") as failure:
        dopag.run(trial, job, gates={"lift_above": {"best": 100}})
    assert failure.value.result.policies["lift"][0] == pytest.approx(1.5, abs=0.2)


def test_a_failed_job_never_offers_an_earlier_result(trial, job, tmp_path):
    for name in "ab":
        trial.to_parquet(tmp_path / f"{name}.parquet")
    for path, out, kept in ("*.parquet", "batch", ["a"]), ("b.parquet", "lone", None):
        trial.to_parquet(tmp_path / "b.parquet")
        dopag.run(tmp_path / path, job, out=tmp_path / out)
        (tmp_path / "b.parquet").write_text("torn")
        with pytest.raises(dopag.DataError, match=r"b\.parquet") as failure:
            dopag.run(tmp_path / path, job, out=tmp_path / out)
        result = failure.value.result
        assert kept == (result and result.contrasts["job"].tolist()) == (result and list(result.jobs))
        with pytest.warns(dopag.DopagWarning, match="failed"):
            dopag.load(tmp_path / out)


def test_a_source_that_breaks_off_gives_no_result(trial, job, tmp_path):
    table = pa.table(trial)

    def batches():
        yield from table.to_batches()
        raise ConnectionError("the warehouse hung up")

    with pytest.raises(dopag.DataError, match="the warehouse hung up"):
        dopag.run(pa.RecordBatchReader.from_batches(table.schema, batches()), job, out=tmp_path)
    assert not (tmp_path / "result.json").exists()


def test_progress_is_reported_and_an_interrupt_stops_the_program(trial, job):
    seen = []

    def watch(progress):
        seen.append(progress)
        if progress.done:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        dopag.run(trial, job, uncertainty=ENDLESS, progress=watch, workers=1)
    assert 0 < seen[-1].done <= seen[-1].total
    assert not psutil.Process().children()


def test_an_interrupt_does_not_wait_for_a_silent_source(trial, job):
    table, released = pa.table(trial), threading.Event()

    def batches():
        yield from table.to_batches()
        time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        released.wait()

    with pytest.raises(KeyboardInterrupt):
        dopag.run(pa.RecordBatchReader.from_batches(table.schema, batches()), job)
    released.set()
    assert not psutil.Process().children()


def test_apply_refuses_a_policy_that_failed_its_gate_unless_allowed(trial, job):
    with pytest.raises(dopag.GateError) as failure:
        dopag.run(trial, job, gates={"lift_above": {"best": 100}})
    result = failure.value.result
    with pytest.raises(dopag.GateError, match="failed_gate") as refusal:
        dopag.apply(result, trial[["New"]])
    assert refusal.value.result is result
    with pytest.warns(dopag.DopagWarning, match="gate"):
        assert set(dopag.apply(result, trial[["New"]], allow=["failed_gate"])["Offer"]) == {"=none", "mail"}
