"""The command line, the Python API and the installed package."""

import doctest
import json
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pandas as pd
import pytest

import reportgen
from reportgen.options import OPTIONS, flag_name
from tests.cases import case
from tests.helpers import ROOT, SAMPLES, needs, write

RARE = SAMPLES / "rare_disease.csv"


def test_the_summary_has_the_verdict_the_table_and_the_path(cli):
    result = cli("audit", RARE)
    assert result.exit_code == 0
    assert all(part in result.stdout for part in ("misses 50 of the 100", "No skill", "Wrote rare_disease.report.html"))
    assert [path.name for path in Path().iterdir()] == ["rare_disease.report.html"]


def test_a_dash_prints_the_json_and_nothing_else(cli):
    assert (
        json.loads(
            cli(
                "scenario",
                "--prevalence",
                0.01,
                "--recall",
                0.5,
                "--precision",
                0.8,
                "-o",
                "-",
                "-o",
                "r.html",
            ).stdout
        )["format"]
        == 1
    )


def test_render(cli):
    cli("audit", RARE, "-o", "r.json", "-o", "first.html")
    assert cli("render", "r.json", "-o", "second.html").exit_code == 0
    assert Path("first.html").read_bytes() == Path("second.html").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.csv"],
        [RARE, "--true", "nothing"],
        [RARE, "-o", "r.docx"],
        [RARE, "--bins", "x"],
        [RARE, "--notes", "absent.txt"],
    ],
)
def test_bad_input_gives_one_message_and_leaves_files_alone(cli, arguments):
    old = write("r.html", "precious")
    result = cli("audit", *arguments, "-o", old)
    assert (result.exit_code, result.stdout, result.stderr.count("\n"), old.read_text()) == (
        2,
        "",
        1,
        "precious",
    )


def test_an_input_is_never_replaced(cli):
    content = '[{"label": "a", "pred": "a"}]'
    data = write("data.json", content)
    cli("audit", data, "-o", "r.json")
    for arguments in (
        ["audit", data, "-o", "./data.json"],
        ["render", "r.json", "-o", data],
        ["render", "r.json", "-o", "r.json"],
    ):
        assert cli(*arguments).exit_code == 2
    assert data.read_text() == content


def test_a_failed_write_exits_3_and_writes_nothing(cli):
    Path("taken.html").mkdir()
    assert cli("audit", RARE, "-o", "r.json", "-o", "taken.html").exit_code == 3
    assert [path.name for path in Path().iterdir()] == ["taken.html"]


def test_ctrl_c_leaves_no_partial_file(cli, monkeypatch):
    def interrupted(path, content):
        path.touch()
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    assert cli("audit", RARE).exit_code == 130
    assert list(Path().iterdir()) == []


def test_progress_is_reported():
    steps = []
    reportgen.audit(RARE, progress=steps.append)
    assert "Reading rare_disease.csv: 10,000 rows" in steps


def test_every_option_is_in_the_help_and_the_manual(cli):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    for text in (cli("audit", "--help").stdout, manual):
        assert [name for name in OPTIONS if flag_name(name) not in text] == []


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr.split()
    )


def test_heavy_libraries_load_only_when_needed():
    assert not loaded_by("from reportgen.cli.main import main; main(['audit', '--help'])") & {
        "numpy",
        "polars",
        "jinja2",
        "rich",
    }
    assert not loaded_by(f"import reportgen; reportgen.audit({str(RARE)!r}).save('r.html')") & {
        "pandas",
        "matplotlib",
        "scipy.stats",
    }


def test_the_callers_data_and_settings_are_left_alone():
    frame = pd.DataFrame({"y_true": [" a", "b", None], "y_pred": ["A", "b", "b"], "score": [0.9, 0.2, 0.1]})
    before, settings = frame.copy(), dict(matplotlib.rcParams)
    reportgen.audit(frame).save("r.md")
    assert frame.equals(before)
    assert dict(matplotlib.rcParams) == settings


def test_the_report_object():
    table = case("rare").to_frame()
    assert table.loc["disease", ["support", "fn", "recall"]].tolist() == [100, 50, 0.5]
    assert table.loc["disease", "recall_low"] == pytest.approx(0.4038, abs=1e-4)
    assert case("everything").to_frame("tree").loc["fast", "tp"] == 88
    assert "misses 50 of the 100" in case("rare")._repr_html_()


@pytest.mark.parametrize("module", ["api", "report"])
def test_the_examples_in_docstrings_run(module):
    failed, attempted = doctest.testmod(__import__(f"reportgen.{module}", fromlist=[""]))
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_makes_reports_outside_the_checkout(route, tmp_path):
    def run(*command, **options):
        return subprocess.run([*map(str, command)], check=True, capture_output=True, text=True, **options).stdout

    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
        source = next(Path("dist").glob("*.whl"))
    else:
        needs(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
        source = f"git+{ROOT.as_uri()}"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        "site",
        source,
    )
    script = (
        "import sys, reportgen; print(reportgen.__file__); reportgen.audit(sys.argv[1]).save('r.html', 'r.ipynb', "
        "'r.pdf')"
    )
    assert run(sys.executable, "-c", script, RARE, cwd="site").startswith(str(tmp_path))
    assert all(Path("site", name).exists() for name in ("r.html", "r.ipynb", "r.pdf", "reportgen/py.typed"))
