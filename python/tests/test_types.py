from mypy import api


def test_a_type_checker_knows_the_jobs_keys(tmp_path):
    program = tmp_path / "analysis.py"
    program.write_text("""import dopag
result = dopag.run("log.csv", queries=[{"do": "Offer", "outcome": ["Spend"]}], data={"where": {"Age": {"below": 30}}})
estimate: float | None = result.json["queries"][0]["contrasts"][0]["estimate"]
dopag.run("log.csv", querys=[])
dopag.run("log.csv", queries=[{"do": "Offer"}])
dopag.run("log.csv", data={"missing": "dorp"})
result.json["queries"][0]["staus"]
""")
    report, _, _ = api.run([str(program), "--strict", "--config-file=", "--no-pretty", f"--cache-dir={tmp_path}"])
    assert [line.split(":")[1] for line in report.splitlines() if ": error:" in line] == ["4", "5", "6", "7"], report
