import gc
import json
import subprocess
import sys
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dopag

KINDS = {
    "pandas": (lambda frame: frame, pd.DataFrame),
    "pandas, shuffled": (lambda frame: frame.sample(frac=1, random_state=1), pd.DataFrame),
    "polars": (pl.from_pandas, pl.DataFrame),
    "pyarrow": (pa.table, pa.Table),
    "pyarrow, in batches": (lambda frame: pa.table(frame).to_reader(max_chunksize=300), pa.Table),
    "duckdb": (lambda frame: duckdb.from_arrow(pa.table(frame)), pd.DataFrame),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_commands_result(kind, trial, job, tmp_path):
    convert, frame_type = KINDS[kind]
    trial.to_parquet(tmp_path / "trial.parquet")
    (tmp_path / "job.json").write_text(json.dumps(job | {"data": job["data"] | {"path": "trial.parquet"}}))
    printed = subprocess.check_output([sys.executable, "-m", "dopag", "run", tmp_path / "job.json", "--json"])

    result = dopag.run(convert(trial), **job)

    assert result.json == json.loads(printed)
    assert isinstance(result.contrasts, frame_type)


def test_the_tables_hold_the_truth_with_exact_labels(trial, job):
    job["queries"][0]["given"] = "New"
    result = dopag.run(trial, job)
    contrasts = result.contrasts.set_index("given_level")
    assert contrasts["estimate"].to_dict() == pytest.approx({"true": 4, "false": -2}, abs=0.15)
    assert set(contrasts["versus_level"]) == {"=none"}
    assert result.statuses == {"offer": "identified", "best": "identified"}
    assert set(result.tables) == {path.stem for path in result.folder.glob("*.csv")} <= set(dir(result))
    with pytest.raises(AttributeError, match="its tables are effects, contrasts"):
        _ = result.contrast


def test_a_job_takes_numpy_values_and_paths_from_the_current_folder(trial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dag.txt").write_text("dag { Offer -> Spend; New -> Spend }")
    result = dopag.run(
        trial,
        data={"columns": trial.columns, "recode": {"New": {np.True_: "new"}}},
        knowledge={"diagram": Path("dag.txt")},
        queries=({"do": {"Offer"}, "outcome": "Spend", "given": np.array(["New"])},),
        seed=np.int64(3),
    )
    assert result.contrasts.set_index("given_level")["estimate"]["new"] == pytest.approx(4, abs=0.15)


def test_a_job_file_runs_on_its_own_data_or_on_a_frame(trial, tmp_path):
    trial[trial["New"]].drop(columns="New").to_csv(tmp_path / "new.csv", index=False)
    path = tmp_path / "job.yaml"
    path.write_text("""
        data: {path: "${who}.csv"}
        knowledge: {assignments: [{variable: Offer, depends_on: []}]}
        queries: [{do: Offer, outcome: Spend}]""")
    for table, effect in (None, 4), (trial[~trial["New"]].drop(columns="New"), -2):
        result = dopag.run(table, path, parameters={"who": "new"})
        assert result.contrasts["estimate"][0] == pytest.approx(effect, abs=0.15)
    assert dopag.run(path, parameters={"who": "new"}).json["data"]["rows"] == trial["New"].sum()
    with pytest.raises(dopag.JobError, match="put seed in the file"):
        dopag.run(trial, path, seed=2)


def test_intervals_and_periods_are_labels_as_pandas_prints_them(trial, job):
    table = trial.assign(New=pd.cut(trial["New"] * 1, [-1, 0, 1]), Month=pd.Period("2026-12", "M"))
    job["data"]["where"] = {"New": pd.Interval(0, 1)}
    with warnings.catch_warnings(action="ignore"):  # that the columns are constant
        contrasts = dopag.run(table, job, by=["Month", "New"], policies=[]).contrasts
    assert contrasts[["by_Month", "by_New"]].to_numpy().tolist() == [["2026-12", "(0, 1]"]]
    assert contrasts["estimate"][0] == pytest.approx(4, abs=0.15)


def test_several_jobs_read_one_stream_each_in_its_own_way(trial, job):
    jobs = [{"name": str(new), "data": {"where": {"New": new}}} for new in (True, False)]
    with warnings.catch_warnings(action="ignore"):
        result = dopag.run(pa.table(trial).to_reader(), job, jobs=jobs, policies=[])
    assert result.contrasts["estimate"].to_pylist() == pytest.approx([4, -2], abs=0.15)


def test_a_batch_stacks_its_jobs(trial, job):
    result = dopag.run(trial, job, by="New", policies=[])
    effects = result.contrasts.set_index("by_New")["estimate"].to_dict()
    assert effects == pytest.approx({"true": 4, "false": -2}, abs=0.15)
    assert result.jobs["New=true"].contrasts["estimate"].tolist() == [effects["true"]]
    with pytest.raises(dopag.DopagError, match="take one of its `jobs`"):
        _ = result.graph


def test_a_folder_is_skipped_opened_again_and_never_mistaken_for_a_later_run(trial, job, tmp_path):
    first = dopag.run(trial, job, out=tmp_path)
    manifest, contrasts = (tmp_path / "manifest.json").read_text(), first.contrasts
    dopag.run(trial, job, out=tmp_path)
    assert (tmp_path / "manifest.json").read_text() == manifest
    pd.testing.assert_frame_equal(dopag.load(tmp_path).contrasts, contrasts)
    assert isinstance(dopag.load(tmp_path, frames="polars").effects, pl.DataFrame)

    dopag.run(trial[:2000], job, out=tmp_path)
    pd.testing.assert_frame_equal(first.contrasts, contrasts)
    with pytest.raises(dopag.DopagError, match="a later run has replaced"):
        dopag.apply(first, trial)


def test_a_temporary_folder_goes_with_its_result(trial, job):
    result = dopag.run(trial, job)
    folder = result.folder
    assert folder.exists()
    del result
    gc.collect()
    assert not folder.exists()


def test_labels_stay_text_in_a_notebook(trial, job):
    result = dopag.run(trial.rename(columns={"New": '"><b>New'}), job, policies=[])
    assert "offer: identified" in repr(result)
    assert "<b>" not in result._repr_html_() + result.graph._repr_svg_()
    assert result._repr_html_().count("<") == 2


def test_discover_finds_the_collider(trial):
    graph = dopag.discover(trial)
    assert sorted(map(tuple, graph.edges.to_numpy())) == [("New", "o->", "Spend"), ("Offer", "o->", "Spend")]
    assert "Offer o-> Spend" in graph.to("tetrad")
    known = dopag.discover(trial, knowledge={"direct_causes": [["Offer", "Spend"]]}, data={"exclude": "New"})
    assert "Offer --> Spend" in repr(known)
    assert known._repr_svg_().startswith("<svg")


@pytest.mark.parametrize("kind", KINDS)
def test_apply_chooses_the_better_action(kind, trial, job):
    convert, frame_type = KINDS[kind]
    offers = dopag.apply(dopag.run(trial, job), convert(trial[["New"]]))
    assert isinstance(offers, frame_type)
    rows = pa.table(offers).select(["New", "Offer"]).to_pylist()
    assert len(rows) == len(trial)
    assert all(row["Offer"] == ("mail" if row["New"] else "=none") for row in rows)


def test_apply_gives_each_units_effect(trial, job):
    query = {"name": "offer", "do": "Offer", "outcome": "Spend", "varies_by": ["New"]}
    units = dopag.apply(dopag.run(trial, job, queries=[query]), trial[["New"]], query="offer")
    assert (units["effect"] - units["New"].map({True: 4, False: -2})).abs().max() < 0.3


def test_apply_changes_nothing_else(trial, job):
    units = pd.DataFrame(
        {
            "New": [True, False, True],
            "Id": pd.array([2**60 + 1, None, 3], dtype="Int64"),
            "Tier": pd.Categorical(["low", "high", "low"], ["low", "mid", "high"], ordered=True),
            "Seen": pd.to_datetime(["2026-10-25 00:30", None, "2026-01-01 00:00"], utc=True).tz_convert("Europe/Paris"),
            "Note": [" =1+1 ", "", None],
            "Band": pd.cut([1, 5, 20], [0, 3, 10]),
            "Month": pd.period_range("2026-01", periods=3, freq="M"),
            "Tags": [["a"], [], ["b", "c"]],
        },
        index=pd.Index(["c", "a", "b"], name="customer"),
    )
    result = dopag.run(trial, job)
    for table in units, units.reset_index(drop=True), units.reset_index(drop=True)[::2]:
        offers = dopag.apply(result, table)
        pd.testing.assert_frame_equal(offers.drop(columns=["Offer", "Offer_probability"]), table)
    assert list(dopag.apply(result, units[:0])) == [*units, "Offer", "Offer_probability"]
    table = pl.from_pandas(units.drop(columns=["Band", "Month"]))
    assert dopag.apply(result, table).drop("Offer", "Offer_probability").equals(table)
