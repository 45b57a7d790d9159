"""Verified means that everything a report shows follows from the data."""

import copy
import json
import shutil
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pytest

import reportgen
from tests.cases import case
from tests.helpers import ROOT, SAMPLES, read_html, refused, write
from tests.tables import Model, save

NEW, OLD = Model.random(0), Model.random(0, cut=0.3)
# All that an edit may change unnoticed. The names of files are reported as not compared.
EXCEPTIONS = {("created",), ("versions", "python"), ("versions", "numpy"), ("source", "options", "notes")}


def make_files():
    truth = [None, *NEW.truth[1:]]
    save({"label": truth, "pred": OLD.predictions, "site": ["a", "b"] * 60}, "old.csv")
    save({"label": truth, "pred": NEW.predictions, "score": NEW.score}, "new.csv")
    return ["old.csv", "new.csv"]


@cache
def saved_results():
    options = {"by": "site", "require": "recall>=0.9", "title": "T", "notes": write("n.txt", "Hello")}
    return reportgen.compare(make_files(), **options).to_dict()


def places(content, path=()):
    yield path
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield from places(content[key], (*path, key))


def edits(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1 if isinstance(value, int) else value * 0.999 + 1e-6]
    if isinstance(value, str):
        return [f"{value} ", f"x{value}"]
    if isinstance(value, list):
        return [other for other in (value[:-1], value[::-1], value + value[-1:]) if other != value]
    return [dict(list(value.items())[1:])] * bool(value) if isinstance(value, dict) else ["x", 0.5]


def passes(content, path, new):
    edited = parent = copy.deepcopy(content)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = new
    try:
        report = reportgen.load(write("r.json", json.dumps(edited)))
        # Deleting a field that holds its default changes nothing.
        return report.to_dict() != content and not report.verify("old.csv", "new.csv")
    except reportgen.InputError:
        return False


def test_an_edit_of_any_field_is_noticed():
    """Every kind of field in turn, with a seeded choice among the fields of a kind and among the edits."""
    random = Random(0)
    content, kinds = saved_results(), {}
    assert reportgen.load(write("r.json", json.dumps(content))).verify(*make_files()) == []
    for path in list(places(content))[1:]:
        shape = tuple("*" if isinstance(s, int) or path[at - 1] == "metrics" else s for at, s in enumerate(path))
        kinds.setdefault(shape, []).append(path)
    assert len(kinds) > 150
    unnoticed = []
    for path in map(random.choice, kinds.values()):
        value = content
        for step in path:
            value = value[step]
        options = edits(value)
        # An option that is padded or repeated is the same option.
        options = [options[-1] if isinstance(value, str) else options[0]] if path[1:2] == ("options",) else options
        if path not in EXCEPTIONS and options and passes(content, path, random.choice(options)):
            unnoticed.append(path)
    assert unnoticed == []


def checked(cli, change, *files):
    content = copy.deepcopy(saved_results())
    make_files()
    change(content)
    return cli("verify", write("r.json", json.dumps(content)), *(files or ("old.csv", "new.csv")))


def test_swapped_names_are_noticed_however_thoroughly_they_are_swapped(cli):
    def swap(content):
        text = json.dumps(content).replace("old", "\0").replace("new", "old").replace("\0", "new")
        content.update(json.loads(text.replace("threshnew", "threshold")))

    assert "the data of old.csv the name new.csv" in checked(cli, swap).stdout


@pytest.mark.parametrize("version", ["0.2.0 ", "9.0.0"])
def test_another_version_does_not_turn_the_check_off(cli, version):
    result = checked(
        cli, lambda content: content.update(findings=[], versions=content["versions"] | {"reportgen": version})
    )
    assert (result.exit_code, "versions.reportgen" in result.stdout) == (1, True)


def test_a_renamed_file_passes_and_does_not_turn_the_check_off(cli):
    make_files()
    shutil.copy("new.csv", "renamed.csv")
    result = checked(cli, lambda _: None, "old.csv", "renamed.csv")
    assert (
        result.exit_code,
        "the name new.csv and its model's, since the file is now renamed.csv" in result.stdout,
    ) == (0, True)
    assert (
        checked(cli, lambda content: content["findings"][0].update(text="Fine."), "old.csv", "renamed.csv").exit_code
        == 1
    )


def test_results_of_the_first_release(cli):
    """It named groups of one row and took any answer for a class. The saved file is never regenerated."""
    data, results = (ROOT / "tests" / "saved" / name for name in ("release-0.1.0.csv", "release-0.1.0.json"))
    result = cli("verify", results, data, "-o", "fresh.json")
    assert (result.exit_code, "Not compared" in result.stdout, "findings" in result.stdout) == (0, True, True)
    saved = json.loads(results.read_text(encoding="utf-8"))
    assert (len(saved["labels"]), len(reportgen.load("fresh.json").results.labels)) == (3, 2)
    saved["models"][0]["groups"][-1]["n"] += 1
    assert "groups[2].n" in reportgen.load(write("r.json", json.dumps(saved))).verify(data)[0]


def test_an_earlier_release_may_have_other_intervals_but_no_other_values():
    data, results = (ROOT / "tests" / "saved" / name for name in ("release-0.1.0.csv", "release-0.1.0.json"))
    saved = json.loads(results.read_text(encoding="utf-8"))
    saved["models"][0]["metrics"]["accuracy"]["low"] = 0.01
    found = reportgen.load(write("r.json", json.dumps(saved))).verify(data)
    assert found == [] and any("other intervals" in remark for remark in found.remarks)
    saved["models"][0]["metrics"]["accuracy"]["value"] = 0.02
    assert "accuracy.value" in reportgen.load(write("r.json", json.dumps(saved))).verify(data)[0]


def test_earlier_results_need_not_hold_later_fields():
    data = write("d.csv", "truth,score\n" + "".join(f"{row % 3 % 2},{row / 100}\n" for row in range(1, 100)))
    saved = reportgen.audit(data).to_dict() | {"versions": {"reportgen": "0.1.0"}}
    own = saved["models"][0]
    del own["threshold"], own["threshold_is_default"], own["scores"]["recalibration"]
    assert reportgen.load(write("r.json", json.dumps(saved))).verify(data) == []
    own["threshold"] = 0.3
    assert "threshold" in reportgen.load(write("r.json", json.dumps(saved))).verify(data)[0]


def test_findings_that_earlier_results_lack_are_shown(cli):
    result = checked(cli, lambda content: content.update(findings=[], versions={"reportgen": "0.1.0"}))
    assert f"finding: {saved_results()['findings'][0]['text']}" in result.stdout
    assert "the author's notes" in result.stdout


def test_a_fresh_report_has_the_names_of_the_given_files_and_no_altered_notes():
    forged = json.loads(json.dumps(saved_results()).replace("new", "gpt5").replace("Hello", "Approved"))
    found = reportgen.load(write("r.json", json.dumps(forged))).verify(*make_files(), output="fresh.json")
    fresh = reportgen.load("fresh.json").results
    assert (bool(found), fresh.audited.name, fresh.heading.notes) == (True, "new", None)


def test_the_report_is_written_afresh_from_the_data(cli):
    saved = case("rare").to_dict()
    saved["findings"][0].update(text="All is well.", label_positions=[])
    result = cli("verify", write("r.json", json.dumps(saved)), SAMPLES / "rare_disease.csv", "-o", "fresh.html")
    text = read_html(Path("fresh.html").read_text(encoding="utf-8"))[0]
    assert (result.exit_code, "All is well" in text) == (1, False)
    assert case("rare").results.findings[0].text in text


def test_verify_names_what_differs(cli):
    data = shutil.copy(SAMPLES / "diabetes.csv", "data.csv")
    assert cli("audit", data, "--config", SAMPLES / "diabetes.toml", "-o", "r.json").exit_code == 0
    assert cli("verify", "r.json", shutil.copy(data, "renamed.csv")).exit_code == 0

    write(data, (SAMPLES / "diabetes.csv").read_text().replace("slow,", "fast,", 1))
    result = cli("verify", "r.json", data)
    assert result.exit_code == 1
    assert "The input differs" in result.stdout
    assert "metrics.accuracy.value" in result.stdout

    saved = reportgen.load("r.json").to_dict()
    saved["models"][1]["metrics"]["f1"]["value"] = 0.9
    result = cli("verify", write("r.json", json.dumps(saved)), "renamed.csv")
    assert (result.exit_code, result.stdout.splitlines()[1:]) == (
        1,
        ["models[1].metrics.f1.value: saved 0.9, recomputed 0.6594202899"],
    )


def test_verify_notices_a_removed_finding():
    saved = reportgen.load(write("r.json", json.dumps(case("rare").to_dict() | {"findings": []})))
    assert "accuracy-misleads" in saved.verify(SAMPLES / "rare_disease.csv")[0]


def test_verify_matches_each_file_to_its_role():
    np.save("scores.npy", [[0.8, 0.2], [0.4, 0.6], [0.7, 0.3]])
    files = [
        write("in/p.txt", "0\n1\n0\n"),
        write("in/t.txt", "0\n1\n1\n"),
        write("in/names.txt", "cat\ndog\n"),
        "scores.npy",
    ]
    report = reportgen.audit(
        files[0], truth_file=files[1], names=files[2], proba=files[3], notes=write("n.txt", "Hello")
    )
    assert report.verify(*files[::-1]) == []
    assert (
        report.verify(*(shutil.copy(file, f"copy-{at}{file.suffix}") for at, file in enumerate(map(Path, files)))) == []
    )
    refused("also read 't.txt'", report.verify, files[0], *files[2:])
    assert case("scenario").verify() == []


def test_folders_and_standard_input(cli):
    text = "label,pred\n" + "a,a\nb,a\nb,b\n" * 3
    write("out/site=x/part.csv", text)
    assert reportgen.audit("out", by="site").verify("out") == []
    cli("audit", "-", "-o", "r.json", stdin=text)
    assert cli("verify", "r.json", write("d.csv", text)).exit_code == 0
