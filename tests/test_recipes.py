"""The recipes of the manual, run as they are printed."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from tests.helpers import ROOT, needs, write
from tests.pages import Page

GOOD, BAD = (f"y_true,y_pred,count\n0,0,900\n0,1,100\n1,0,{missed}\n1,1,{200 - missed}\n" for missed in (20, 60))


def recipe(language):
    page = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    (code,) = re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)
    return code


def run_job(predictions, folder, cache):
    """In a fresh folder, with a file for the cache. Returns whether it passed, and its summary."""
    write(f"{folder}/predictions.csv", predictions)
    program = write("bin/reportgen", f'#!/bin/sh\nexec "{sys.executable}" -m reportgen "$@"\n').absolute()
    program.chmod(0o755)
    summary, passed = write(f"{folder}.md", "").absolute(), True
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": str(summary), "PYTHONPATH": str(ROOT)}
    for step in yaml.safe_load(recipe("yaml"))["jobs"]["audit"]["steps"]:
        if step.get("name") == "Install" or not (passed or "!cancelled()" in step.get("if", "")):
            continue
        if "run" in step:
            passed &= not subprocess.run(["bash", "-e", "-c", step["run"]], cwd=folder, env=env).returncode
        elif "cache/restore" in step["uses"] and cache.exists():
            shutil.copy(cache, Path(folder, step["with"]["path"]))
        elif "cache/save" in step["uses"]:
            shutil.copy(Path(folder, step["with"]["path"]), cache)
    return passed, summary.read_text(encoding="utf-8")


def test_the_job_gates_on_the_last_passing_run():
    needs(shutil.which("bash") and os.name == "posix", "there is no bash")
    assert 'pip install "git+' in recipe("yaml")
    runs = [run_job(own, f"run{at}", Path("cache")) for at, own in enumerate([GOOD, BAD, BAD, GOOD])]
    assert [passed for passed, _ in runs] == [True, False, False, True]
    first, failed = runs[0][1], runs[1][1]
    assert "no change was checked" in first and "no change was checked" not in failed
    assert "Fails 1 requirement. Worse than the baseline" in failed and "![" not in failed
    tables = Page(MarkdownIt("commonmark").enable("table").render(failed)).tables
    assert [table.header[1] for table in tables] == ["Value", "Status", "Baseline", "Metric"]


READ_BACK = """
import json
runs = mlflow.search_runs(order_by=["start_time ASC"], output_format="list")
print(json.dumps([[run.data.tags["passed"], run.data.metrics] for run in runs]))
"""


def test_mlflow_logs_each_audit_and_gates_on_the_last_that_passed():
    env = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    env |= {"MLFLOW_TRACKING_URI": Path("store").absolute().as_uri(), "MLFLOW_ALLOW_FILE_STORE": "true"}
    env |= {"MLFLOW_DISABLE_TELEMETRY": "true", "PYTHONPATH": str(ROOT)}
    runs = (f"open('predictions.csv', 'w').write({own!r})\n{recipe('python')}" for own in (GOOD, BAD, BAD))
    done = subprocess.run([sys.executable, "-c", "".join(runs) + READ_BACK], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    passed, metrics = zip(*json.loads(done.stdout.splitlines()[-1]), strict=True)
    assert passed == ("True", "False", "False")
    assert [own["recall"] for own in metrics] == pytest.approx([0.9, 0.7, 0.7])
    assert metrics[0]["recall_low"] < 0.9 < metrics[0]["recall_high"]
    assert len(list(Path("store").rglob("audit/report.html"))) == 3
