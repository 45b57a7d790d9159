import json
import re

import jsonschema
import pytest

import reportgen
from reportgen.results import json_schema
from tests.cases import CASES, case
from tests.helpers import ROOT, read_html, refused, saved_text, write


@pytest.mark.parametrize("name", CASES)
def test_results_are_strict_json_that_fits_the_schema_and_opens_whole(name):
    text = saved_text(case(name), "r.json")
    content = json.loads(text, parse_constant=pytest.fail)
    if len(text) < 1_000_000:
        jsonschema.validate(content, json_schema())
    assert reportgen.load("r.json").results == case(name).results


def unordered(schema):
    """Versions of msgspec list alternatives in different orders, and indent descriptions differently."""
    return json.loads(
        re.sub(r"\\n +", r"\\n", schema),
        object_hook=lambda part: part | {k: sorted(part[k], key=str) for k in {"anyOf"} & part.keys()},
    )


def test_the_published_schema_is_current():
    assert unordered((ROOT / "docs" / "results.schema.json").read_text(encoding="utf-8")) == unordered(
        json.dumps(json_schema())
    )


def holds(whole, part):
    """Later versions may add fields, but must keep every one that was saved."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], item) for key, item in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("name", ["format-1.json", "format-1-multilabel.json"])
def test_saved_results_of_every_format_open_whole(name):
    """These files are never regenerated."""
    path = ROOT / "tests" / "saved" / name
    saved, report = json.loads(path.read_text(encoding="utf-8")), reportgen.load(path)
    assert holds(report.to_dict(), saved)
    text = read_html(saved_text(report, "r.html"))[0]
    assert saved["findings"]
    assert all(finding["text"] in text for finding in saved["findings"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda results: results.update(format=2), "format 2.*newer reportgen"),
        (lambda results: results.pop("models"), "not a reportgen results file"),
        (lambda results: results["models"][0]["metrics"].pop("kappa"), "incomplete"),
        (lambda results: results["models"][0]["classes"].pop("disease"), "incomplete"),
        (lambda results: results["models"][0]["confusion"].append(["cat", "dog", 1]), "incomplete"),
    ],
)
def test_newer_or_damaged_results_are_refused(change, message):
    results = case("rare").to_dict()
    change(results)
    refused(message, reportgen.load, write("r.json", json.dumps(results)))


def test_results_hold_the_settings_that_were_not_given():
    settings = case("everything").to_dict()["settings"]
    assert (settings["bins"], settings["min_group"], settings["target_recall"], settings["miss_cost"]) == (
        15,
        30,
        0.9,
        5,
    )


def test_a_report_takes_its_settings_from_the_results_and_not_from_todays_defaults():
    results = case("everything").to_dict()
    results["settings"] |= {"bins": 11, "min_group": 44, "target_recall": 0.77}
    text = read_html(saved_text(reportgen.load(write("r.json", json.dumps(results))), "r.html"))[0]
    assert all(words in text for words in ("in 11 bins", "fewer than 44 rows", "Recall of 77% or more"))


def test_results_without_settings_get_their_options_and_the_defaults_of_their_day():
    results = reportgen.load(ROOT / "tests" / "saved" / "format-1.json").results
    assert (results.settings.miss_cost, results.settings.bins, results.settings.smallest_named) == (5, 15, 1)
    assert [model.scores.label for model in results.models] == ["fast", "fast"]
