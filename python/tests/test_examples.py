"""The notebook runs in a real kernel, and the manual's code prints what the manual says."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(REPOSITORY / "configs/shop", tmp_path / "configs/shop")
    (tmp_path / "python/examples").mkdir(parents=True)
    return tmp_path


def test_the_notebook_goes_from_a_frame_to_a_report_and_actions(clone):
    notebook = nbformat.read(REPOSITORY / "python/examples/offers.ipynb", as_version=4)
    checks = """
cost = offers["Offer"].astype(str).map({"none": 0, "mail": 0.5, "voucher": 5}).mean()
assert offers["Customer"].equals(customers["Customer"]) and 0.5 < cost < 1.8
with dopag._progress.watching(True) as show:
    show(dopag.Progress("searching", 1, 4))
"""
    notebook.cells.append(nbformat.v4.new_code_cell(checks))
    nbclient.execute(notebook, cwd=clone / "python/examples")

    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert any("<iframe" in data.get("text/html", "") and "learned: identified" in data["text/plain"] for data in shown)
    assert any("Offer" in data.get("image/svg+xml", "") for data in shown)
    assert shown[-1] == {"text/plain": ""}  # the line of progress was drawn, and wiped
    assert "voucher" in (clone / "python/examples/offers.html").read_text()


def test_the_manuals_code_prints_what_it_says(clone):
    page = (REPOSITORY / "docs/scripting.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=clone, text=True)
    assert printed == re.findall(r"```text\n(.*?)```", page, re.DOTALL)[0]
