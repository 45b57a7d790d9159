"""One data set gives one result, whatever its format and layout."""

import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from tests.helpers import audit_text, confusion, findings, model, noisy_labels, notes, refused, value, write

NAMES = np.array(["cat", "dog", "émeu"])


def saved(frame, name, method, **options):
    getattr(frame, method)(name, **options)
    return name


def in_lines(frame):
    write("truth.txt", "\n".join(frame.y_true) + "\n")
    return write("pred.txt", "\n".join(frame.y_pred)), {"truth_file": "truth.txt"}


def in_arrays(frame):
    for column in frame:
        np.save(f"{column}.npy", frame[column].to_numpy(str))
    return "y_pred.npy", {"truth_file": "y_true.npy"}


def in_shards(frame):
    Path("shards").mkdir(exist_ok=True)
    frame[:7].to_csv("shards/part-0.csv", index=False)
    frame[7:][["y_pred", "y_true"]].rename(columns=str.upper).to_parquet("shards/part-1.parquet")
    write("shards/_SUCCESS", "")
    return "shards", {}


def joined(frame):
    frame.rename_axis("id").y_true.rename("label").to_csv("gold.csv")
    frame.rename_axis("id").y_pred.rename("label").sample(frac=1, random_state=0).to_frame().to_parquet(
        "guesses.parquet"
    )
    return "guesses.parquet", {"truth_file": "gold.csv", "id": "id"}


def nested(frame):
    records = [{"gold": {"name": true}, "out": {"top": {"name": said}}} for true, said in frame.to_numpy()]
    return write("n.jsonl", "\n".join(map(json.dumps, records))), {
        "true": "gold.name",
        "pred": "out.top.name",
    }


SOURCES = {
    "csv": lambda f: (saved(f, "d.csv", "to_csv"), {}),
    "tsv": lambda f: (saved(f, "d.tsv", "to_csv", sep="\t", index=False), {}),
    "gzip": lambda f: (write("d.csv.gz", gzip.compress(f.to_csv(index=False).encode())), {}),
    "json records": lambda f: (saved(f, "d.json", "to_json", orient="records"), {}),
    "json columns": lambda f: (saved(f, "d.json", "to_json"), {}),
    "json lines": lambda f: (saved(f, "d.jsonl", "to_json", orient="records", lines=True), {}),
    "nested json": nested,
    "parquet": lambda f: (saved(f.astype("category"), "d [1].parquet", "to_parquet"), {}),
    "arrow": lambda f: (saved(f, "d.arrow", "to_feather"), {}),
    "excel": lambda f: (saved(f, "d.xlsx", "to_excel", startrow=2, startcol=1), {}),
    "lines": in_lines,
    "npy": in_arrays,
    "shards": in_shards,
    "joined": joined,
    "counts": lambda f: (saved(f.value_counts().rename("Freq"), "c.csv", "to_csv"), {}),
    "matrix": lambda f: (
        saved(pd.crosstab(f.y_true, f.y_pred, margins=True), "m.csv", "to_csv"),
        {"matrix": True},
    ),
    "matrix of predictions": lambda f: (
        saved(pd.crosstab(f.y_pred, f.y_true), "m.xlsx", "to_excel"),
        {"matrix": True},
    ),
    "matrix in pandas": lambda f: (pd.crosstab(f.y_pred, f.y_true), {"matrix": True}),
    "one-hot": lambda f: (
        saved(pd.get_dummies(f.astype(pd.CategoricalDtype(NAMES)), dtype=int), "h.csv", "to_csv", index=False),
        {},
    ),
    "pandas": lambda f: (f, {}),
    "pandas categories": lambda f: (f.astype("category"), {}),
    "polars": lambda f: (pl.from_pandas(f), {}),
    "lazy polars": lambda f: (pl.from_pandas(f).cast(pl.Categorical).lazy(), {}),
    "arrow table": lambda f: (pa.Table.from_pandas(f), {}),
    "dictionary": lambda f: (f.to_dict("list"), {}),
    "records": lambda f: (f.to_dict("records"), {}),
}


@pytest.mark.parametrize("source", SOURCES)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_every_source_gives_the_same_result(source, seed):
    truth, predicted = (NAMES[np.append(codes, [0, 1, 2])] for codes in noisy_labels(seed, 40))
    data, options = SOURCES[source](pd.DataFrame({"y_true": truth, "y_pred": predicted}))
    report = reportgen.audit(data, **options)
    assert confusion(report) == Counter(zip(truth, predicted, strict=True))
    assert model(report) == model(reportgen.audit(truth, predicted))


class Tensor:
    """What a CPU tensor offers to NumPy."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        iter,
        Tensor,
        pl.Series,
        pa.array,
        pd.Categorical,
        lambda v: pa.chunked_array([v]),
        lambda v: np.array(v, ">f4"),
        lambda v: np.array(v)[:, None],
        lambda v: pd.Series(v, dtype="Int64"),
        lambda v: pd.Series(v, dtype="boolean"),
        lambda v: pd.Series(v, dtype="int8[pyarrow]"),
        lambda v: [np.int64(x) for x in v],
        lambda v: np.eye(2)[v],
        lambda v: [str(v[0]), *v[1:]],
    ],
)
def test_every_kind_of_sequence(convert):
    assert confusion(reportgen.audit([1, 0, 1, 1], convert([1, 0, 0, 1]))) == {
        ("0", "0"): 1,
        ("1", "0"): 1,
        ("1", "1"): 2,
    }


@pytest.mark.parametrize(
    "missing",
    [
        pd.Series([1, None, 0], dtype="Int64"),
        [1, None, 0],
        [1, pd.NA, 0],
        np.array([1, np.nan, 0]),
        np.ma.array([1, 1, 0], mask=[0, 1, 0]),
    ],
)
def test_missing_values_in_memory(missing):
    assert confusion(reportgen.audit([1, 1, 0], missing))["1", None] == 1
    assert reportgen.audit(missing, [1, 1, 0]).results.source.left_out == {"it has no true label": 1}


@pytest.mark.parametrize(
    "content",
    [
        b"y_true,y_pred\na,a\nb,a\n",
        gzip.compress(b"y_true;y_pred\na;a\nb;a\n", mtime=0),
        b'{"label":"a","pred":"a"}\n{"label":"b","pred":"a"}\n',
    ],
)
def test_standard_input(cli, content):
    assert json.loads(cli("audit", "-", "-o", "-", stdin=content).stdout)["models"][0]["confusion"] == [
        ["a", "a", 1],
        ["b", "a", 1],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "5,1\n2,7\n",
        "5 1\n2 7\n",
        "[[5 1]\n [2 7]]\n",
        "[[5, 1],\n [2, 7]]\n",
        "5,1,6\n2,7,9\n7,8,15\n",
        "0,1\n5,1\n2,7\n",
        ",0,1\n0,5,1\n1,2,7\n",
        ",1,0\n0,1,5\n1,7,2\n",
        "My model\n\n;0;1;Total\n0;5;1;6\n1;2;7;9\nTotal;7;8;15\n",
        "true\\pred,0,1\n0,5,1\n1,2,7\n",
        "pred\\true,0,1\n0,5,2\n1,1,7\n",
        "          Reference\nPrediction 0 1\n         0 5 2\n         1 1 7\n",
        ",Truth,\n,0,1\n0,5,2\n1,1,7\n",
        ",,Actual,\n,,0,1\nPredicted,0,5,2\n,1,1,7\n",
        ",Actual 0,Actual 1\nPredicted 0,5,2\nPredicted 1,1,7\n",
        '"0","1"\n"0",5,1\n"1",2,7\n',
    ],
)
def test_matrices_as_people_print_them(text):
    report = audit_text(text, matrix=True)
    assert confusion(report) == {("0", "0"): 5, ("0", "1"): 1, ("1", "0"): 2, ("1", "1"): 7}
    assert " in rows" in notes(report)


@pytest.mark.parametrize(
    "text",
    ["a,b\n5,1\n2,7\n", "a,5,1\nb,2,7\n", "class,a,b\na,5,1\nb,2,7\n", "a,b,Total\n5,1,6\n2,7,9\n7,8,15\n"],
)
def test_named_matrices_and_their_direction(text):
    assert (
        confusion(audit_text(text, matrix=True))["a", "b"]
        == confusion(audit_text(text, matrix=True, rows="pred"))["b", "a"]
        == 1
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.9,0.1\n0.2,0.8\n", "whole numbers"),
        ("5,-1\n2,7\n", "whole numbers"),
        ("5,1,3\n2,7,4\n", "both axes"),
        (",a,b,Total\na,5,1,6\nb,2,7,10\n", "do not add up"),
        (",a,b,c\na,5,1,0\nb,2,7\nc,1,1,4\n", "differ in length"),
        ("5,1,0\n2,x,1\n1,1,4\n", "'x'"),
        ("t\\p,a,b,c\na,NaN,13,5\nb,0,52,0\nc,13,0,33\n", "'NaN'"),
        ("y_true,y_pred\na,b\n", "no counts"),
    ],
)
def test_faulty_matrices(text, message):
    refused(message, audit_text, text, matrix=True)


SETS = [
    ({"a", "b"}, {"a"}),
    (set(), {"c"}),
    ({"b"}, {"b"}),
    ({"c"}, set()),
    (set(), set()),
    ({"a"}, {"a", "b"}),
]


def set_frame(form):
    return pd.DataFrame([[form(sorted(side)) for side in pair] for pair in SETS], columns=["labels", "predictions"])


def flags(side):
    return pd.DataFrame([[int(label in pair[side]) for label in "abc"] for pair in SETS], columns=list("abc"))


@pytest.mark.parametrize(
    "source",
    [
        lambda: (saved(set_frame("|".join), "s.csv", "to_csv", index=False), {"multilabel": True}),
        lambda: (saved(set_frame(", ".join), "s.csv", "to_csv"), {"multilabel": True}),
        lambda: (saved(set_frame(" ".join), "s.csv", "to_csv"), {"multilabel": True}),
        lambda: (saved(set_frame(list), "s.csv", "to_csv"), {}),
        lambda: (saved(set_frame(json.dumps), "s.csv", "to_csv"), {}),
        lambda: (saved(set_frame(set), "s.csv", "to_csv"), {}),
        lambda: (saved(set_frame(list), "s.parquet", "to_parquet"), {}),
        lambda: (saved(set_frame(list), "s.jsonl", "to_json", orient="records", lines=True), {}),
        lambda: (set_frame(lambda labels: labels[::-1] * 2), {"multilabel": True}),
        lambda: (flags(0).add_prefix("true_").join(flags(1).add_prefix("pred_")), {}),
        lambda: (flags(0).join(flags(1).add_prefix("m_")), {"true": "a,b,c", "pred": "m_*"}),
        lambda: (
            saved(flags(1)[["c", "a", "b"]], "p.csv", "to_csv"),
            {"truth_file": saved(flags(0), "t.csv", "to_csv", index=False)},
        ),
    ],
)
def test_label_sets_in_every_form(source):
    data, options = source()
    report = reportgen.audit(data, **options)
    assert report.results.task == "multilabel"
    assert model(report) == model(reportgen.audit(*zip(*SETS, strict=True)))
    assert value(report, "accuracy") == pytest.approx(2 / 6)


@pytest.mark.parametrize("delimiter", ["|", ";", ", ", " "])
def test_delimited_sets_are_never_scored_as_classes(delimiter):
    refused("--multilabel", reportgen.audit, set_frame(delimiter.join))


def test_classes_that_merely_hold_a_delimiter_are_classes():
    names = ["Paris, France", "Lyon, France", "very good", "good", "[UNK]", "(0, 10]"]
    assert reportgen.audit(names, names).results.task == "multiclass"


def test_a_join_accounts_for_every_id():
    write("gold.csv", "id,label\n1,a\n2,b\n3,b\n007,a\n")
    report = audit_text("id,pred\n2.0,b\n1,a\n7,a\n", truth_file="gold.csv", id="id")
    assert confusion(report) == {("a", "a"): 1, ("b", "b"): 1, ("b", None): 1, ("a", None): 1}
    assert sum(report.results.source.left_out.values()) == 1
    refused("duplicate id.*'1'", audit_text, "id,pred\n1,a\n1,b\n", truth_file="gold.csv", id="id")
    refused("No id", audit_text, "id,pred\nx,a\n", truth_file="gold.csv", id="id")
    refused("4 rows.*has 1", audit_text, "pred\na\n", truth_file="gold.csv")
    refused("--id id", audit_text, "id,pred\n2,b\n1,a\n3,b\n007,a\n", truth_file="gold.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.json", '{"0": "cat", "1": "dog"}'),
        ("n.json", '["cat", "dog"]'),
        ("n.txt", "cat\ndog\n"),
        ("n.csv", "id;name\n1;dog\n0;cat\n"),
    ],
)
def test_display_names(name, content):
    report = reportgen.audit([0, 1, 1], [0, 1, 0], names=write(name, content), positive="cat", require="recall[1]>=0.5")
    assert (report.results.labels, report.results.positive, report.passed) == (["cat", "dog"], "cat", True)


def test_classes_with_one_display_name_stay_apart():
    assert reportgen.audit([0, 1], [0, 1], names=["crane", "crane"]).results.labels == [
        "crane (0)",
        "crane (1)",
    ]


def test_sheets():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"note": ["hello"]}).to_excel(book, sheet_name="About")
        for name, said in (("Old", "a"), ("New", "b")):
            pd.DataFrame({"y_true": ["a", "b"], "y_pred": ["a", said]}).to_excel(book, sheet_name=name)
    refused("'Old', 'New'.*--sheet", reportgen.audit, "book.xlsx")
    assert [value(reportgen.audit("book.xlsx", sheet=sheet), "accuracy") for sheet in ("old", 3)] == [0.5, 1]


def test_pickles_are_never_loaded():
    np.save("objects.npy", np.array([{"a": 1}], object))
    refused("pickled", reportgen.audit, "objects.npy")


def test_options_in_a_toml_file(cli):
    write("project/gold.csv", "label\ncat\ndog\n")
    write(
        "project/audit.toml",
        'truth-file = "gold.csv"\ntitle = "From the file"\nlevel = 0.9\nmap = { 0 = "cat", 1 = "dog" }\n',
    )
    results = json.loads(
        cli(
            "audit",
            write("p.csv", "pred\n0\n0\n"),
            "--config",
            "project/audit.toml",
            "--title",
            "Typed",
            "-o",
            "-",
        ).stdout
    )
    assert (results["heading"]["title"], results["sampling"]["level"], results["labels"]) == (
        "Typed",
        0.9,
        ["cat", "dog"],
    )
    refused("Did you mean 'positive'", reportgen.audit, "p.csv", config=write("bad.toml", 'postive = "a"'))


def test_an_index_column_does_not_hide_ids_that_disagree():
    write("gold.csv", ",id,label\n0,1,a\n1,2,b\n")
    refused("--id id", audit_text, ",id,pred\n0,2,b\n1,1,a\n", truth_file="gold.csv")


def test_a_label_set_without_a_prediction_is_wrong_even_if_it_is_empty():
    write("gold.csv", "id,labels\n1,a|b\n2,\n3,\n")
    report = audit_text("id,pred\n1,a|b\n2,\n", truth_file="gold.csv", id="id", multilabel=True)
    assert value(report, "accuracy") == pytest.approx(2 / 3)
    assert "missing-predictions" in findings(report)


@pytest.mark.parametrize("pairing", [{}, {"id": "id"}])
def test_a_blank_row_of_flags_is_no_prediction_however_rows_are_paired(pairing):
    write("gold.csv", "id,a,b\n1,1,0\n2,0,0\n3,1,1\n4,0,0\n")
    text = "id,a,b\n1,1,0\n2,,\n3,1,1\n4,0,0\n"
    report = audit_text(text, truth_file="gold.csv", true="a,b", pred="a,b", **pairing)
    assert value(report, "accuracy") == 3 / 4
    assert "missing-predictions" in findings(report)


def test_counts_are_never_passed_over_or_borrowed_across_files():
    files = [write("a.csv", "y_true,y_pred\na,a\n"), write("b.csv", "y_true,y_pred,count\na,a,9\n")]
    for function in (reportgen.audit, reportgen.compare):
        refused("--count count", function, files)
    refused("cannot be compared", reportgen.compare, files, count="count")


def test_compared_files_must_agree_on_the_truth_under_any_name():
    files = [write("a.csv", "y_true,y_pred\na,a\nb,b\n"), write("b.csv", "label,pred\nb,b\na,a\n")]
    refused("disagree on the truth", reportgen.compare, files)


def test_a_folder_with_one_table_in_two_formats_is_refused():
    write("d/a.csv", "y_true,y_pred\na,a\n")
    write("d/a.tsv", "y_true\ty_pred\na\ta\n")
    refused("two formats", reportgen.audit, "d")


def test_half_an_emoji_in_unused_text():
    assert audit_text('{"text": "hi \\ud83d", "label": 1, "pred": 1}', "d.jsonl").results.n == 1


@pytest.mark.parametrize("form", [list, np.array])
def test_printed_rows_of_a_matrix_are_not_sets_of_0_and_1(form):
    frame = pd.DataFrame(
        {"labels": map(form, flags(0).to_numpy().tolist()), "preds": map(form, flags(1).to_numpy().tolist())}
    )
    report = reportgen.audit(saved(frame, "hot.csv", "to_csv"), labels="a,b,c")
    assert model(report) == model(reportgen.audit(*zip(*SETS, strict=True)))


def test_sequences_and_ranked_guesses_are_not_taken_for_sets():
    refused("Flatten", reportgen.audit, [["O", "PER", "O"], ["O"]], [["PER", "O", "O"], ["O"]])
    refused("one predicted label a row", reportgen.audit, ["cat", "dog"], [["cat", "dog"], ["dog", "cat"]])


@pytest.mark.parametrize(("own", "other"), [("fname", "fname"), ("ImageId", "id")])
def test_any_key_in_another_order_stops_pairing_by_position(own, other):
    write("gold.csv", f"{own},label\na.jpg,cat\nb.jpg,dog\n")
    text = f"{other},label\nb.jpg,dog\na.jpg,cat\n"
    refused(f"--id {own}", audit_text, text, truth_file="gold.csv")
    assert value(audit_text(text, truth_file="gold.csv", id=own), "accuracy") == 1


def test_two_models_files_are_not_pooled_as_shards():
    files = [write(f"{said}.csv", f"id,label,pred\n1,a,a\n2,b,{said}\n3,b,b\n") for said in "ab"]
    refused("reportgen compare", reportgen.audit, files)


def test_records_from_a_pipeline_and_series_without_a_name():
    assert (
        value(reportgen.audit(["a", "b"], [{"label": "a", "score": 0.9}, {"label": "a", "score": 0.8}]), "accuracy")
        == 0.5
    )
    files = [saved(pd.Series(["cat", "dog"]), name, "to_csv", index=False) for name in ("p.csv", "t.csv")]
    assert reportgen.audit(files[0], truth_file=files[1]).results.labels == ["cat", "dog"]


@pytest.mark.parametrize("name", ["COUNT(1)", "Count of id", "total", "0", "f0_"])
def test_counts_under_the_names_that_tools_give_them(name):
    assert audit_text(f"label,prediction,{name}\na,a,50\nb,a,7\n").results.n == 57


@pytest.mark.parametrize("options", [{"delimiter": "|"}, {"multilabel": True}])
def test_a_row_of_two_empty_sets_is_a_row(options):
    report = audit_text("label,prediction\na|b,a\n,\nb,b\na,a|b\n", **options)
    assert (report.results.n, value(report, "accuracy")) == (4, 0.5)


@pytest.mark.parametrize(("name", "other", "rows"), [("old", "a|b b a", 5), ("site", "x y x", 3), ("id", "1 2 3", 3)])
def test_an_empty_row_counts_only_where_every_column_holds_sets(name, other, rows):
    lines = [f"{pair},{cell}" for pair, cell in zip(("a|b,a|b", "a,b", "b,b"), other.split(), strict=True)]
    text = "\n".join([f"y,new,{name}", *lines[:2], ",,", ",,", lines[2], ""])
    assert audit_text(text, true="y", pred="new", delimiter="|").results.n == rows
