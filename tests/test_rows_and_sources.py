"""No row is lost, doubled or paired wrongly, the right source is read, and a file's size changes nothing."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reportgen
from reportgen.read import text_blocks
from tests.helpers import audit_text, confusion, notes, refused, value, write
from tests.tables import Model, after_advice, save

MODEL = Model.random(3, ["ash", "birch", "cedar"])
FRAME = pd.DataFrame({"id": np.arange(120) + 1, "label": MODEL.truth, "pred": MODEL.predictions})
PAIRS = [("a", "a"), ("a", "b"), ("b", "b"), ("b", "b")]


@pytest.fixture(params=[False, True], ids=["whole", "in chunks"])
def chunking(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text_blocks, "FIRST_BLOCK", 200)
        monkeypatch.setattr(text_blocks, "BLOCK", 211)


TEXTS = st.lists(st.sampled_from(['"', "so", " ", ",", '""', "é"]), max_size=4).map("".join)


@given(st.lists(TEXTS, min_size=40, max_size=40), st.integers(0, 2))
def test_quotation_marks_in_a_tab_separated_file_are_text(chunking, texts, place):
    rows = [["label", "pred"], *map(list, PAIRS * 10)]
    for row, text in zip(rows, ["text", *texts], strict=True):
        row.insert(place, text)
    assert confusion(audit_text("".join("\t".join(row) + "\n" for row in rows), "d.tsv")) == Counter(PAIRS * 10)


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("text", ['He said "no",\nand left', "def f():\n\t\treturn 1\n\t\tpass", "a, b, c\nd"])
def test_properly_quoted_cells_still_span_lines(chunking, separator, text):
    MODEL.check(reportgen.audit(save(FRAME[["label", "pred"]].assign(text=text), sep=separator)))


def test_stray_quotes_that_swallow_rows_of_a_csv_file_stop():
    refused("line 2: a quoted cell runs over", audit_text, 'text,label,pred\n"Great,a,b\nmeh,b,a\nleft.",a,b\nok,b,b\n')


@pytest.mark.parametrize(
    "text",
    [
        "| label | pred |\n|:---|---:|\n{}",
        "Results\n\n|label|pred|\n|-|-|\n{}",
        "+-----+----+\n|label|pred|\n+-----+----+\n{}+-----+----+\n",
    ],
)
def test_drawn_tables(text):
    rows = "".join(f"| {true} | {said} |\n" for true, said in PAIRS)
    assert confusion(audit_text(text.format(rows), "t.md")) == Counter(PAIRS)


def test_a_table_from_psql_and_a_matrix_in_markdown():
    rows = "".join(f" {true}     | {said}\n" for true, said in PAIRS)
    assert confusion(audit_text(f" label | pred\n-------+------\n{rows}(4 rows)\n", "t.txt")) == Counter(PAIRS)
    matrix = "| | a | b |\n|---|--:|--:|\n| a | 1 | 1 |\n| b | 0 | 2 |\n"
    assert confusion(audit_text(matrix, "m.md", matrix=True)) == Counter(PAIRS)


@pytest.mark.parametrize(
    "units", ["-,-,-", "---,---,---", "Klasse,Klasse,Jahre", "text,text,", "discrete,discrete,continuous\nclass,meta,"]
)
def test_a_line_of_units_is_no_class(units):
    rows = "".join(f"{true},{said},{age}.5\n" for age, (true, said) in enumerate(PAIRS))
    assert confusion(audit_text(f"label,pred,age\n{units}\n{rows}")) == Counter(PAIRS)


def test_a_first_row_of_a_rare_class_is_a_case():
    assert audit_text("label,pred,age\nfox,fox,NA\na,a,3\na,a,3\nb,a,5\n").results.n == 4
    assert audit_text("label,pred\n-,-\n+,+\n-,+\n").results.n == 3


@pytest.mark.parametrize(("own", "other"), [("id", "qid"), ("sentence", "text"), ("id", "")])
def test_keys_under_two_names(own, other):
    keys = FRAME.id if own == "id" else FRAME.id.map("sentence {}".format)
    save({own: keys, "label": FRAME.label}, "gold.csv")
    guesses = pd.DataFrame({other: keys, "pred": FRAME.pred})
    MODEL.check(reportgen.audit(save(guesses), truth_file="gold.csv"))
    MODEL.check(after_advice(save(guesses.sample(frac=1, random_state=0)), truth_file="gold.csv"))


def test_rows_can_be_paired_by_position_whatever_their_numbers():
    save({"id": FRAME.id, "label": FRAME.label}, "gold.csv")
    MODEL.check(reportgen.audit(save({"row": FRAME.id - 1, "pred": FRAME.pred}), truth_file="gold.csv"))
    MODEL.check(
        reportgen.audit(save({"id": FRAME.id[::-1].to_numpy(), "pred": FRAME.pred}), truth_file="gold.csv", id="none")
    )


@pytest.mark.parametrize(
    "parts",
    [
        [FRAME[:50], FRAME[50:], FRAME],
        [FRAME[50:], FRAME],
        [FRAME[:50], FRAME[50:], FRAME.sample(frac=1, random_state=0)],
        [FRAME, FRAME],
    ],
)
@pytest.mark.parametrize("columns", [["id", "label", "pred"], ["label", "pred"]])
def test_rows_never_count_twice(parts, columns):
    Path("d").mkdir()
    for number, part in enumerate(parts):
        save(part[columns], f"d/{number}.csv")
    refused("twice", reportgen.audit, "d")


def test_shards_that_begin_alike_are_shards():
    sorted_rows = pd.DataFrame({"label": [0] * 1500 + [1] * 9, "pred": [0] * 1504 + [1] * 5})
    assert reportgen.audit([save(sorted_rows, "a.csv"), save(sorted_rows[:-2], "b.csv")]).results.n == 3016


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        ([[0, 1, 2], [1, 2, 0]], [[0, 1, 2], [2, 1, 0]]),
        ([["b", "a"], ["c", "d"], ["a"]], [["a", "b"], ["c", "d"], ["a"]]),
    ],
)
def test_batches_are_not_label_sets(truth, said):
    refused("Flatten", reportgen.audit, truth, said)
    assert value(reportgen.audit(truth, said, multilabel=True), "accuracy") == 1
    assert value(reportgen.audit(list(map(set, truth)), list(map(set, said))), "accuracy") == 1


@pytest.mark.parametrize(("last", "first"), [("0,5", 1.25), ("0.5", 1250)])
def test_one_late_cell_settles_the_commas_of_all(chunking, last, first):
    report = audit_text("label;pred;w\n" + "a;a;1,250\n" * 200 + f"b;a;{last}\n", weight="w")
    assert confusion(report) == {("a", "a"): 200 * first, ("b", "a"): 0.5}


def test_a_point_before_three_digits_among_decimal_commas_stops(chunking):
    refused("'1.500'", audit_text, "label;pred;w\n" + "a;a;1.500\n" * 200 + "b;a;0,5\n", weight="w")


def test_json_lines_read_alike_at_any_size():
    odd = [{"label": 1, "pred": True}, {"label": 1.0, "pred": "1", "x": float("nan")}, {"label": 0, "pred": {"e": 1}}]
    for padding in (0, 60_000):
        records = [{"label": 0, "text": "words"}] * padding + odd
        report = reportgen.audit(write("d.jsonl", "\n".join(map(json.dumps, records))))
        assert confusion(report) == {("1", "1"): 2, ("0", None): 1 + padding}


def test_the_columns_of_a_json_object_beat_a_list_beside_them():
    rows = [{"label": true, "pred": said} for true, said in PAIRS]
    content = {"y_true": list("aabb"), "y_pred": list("abbb"), "classes": ["a", "b"], "errors": rows[1:2]}
    assert confusion(audit_text(json.dumps(content), "d.json")) == Counter(PAIRS)
    both = json.dumps({"train": rows[:1], "test": rows})
    refused("'train', 'test'.*--sheet", audit_text, both, "d.json")
    assert confusion(audit_text(both, "d.json", sheet="test")) == Counter(PAIRS)


def test_a_hidden_sheet_is_read_only_when_named():
    with pd.ExcelWriter("d.xlsx") as book:
        FRAME[:9].to_excel(book, sheet_name="old", index=False)
        FRAME.rename(columns={"pred": "output"}).to_excel(book, sheet_name="new", index=False)
        book.book.active, book.sheets["old"].sheet_state = 1, "hidden"
    MODEL.check(reportgen.audit("d.xlsx"))
    assert reportgen.audit("d.xlsx", sheet="old").results.n == 9


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
def test_tables_that_keep_removed_files_are_refused(log):
    write(f"t/{log}", "{}")
    Path("t/data").mkdir()
    files = [save(FRAME[:60], "t/data/0.parquet"), save(FRAME[60:], "t/data/1.parquet")]
    for source in ("t", "t/data", files):
        refused("Spark.*export", reportgen.audit, source)


def test_hive_folders_give_their_columns():
    frame = FRAME.assign(site=np.where(FRAME.id % 2, "a/b", None))
    frame.to_parquet("t", partition_cols=["site", "label"])
    report = reportgen.audit("t", by="site")
    MODEL.check(report)
    assert {group.by["site"]: group.n for group in report.results.audited.groups} == {"a/b": 60, "(missing)": 60}
    assert report.verify("t") == []


def test_arff_is_named():
    refused("ARFF", audit_text, "% run\n@relation r\n@attribute label {a, b}\n@data\na\n", "d.arff")


def run_capped(path):
    """With a cap on memory, so that a fault fails the test and spares the machine."""
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))\n"
        "from reportgen.cli.process import start; start()"
    )
    pytest.importorskip("resource")
    return subprocess.run(
        [sys.executable, "-c", script, "audit", path, "-o", "-"], capture_output=True, text=True, timeout=120
    )


def test_a_key_of_its_own_in_every_row_is_not_read():
    lines = (json.dumps({"label": row % 2, "pred": 1, "meta": {f"k{row}": 1}}) for row in range(30_000))
    results = json.loads(run_capped(write("d.jsonl", "\n".join(lines))).stdout)
    assert results["n"] == 30_000
    assert "did not read 30,000 fields" in " ".join(results["source"]["interpretations"])


@pytest.mark.parametrize("cell", ["XFD1048576", "Z1000000"])
def test_a_far_off_cell_is_refused(cell):
    book = openpyxl.Workbook()
    for row in (["label", "pred"], *PAIRS):
        book.active.append(row)
    book.active[cell].number_format = "0"
    book.save("styled.xlsx")
    book.active[cell] = "x"
    book.save("d.xlsx")
    assert json.loads(run_capped("styled.xlsx").stdout)["n"] == 4
    done = run_capped("d.xlsx")
    assert (done.returncode, "the limit is 5,000,000 empty cells" in done.stderr) == (2, True)


@pytest.mark.parametrize(("opening", "closing"), [('{"a":', "}"), ("[", "]")])
@pytest.mark.parametrize("depth", [600, 100_000])
def test_deep_nesting_is_refused(opening, closing, depth):
    line = f'{{"label": 1, "pred": 1, "x": {opening * depth}1{closing * depth}}}\n'
    refused("100 levels", audit_text, line * 2, "d.jsonl")


LABELS, SCORED = "label,pred,g\na,a,x\nb,a,x\n", "label,pred,score\n1,1,0.9\n0,0,0.2\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LABELS, {"sheet": "a"}),
        (LABELS, {"id": "g"}),
        (LABELS, {"strict": True}),
        (LABELS, {"min_group": 5}),
        (LABELS, {"rows": "pred"}),
        (LABELS, {"miss_cost": 3}),
        (LABELS, {"bins": 5}),
        (LABELS, {"score_for": "a"}),
        (LABELS, {"map": ["a=b", "a=c"]}),
        (SCORED, {"top_k": 2}),
        (SCORED, {"threshold": 0.3, "pred": "pred"}),
        ("5,1\n2,7\n", {"weight": "w", "matrix": True}),
        ("5,1\n2,7\n", {"true": "0", "matrix": True}),
    ],
)
def test_an_option_that_does_not_apply_stops(text, options):
    refused("--" + next(iter(options)).replace("_", "-"), audit_text, text, **options)


@pytest.mark.parametrize("option", ["separator", "encoding"])
def test_an_option_for_text_stops_on_parquet(option):
    refused(
        f"--{option}", reportgen.audit, save(FRAME, "d.parquet"), **{option: {"separator": ";"}.get(option, "ascii")}
    )


@pytest.mark.parametrize(
    "command", [["audit", "d.csv", "--true"], ["audit", "d.csv", "--config"], ["card", "r", "c", "--split"]]
)
def test_an_option_given_twice_stops(cli, command):
    result = cli(*command, "a", f"{command[-1]}=b")
    assert (result.exit_code, f"{command[-1]} is given twice" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "options",
    [{"weight": "tags"}, {"score": "tags"}, {"by": "tags", "min_group": 1}, {"id": "tags", "truth_file": "d.jsonl"}],
)
def test_lists_are_shown_as_lists(options):
    path = save({"label": ["a", "b"], "pred": ["a", "b"], "tags": [["x", "y"], ["x", "y"]]}, "d.jsonl")
    try:
        report = reportgen.audit(path, **options)
        shown = repr(report.results.audited.groups) + notes(report)
    except reportgen.InputError as error:
        shown = str(error)
    assert "[x, y]" in shown
    assert "fdd2" not in ascii(shown)


@pytest.mark.parametrize("line", ["Source: field survey,", "(see above),(model B)", "Mean accuracy,high"])
@pytest.mark.parametrize("place", [60, 121])
def test_a_remark_among_the_rows_is_no_class(line, place):
    lines = FRAME[["label", "pred"]].to_csv(index=False).splitlines()
    MODEL.check(after_advice(write("d.csv", "\n".join([*lines[:place], line, *lines[place:], ""]))))


@pytest.mark.parametrize("line", ["fir,fir,pending", "fir,ash,pending", "Scots pine,ash,3"])
def test_a_rare_class_in_the_first_row_is_a_case(line):
    rows = FRAME[["label", "pred", "id"]].to_csv(index=False, header=False)
    assert audit_text(f"label,pred,age\n{line}\n{rows}").results.n == 121


def test_a_header_that_is_repeated_in_another_order_stops():
    refused("another order", audit_text, "label,pred\na,a\na,b\npred,label\nb,a\nb,b\n")


def test_markdown_escapes_emphasis_and_text_below():
    text = "| label | pred | note |\n|-|-|-|\n| + | **+** | a \\| b |\n| - | - | - |\n| - | `+` | c:\\d |\n\nDone.\n"
    assert confusion(audit_text(text, "d.md")) == {("+", "+"): 1, ("-", "-"): 1, ("-", "+"): 1}


@pytest.mark.parametrize(
    ("own", "other"),
    [("img{}.jpg", "img{}"), ("val/Img{}.png", "img{}.png"), ("{:05}", "{}")],
)
def test_ids_in_two_forms_and_two_orders_do_not_pair_by_position(own, other):
    truth = save({"name": FRAME["id"].map(own.format), "label": MODEL.truth}, "gold.csv")
    said = pd.DataFrame({"sample": FRAME["id"].map(other.format), "pred": MODEL.predictions})
    MODEL.check(reportgen.audit(save(said), truth_file=truth))
    refused("Write the ids alike", reportgen.audit, save(said[::-1]), truth_file=truth)


def test_a_key_of_two_columns_shows_that_the_order_differs():
    keys = {"doc": np.arange(120) // 10, "line": np.arange(120) % 10}
    truth, said = save({**keys, "label": MODEL.truth}, "gold.csv"), pd.DataFrame({**keys, "pred": MODEL.predictions})
    MODEL.check(reportgen.audit(save(said), truth_file=truth))
    refused("Sort both alike", reportgen.audit, save(said.sort_values("line")), truth_file=truth)


def test_a_rank_is_no_key_beside_ids_that_agree():
    said = FRAME[["id", "pred"]].assign(rank=FRAME["id"][::-1].to_numpy())
    MODEL.check(reportgen.audit(save(said), truth_file=save(FRAME[["id", "label"]], "gold.csv")))


@pytest.mark.parametrize("name", ["d.npz", "d.json"])
def test_a_list_of_classes_gives_the_order_of_a_matrix(name):
    model = Model.random(4, [2, 0, 1])
    arrays = {"y_true": model.truth, "proba": model.chances, "classes": model.classes}
    np.savez("d.npz", **arrays)
    write("d.json", json.dumps({key: array.tolist() for key, array in arrays.items()}))
    assert value(reportgen.audit(name), "accuracy") == pytest.approx(np.mean(model.true == model.said))


def test_json_by_row_by_id_or_deep_inside():
    MODEL.check(audit_text(FRAME.to_json(orient="index"), "d.json"))
    MODEL.check(audit_text(json.dumps({"data": {"results": FRAME.to_dict("records")}, "ok": True}), "d.json"))
    by_id = FRAME.set_index("id")
    truth = write("gold.json", by_id["label"].to_json())
    MODEL.check(audit_text(by_id["pred"][::-1].to_json(), "d.json", truth_file=truth, id="id"))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("label,score\n1,0.9\n0,0.2\n", {}),
        ("label,pred\na|b,a\nb,b\n", {"multilabel": True}),
        ("label,pred,w\na,a,2\nb,a,1\n", {"weight": "w", "labels": "a,b"}),
    ],
)
def test_a_repeated_header_is_no_row_of_any_table(text, options):
    report = audit_text(text * 3, **options)
    assert (report.results.n, len(report.results.labels)) == (6, 2)


def test_a_column_that_is_empty_at_first_may_hold_the_predictions():
    model = Model.random(1, rows=3000, cut=0.3)
    late = pd.array(model.predictions, "Int64")
    late[:1100] = None
    refused("'svm' could be", reportgen.audit, save({"label": model.truth, "score": model.score, "svm": late}))


def test_batches_of_several_lengths():
    refused("batches", reportgen.audit, [[0, 1, 2, 3], [1, 2, 0], [1, 0]], [[3, 2, 1, 0], [2, 1, 0], [0, 1]])


def test_a_json_row_of_the_wrong_width_stops():
    refused("row 2", audit_text, json.dumps({"columns": ["label", "pred"], "data": [["a", "a"], ["b"]]}), "d.json")


def test_folds_that_number_their_own_rows():
    folds = [save(FRAME.assign(pred=np.roll(MODEL.predictions, at)), f"fold{at}.csv") for at in range(2)]
    assert after_advice(folds).results.n == 240


@pytest.mark.parametrize("below", ["Mean,0.5,0.475", "B Total,26,24", "TP,48,"])
def test_figures_below_0s_and_1s_are_no_class(below):
    model = Model.random(0)
    rows = pd.DataFrame({"site": "A", "actual": model.truth, "predicted": model.predictions}).to_csv(index=False)
    model.check(after_advice(write("d.csv", f"{rows}{below}\n")))
    model.check(audit_text(re.sub(r"(?m)^\w+,", "", rows) + f"{model.truth.sum()},{model.predictions.sum()}\n"))


def test_labels_that_are_written_once_above_blanks():
    refused("Repeat the label", audit_text, "actual,predicted\n" + "".join(f"{c},{c}\n" + ",a\n" * 5 for c in "ab"))


def test_a_fresh_index_beside_that_of_a_split():
    truth = save(pd.DataFrame({"target": MODEL.truth}, np.arange(120)[::-1] * 3), "gold.csv", index=True)
    MODEL.check(after_advice(save({"prediction": MODEL.predictions}, index=True), truth_file=truth))


def test_an_empty_shard_is_skipped():
    write("out/part-0.csv", "")
    save(FRAME, "out/part-1.csv")
    MODEL.check(reportgen.audit("out"))


def test_a_closing_full_stop_is_spelling():
    assert confusion(reportgen.audit(["yes", "no"], ["Yes.", "no"])) == {("yes", "yes"): 1, ("no", "no"): 1}
    refused("--spelling", reportgen.audit, ["yes", "yes.", "no"], ["yes", "yes", "no"])


def test_a_field_that_only_late_lines_have(chunking):
    lines = [{"label": "a", "pred": "a"}] * 60 + [{"label": "b", "pred": "a", "site": "north"}] * 6
    report = audit_text("\n".join(map(json.dumps, lines)), "d.jsonl", by="site")
    assert {group.by["site"]: group.n for group in report.results.audited.groups} == {"north": 6, "(missing)": 60}
