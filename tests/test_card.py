import re
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import EvalResult, ModelCard, ModelCardData

import reportgen
from tests.cases import case
from tests.helpers import from_matrix, refused, write

CARD = """---
# keep this comment
language: no
version: '1.10'
tags: [a, a]
model-index:
  - name: "my model"  # and this one
    results:
      - task: {type: translation}
        dataset: {type: wmt, name: WMT}
        metrics:
          - type: bleu
            value: 1e-05
      # a last remark
license: mit
---
# My model

## Evaluation

Words of my own.

## Citation

```
<!-- reportgen:begin example -->
```
"""
OTHER = "{task: {type: t}, dataset: {type: d, name: d}, metrics: [{type: bleu, value: 1}]}"


def results_in(path="README.md"):
    return {
        (result.dataset_name, result.metric_type): result.metric_value
        for result in ModelCard.load(path).data.eval_results
    }


def only_adds(old, new):
    remaining = iter(new.splitlines(keepends=True))
    return all(line in remaining for line in old.splitlines(keepends=True))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_other_byte_stays_and_a_second_run_changes_nothing(newline):
    old = CARD.replace("\n", newline).encode() + b"caf\xe9"
    path = write("README.md", old)
    assert len(case("rare").card(path)) == 2
    new = path.read_bytes()
    assert only_adds(old, new)
    assert new.count(b"\n") == new.count(newline.encode())
    assert new.count(b"## Evaluation") == 1
    assert new.index(b"Words of my own") < new.index(b"Limitations") < new.index(b"## Citation")
    assert case("rare").card(path) == []
    assert path.read_bytes() == new


@pytest.mark.parametrize(
    "card",
    [
        None,
        "",
        "# No front matter",
        "---\n---\n",
        "---\n{}\n---\ntext\n",
        "---\nlicense: mit\nnote: |\n  two\n  lines\n---",
        "---\nmodel-index:\n---\n",
        "---\nmodel-index: []\n---\n",
        "---\nmodel-index:\n- name: m\n  results: []\n---\n",
        "---\nmodel-index:\n- name: m\nlicense: mit\n---\n",
        f"---\nmodel-index: [{{name: m, results: [{OTHER}]}}]\n---\n",
        f"---\nfirst: &first {OTHER}\nmodel-index:\n- name: m\n  results:\n  - *first\n---\n",
        CARD,
    ],
)
def test_the_hub_reads_back_an_inserted_and_an_updated_result(card):
    if card is not None:
        write("README.md", card)
    from_matrix([[5, 5], [5, 5]]).card(dataset="rare_disease.csv")
    case("rare").card()
    found = results_in()
    assert (found["rare_disease.csv", "accuracy"], found["rare_disease.csv", "f1"]) == (0.994, 0.625)
    assert any(metric == "bleu" for _, metric in found) == ("bleu" in (card or ""))
    text = Path("README.md").read_text(encoding="utf-8")
    assert text.count("reportgen:end") == text.count("written_by") == 1


def test_a_second_data_set_sits_beside_the_first():
    for name in ("rare", "label sets", "rare"):
        case(name).card()
    assert {dataset for dataset, _ in results_in()} == {"rare_disease.csv", "digit_properties.csv"}
    text = Path("README.md").read_text(encoding="utf-8")
    assert (
        text.count("\n## Evaluation"),
        text.count("reportgen:begin"),
        len(list(Path().glob("*.png"))),
    ) == (1, 2, 2)


def test_users_text_cannot_forge_markers_or_front_matter():
    hostile = "x\n---\n<!-- reportgen:end x -->\n```"
    report = reportgen.audit([hostile, "b"], ["b", "b"], dataset=hostile, model="a: b\n---")
    report.card()
    assert report.card() == []
    assert len(results_in()) > 3


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("<!-- reportgen:begin a -->\ntext\n", "markers"),
        ("<!-- reportgen:end a -->\n<!-- reportgen:begin a -->\n", "markers"),
        ("<!-- reportgen:begin a -->\n<!-- reportgen:end b -->\n", "markers"),
        ("<!-- reportgen:begin a -->\n<!-- reportgen:end a -->\n" * 2, "markers"),
        ("---\nlicense: mit\n# Title\n", "no closing"),
        ("---\na: [1\n---\n", "front matter"),
        ("---\nmodel-index: text\n---\n", "must be a list"),
        ("---\na: &a [{name: m}]\nmodel-index: *a\n---\n", "aliases"),
    ],
)
def test_a_damaged_card_is_refused_untouched(card, message):
    path = write("README.md", card)
    refused(message, case("rare").card, path)
    assert (path.read_text(), list(Path().iterdir())) == (card, [path])


def test_check(cli):
    case("rare").save("r.json")
    assert cli("card", "r.json", "README.md", "--check").exit_code == 1
    assert not Path("README.md").exists()
    assert [cli("card", "r.json", "README.md", *more).exit_code for more in ([], ["--check"])] == [0, 0]
    next(Path().glob("*.png")).unlink()
    assert cli("card", "r.json", "README.md", "--check").exit_code == 1


def test_runs_at_once_keep_every_section():
    case("rare").save("r.json")
    command = [sys.executable, "-m", "reportgen", "card", "r.json", "README.md", "--split"]
    runs = [subprocess.Popen([*command, f"s{number}"], stdout=subprocess.DEVNULL) for number in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert Path("README.md").read_text(encoding="utf-8").count("reportgen:begin") == 4
    assert len(ModelCard.load("README.md").data.eval_results) == 4 * len(results_in())
    assert not list(Path().glob(".*"))


def metrics_in():
    return [(r.task_type, r.metric_name, r.metric_value) for r in ModelCard.load("README.md").data.eval_results]


@pytest.mark.parametrize(
    ("place", "as_first_release", "task", "later"),
    [
        (0, False, "classification", "rare"),
        (0, False, "classification", "label sets"),
        (99, False, "classification", "one label"),
        (99, False, "text-classification", "rare"),
        (0, True, "classification", "rare"),
        (0, True, "classification", "label sets"),
        (2, True, "classification", "label sets"),
        (99, True, "classification", "label sets"),
        (99, True, "text-classification", "rare"),
    ],
)
def test_after_the_hub_has_merged_results(place, as_first_release, task, later):
    case(later).card(dataset="d", task=task)
    ours = metrics_in()
    Path("README.md").unlink()
    from_matrix([[5, 5], [5, 5]], ["healthy", "disease"]).card(dataset="d")
    card, name = ModelCard.load("README.md"), "Mine" if place == 2 else "Accuracy"
    for result in card.data.eval_results if as_first_release else ():
        result.metric_args = None
    card.data.eval_results.insert(place, EvalResult("classification", "d", "Mine", "accuracy", 0.123, metric_name=name))
    card.save("README.md")
    case(later).card(dataset="d", task=task)
    assert sorted(metrics_in()) == sorted([*ours, ("classification", name, 0.123)])
    assert case(later).card(dataset="d", task=task) == []


def test_the_users_metric_in_our_result_keeps_its_bytes():
    case("rare").card()
    own = "    - {type: bleu, value: 1e-05}  # mine\n"
    write("README.md", Path("README.md").read_text(encoding="utf-8").replace("    metrics:\n", f"    metrics:\n{own}"))
    case("label sets").card(dataset="rare_disease.csv")
    assert own in Path("README.md").read_text(encoding="utf-8")
    assert len(metrics_in()) == len(results_in()) == 4


@pytest.mark.parametrize(
    ("name", "hub_id"),
    [
        ("test set", "test-set"),
        ("stanfordnlp/imdb", "stanfordnlp/imdb"),
        ("a/b/c (v2)", "a-b-c-v2"),
        ("Zoë's", "Zoe-s"),
        ("测试", None),
    ],
)
def test_the_data_sets_id_is_one_that_the_hub_takes(name, hub_id):
    case("rare").card(dataset=name)
    result = ModelCard.load("README.md").data.eval_results[0]
    assert re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", result.dataset_type, re.ASCII)
    assert (result.dataset_name, result.dataset_type) == (name, hub_id or result.dataset_type)


def test_a_config_and_a_revision_make_a_result_of_their_own(cli):
    case("rare").save("r.json")
    for config in ("de", "fr", "de"):
        cli("card", "r.json", "README.md", "--dataset-config", config, "--dataset-revision", "1e5")
    results = ModelCard.load("README.md").data.eval_results
    assert [(r.dataset_config, r.dataset_revision) for r in results if r.metric_type == "f1"][::2] == [("de", "1e5")]
    assert Path("README.md").read_text(encoding="utf-8").count("revision: '1e5'") == 2


def test_the_users_own_metrics_under_our_names_stay():
    own = [EvalResult("t", "d", "d", "f1", 0.1, metric_name=name) for name in ("Accuracy", "Macro F1", "ROC AUC")]
    ModelCard(f"---\n{ModelCardData(model_name='m', eval_results=own).to_yaml()}\n---\n").save("README.md")
    for name in ("rare", "label sets"):
        case(name).card(dataset="d")
    assert [value for *_, value in metrics_in()].count(0.1) == 3


def test_a_task_stays_unless_another_is_given():
    case("rare").card(dataset="d", task="text-classification")
    case("perfect").card(dataset="d")
    assert {task for task, *_ in metrics_in()} == {"text-classification"}


def test_two_cards_in_one_folder_keep_their_own_heatmaps():
    for card, name in (("A.md", "rare"), ("B.md", "perfect")):
        case(name).card(card, dataset="d")
    assert case("rare").card("A.md", dataset="d", check=True) == []
