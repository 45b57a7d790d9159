import json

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
    """Versions of msgspec list alternatives in different orders."""
    return json.loads(
        schema, object_hook=lambda part: part | {k: sorted(part[k], key=str) for k in {"anyOf"} & part.keys()}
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
