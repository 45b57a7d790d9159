"""Where users run reportgen: Windows' pipes and shells, Colab's libraries, and a terminal with Ctrl-C."""

import os
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

import reportgen
from reportgen.cli.main import main
from reportgen.document.method import command_line
from reportgen.exceptions import shell_word
from tests.helpers import ROOT, SAMPLES, write

# From googlecolab/backend-info, August 2026.
COLAB = {
    "numpy": "2.1.3",
    "pandas": "2.2.3",
    "matplotlib": "3.10.0",
    "rich": "13.9.4",
    "scipy": "1.16.3",
    "polars": "1.35.2",
}


def test_installing_leaves_colabs_libraries_as_they_are():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    allowed = {requirement.name: requirement.specifier for requirement in map(Requirement, declared)}
    assert [name for name, version in COLAB.items() if version not in allowed[name]] == []
    assert "markupsafe" in allowed
    assert "3.0" not in allowed["polars"]


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_pipe_keeps_the_minus_sign(encoding):
    write("d.csv", "label,pred\n" + "猫,b\nb,猫\n" * 5 + "猫,猫\nb,b\n")
    command, environment = (
        [sys.executable, "-m", "reportgen", "audit", "d.csv"],
        os.environ | {"PYTHONIOENCODING": encoding},
    )
    output = subprocess.run(command, capture_output=True, env=environment, check=True).stdout.decode(encoding)
    assert ("-0.667" in output, "?" in output) == (True, False)


def test_on_windows_wildcards_apply_to_files_and_not_to_labels(monkeypatch):
    for part in "12":
        write(f"part{part}.csv", f"label,pred\n~,~\n*,~\n*,{'*~'[int(part) - 1]}\n")
    reportgen.audit("part1.csv").save("warm-up.json")
    monkeypatch.setattr(
        sys, "argv", ["reportgen", "audit", "part*.csv", "--positive", "*", "--labels", "~,*", "-o", "r.json"]
    )
    with monkeypatch.context() as windows:
        windows.setattr("click.core.os", type("os", (), vars(os) | {"name": "nt"}))
        windows.setattr("reportgen.cli.parameters.sys", type("sys", (), {"platform": "win32"}))
        main.main(prog_name="reportgen", standalone_mode=False)
    results = reportgen.load("r.json").results
    assert (results.n, results.positive, results.labels) == (6, "*", ["~", "*"])


def test_commands_use_the_quotes_that_every_shell_knows():
    report = reportgen.audit(SAMPLES / "rare_disease.csv", require="recall>=0.5", title="Ann's model")
    assert command_line(report.results).endswith("""--require "recall>=0.5" --title "Ann's model\"""")
    assert [shell_word(text, windows=True) for text in ("$5 or more", 'a "b"', "c:\\d e\\")] == [
        '"$5 or more"',
        '"a ""b"""',
        '"c:\\d e\\\\"',
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@given(st.text(" ab$`\\!\"'*~>&;#@%=\n猫", max_size=6))
def test_a_quoted_word_reaches_the_program_as_it_is(text):
    write("a", "")
    assert subprocess.run(["sh", "-c", f"printf %s {shell_word(text)}"], capture_output=True).stdout.decode() == text


@pytest.mark.parametrize("module", ["click", "numpy._core.multiarray", "polars", "jinja2"])
def test_ctrl_c_during_start_up_gives_one_line(module):
    script = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"sys.addaudithook(lambda event, at: event == 'import' and at[0] == {module!r} and signal.raise_signal(2))\n"
        "from reportgen.cli.process import start; start()"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, "audit", SAMPLES / "rare_disease.csv", "-o", "r.ipynb", "-o", "r.html"],
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr, os.listdir()) == (130, "Interrupted.\n", [])  # noqa: PTH208
