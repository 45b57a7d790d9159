"""A file is replaced only if it is empty or still as reportgen wrote it."""

import re
from pathlib import Path

import nbformat
import pypdf
import pypdf.annotations
import pytest

import reportgen
from tests.cases import case
from tests.helpers import ROOT, SAMPLES, refused, write

SUFFIXES = ["html", "md", "ipynb", "pdf", "eml", "json"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_our_own_and_empty_files_are_replaced(suffix):
    path = write(f"r.{suffix}", "")
    case("ten rows").save(path)
    first = path.read_bytes()
    case("perfect").save(path)
    assert path.read_bytes() != first
    write(path, '{"format": "my own words"}')
    refused("--force.*force=True", case("ten rows").save, "other.json", path)
    assert (path.read_text(), Path("other.json").exists()) == ('{"format": "my own words"}', False)
    case("ten rows").save(path, force=True)
    assert path.read_bytes() == first


@pytest.mark.parametrize("suffix", ["html", "md", "eml"])
def test_an_edited_report_is_its_editors(suffix):
    path = case("ten rows").save(f"r.{suffix}")[0]
    ours = path.read_bytes()
    write(path, ours.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    case("ten rows").save(path)
    write(path, ours.replace(b"accura", b"Accura"))
    refused("edited", case("ten rows").save, path)


def test_a_notebook_that_was_run_is_ours_and_one_that_was_edited_is_not():
    notebook = nbformat.read(case("ten rows").save("r.ipynb")[0], 4)
    notebook.cells[-1].update(execution_count=99, outputs=[])
    notebook.cells.append(nbformat.v4.new_code_cell())
    notebook.metadata.language_info["version"] = "3.13"
    nbformat.write(notebook, "r.ipynb")
    case("ten rows").save("r.ipynb")
    notebook.cells[-1].source += "\nprint('mine')"
    nbformat.write(notebook, "r.ipynb")
    refused("edited", case("ten rows").save, "r.ipynb")


@pytest.mark.parametrize("incremental", [False, True])
def test_a_pdf_with_a_reviewers_comment_is_theirs(incremental):
    path = case("ten rows").save("r.pdf")[0]
    writer = pypdf.PdfWriter(path, incremental=True) if incremental else pypdf.PdfWriter(clone_from=path)
    writer.add_annotation(0, pypdf.annotations.Text(text="Why?", rect=(50, 550, 200, 650)))
    writer.write(path)
    refused("edited", case("ten rows").save, path)


def test_images_drafts_and_cards_are_guarded_too():
    write("r.figure-1.png", "a picture of mine")
    refused("r.figure-1.png", case("ten rows").save, "r.md")
    refused("d.eml", case("ten rows").email, write("d.eml", "Subject: mine"), attach="none")
    card, image = case("ten rows").card("README.md")
    refused("README.md", case("ten rows").save, card)
    refused(write(image, "mine").name, case("ten rows").card, card)
    assert case("ten rows").card(card, force=True) == [image]


def test_the_command_stops_before_it_reads_and_force_spares_an_input(cli):
    write("README.md", "# Mine")
    result = cli("audit", "absent.csv", "-o", "README.md")
    assert (result.exit_code, "--force" in result.stderr) == (2, True)
    assert cli("audit", SAMPLES / "three_classes.csv", "-o", "README.md", "--force").exit_code == 0
    data = write("d.json", '[{"label": 1, "pred": 1}]')
    assert "is an input" in cli("audit", data, "-o", data, "--force").stderr


@pytest.mark.parametrize("suffix", ["html", "md", "ipynb", "pdf", "eml"])
def test_unsealed_files_of_the_first_release_are_ours(suffix):
    path = reportgen.load(ROOT / "tests" / "saved" / "release-0.1.0.json").save(f"r.{suffix}")[0]
    unsealed = re.sub(
        rb'(?i).*(sha256 by reportgen|reportgen-sha256): .*\n|,\s*"reportgen": {[^}]*}', b"", path.read_bytes()
    )
    assert unsealed != path.read_bytes()
    assert case("ten rows").save(write(path, unsealed))[0] == path
    refused("edited", case("ten rows").save, write(path, unsealed + b"\nMy own remarks"))
