"""Files as people really save them give the clean file's result, or a message that names the cause."""

import gzip
import random
import re
from collections import Counter

import pandas as pd
import pytest

import reportgen
from reportgen.read import text_blocks
from tests.helpers import audit_text, confusion, notes, refused, value, write

ROWS = [("niño", "niño"), ("niño", "thé"), ("thé", "thé"), ("thé", "thé"), ("€", "niño"), ("€", "€")] * 3
CLEAN = "y_true,y_pred\n" + "".join(f"{true},{said}\n" for true, said in ROWS)


def with_column(header, cell):
    return f"{header},y_true,y_pred\n" + "".join(f"{cell(i)},{true},{said}\n" for i, (true, said) in enumerate(ROWS))


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 4),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "title": "Model predictions, run 3\n\nExported,today\n" + CLEAN,
    "padded title": "Predictions,\n,\n" + CLEAN,
    "units": CLEAN.replace("\n", "\n(text),[class]\n", 1),
    "blank rows": CLEAN.replace("\n", "\n\n  \n", 3) + "\n,\n,\n",
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces around quotes": '"' + CLEAN.replace(",", '" , "').replace("\n", '" \n"')[:-1],
    "header case": CLEAN.replace("y_true,y_pred", "True Label,Predicted Label"),
    "prediction case": CLEAN.replace(",thé", ",THÉ"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows only": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "index": with_column("", str),
    "row names from R": with_column("", str)[1:],
    "write.table from R": re.sub(r"[^\s,]+", r'"\g<0>"', with_column("", str)[1:]).replace(",", " "),
    "empty column": with_column("note", lambda i: ""),
    "repeated column": with_column("y_true", lambda i: ROWS[i][0]),
    "long quoted text": with_column("text", lambda i: '"' + 'a, ""b""\n' * 30 * i + '"'),
    "stray quotes": with_column("size", lambda i: f'{i}" nail'),
    "totals": with_column("id", str) + "Total,18,18\n",
    "short totals": CLEAN + "Total\n",
    "pasted twice": CLEAN.replace("€,€\n", "€,€\ny_true,y_pred\n", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.fixture(params=["whole", "in chunks"])
def chunking(request, monkeypatch):
    if request.param == "in chunks":
        monkeypatch.setattr(text_blocks, "FIRST_BLOCK", 40)
        monkeypatch.setattr(text_blocks, "BLOCK", 61)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_give_the_clean_result(variant, chunking):
    assert confusion(audit_text(VARIANTS[variant], "naïve [1] {x}.csv")) == Counter(ROWS)


def test_what_was_interpreted_is_listed():
    text = notes(audit_text(("Title\n" + VARIANTS["totals"]).replace(",", ";").encode("cp1252")))
    assert all(fact in text for fact in ("1 title line", "semicolons", "cp1252", "totals"))


def test_an_encoding_can_be_named():
    assert audit_text("y_true,y_pred\nкот,кот\n".encode("cp1251"), encoding="cp1251").results.labels == ["кот"]
    refused("--encoding", audit_text, CLEAN.encode("utf-16-le"))
    refused("name of an encoding", audit_text, CLEAN, encoding="base64")


@pytest.mark.parametrize(
    ("encoding", "labels", "shown"),
    [
        ("utf-8", ["✓", "✗"], None),
        ("utf-8-sig", ["négatif", "positif"], None),
        ("utf-16", ["犬", "猫"], "utf-16"),
        ("cp1252", ["café", "naïve"], "Windows-1252"),
        ("cp1252", ["bénin", "malin"], "Windows-1252"),
        ("cp1252", ["grün", "weiß"], "Windows-1252"),
        ("cp1251", ["болен", "здоров"], "Windows-1251"),
        ("cp1253", ["ναι", "όχι"], "Windows-1253"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 100_000])
def test_encodings_are_detected_wherever_ascii_ends(encoding, labels, shown, plain_rows):
    rows = "a,a\n" * plain_rows + "{0},{0}\n{0},{1}\n{1},{1}\n".format(*labels) * 4
    results = audit_text(f"y_true,y_pred\n{rows}".encode(encoding)).results
    assert (results.labels[-2:], results.source.reading.get("encoding")) == (labels, shown)


@pytest.mark.parametrize(
    "weights", [("1,5", "0,5"), ("1.500,0", "500"), ("1,500.0", "500"), ("75%", "25 %"), (" 3e0", "１")]
)
def test_numbers_as_people_type_them(weights):
    assert value(audit_text("y_true;y_pred;w\na;a;{}\nb;a;{}\n".format(*weights), weight="w"), "accuracy") == 0.75


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("y_true,y_pred\n", {}, "no rows"),
        (CLEAN + "thé\nthé,thé\n", {}, "line 20: found 1 cell"),
        (CLEAN + "a,b,c\n", {}, "line 20: found 3 cells"),
        (
            with_column("id", str).replace("7,niño,thé", "7,niño").replace("8,thé,thé", "8,thé,thé,x"),
            {},
            "line 9",
        ),
        (CLEAN + 'thé,"th\nthé,thé\n', {}, "line 20: a quoted cell"),
        (CLEAN + "thé,th", {}, "cut off: line 20"),
        ("a,b\nx,y\n", {}, "--true.*'a', 'b'"),
        ("truth,actual,pred\nx,x,x\n", {}, "several columns.*'truth', 'actual'"),
        ("y_true,y_true,y_pred\nx,y,x\n", {}, "different values"),
        (CLEAN, {"pred": "ypredd"}, "Did you mean 'y_pred'"),
        (CLEAN, {"pred": "y_true"}, "both"),
        ("y_true,y_pred\ncat,0\ndog,1\n", {}, "share no class.*--map"),
        ("y_true,y_pred\na,a\nA,a\n", {}, "--spelling"),
        ("y_true,y_pred\n1.1,1.1\n1.10,1.1\n2,2\n2,2\n", {}, "--spelling"),
        ("y_true,y_pred\n1.25,1.25\n2.5,2.25\n3.75,3.5\n", {}, "continuous"),
        ("y_true,y_pred\n,a\n", {}, "No row is left"),
        (CLEAN, {"labels": "thé,niño"}, "'€', which --labels does not list"),
        (CLEAN, {"positive": "the"}, "not a class"),
        (CLEAN, {"ordinal": True}, "--labels"),
        (CLEAN, {"level": 95}, "--level takes a number from 0.5"),
        ("y_true,y_pred,w\na,a,-1\n", {"weight": "w"}, "-1 in column 'w'"),
        ("y_true,y_pred,w\na,a,\n", {"weight": "w"}, "empty or NA cell in column 'w'"),
        ("y_true;y_pred;w\na;a;1,234\n", {"weight": "w"}, "thousands or a decimal"),
        ("y_true;y_pred;n\na;a;1.000\n", {"count": "n"}, "thousands or a decimal"),
        ("y_true,y_pred,count\na,a,about 5\nb,a,7\n", {}, "'count'.*'about 5'"),
        ("id,y_true,y_pred,count\n1,a,a,5\n2,b,a,7\n", {}, "--count count"),
    ],
)
def test_faults_are_named(content, options, message, chunking):
    refused(message, audit_text, content, **options)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("label,pred_label,x", ("a", "b")),
        ("x,Predictions,Targets", ("c", "b")),
        ("y_true,y_true_old,y_pred", ("a", "c")),
        ("target_name,obs,.pred_class", ("b", "c")),
    ],
)
def test_columns_are_recognised(header, expected):
    assert confusion(audit_text(f"{header}\na,b,c\nd,d,d\n")) == {expected: 1, ("d", "d"): 1}


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ("10,10 9,9 2,2", {}, ["2", "9", "10"]),
        ("007,007 7,7", {}, ["7", "007"]),
        ("True,1 False,0.0", {}, ["False", "True"]),
        ("1,true 0,FALSE", {}, ["0", "1"]),
        ("1,1 NA,0 0,n/a", {}, ["0", "1"]),
        ("yes,yes null,no no,None", {}, ["no", "yes"]),
        ("a,a b,NA", {}, ["a", "b"]),
        ("None,None mild,none", {}, ["mild", "None"]),
        ("a,a NA,a ?,a", {"missing": ["NA", "?"]}, ["a"]),
        ("a,a A,A a,A", {"spelling": "merge"}, ["a"]),
        ("a,a A,A", {"spelling": "keep"}, ["A", "a"]),
        ("<=50K,0 >50K,1", {"map": ["<=50K=0", ">50K=1"]}, ["0", "1"]),
        ("Total,Total a,a", {}, ["a", "Total"]),
    ],
)
def test_labels(rows, options, expected):
    assert audit_text("y_true,y_pred\n" + rows.replace(" ", "\n") + "\n", **options).results.labels == expected


@pytest.mark.parametrize(
    ("truth", "positive"),
    [("0 1 1", "1"), ("no yes yes", "yes"), ("a b b", "a"), ("a b", "b"), ("a b c", None)],
)
def test_the_positive_class(truth, positive):
    assert reportgen.audit(truth.split(), truth.split()).results.positive == positive


def test_a_count_column_is_recognised_with_thousands_marks():
    assert audit_text('y_true,y_pred,Freq\na,a,"1,340"\nb,a,7\n').results.n == 1347


def test_weights_and_repeating_count_columns_are_not_used_unasked():
    assert audit_text("y_true,y_pred,weight,n\na,a,9,3\na,a,9,3\nb,a,1,2\n").results.n == 3


def test_a_late_row_decides_a_columns_type_too(chunking):
    report = audit_text("y_true,y_pred,score\n" + "1,1,1\n0,0,0\n" * 600 + '01,other,"0,5"\n', positive="1")
    assert report.results.labels == ["0", "1", "01", "other"]
    late = '{"y_true": 1, "y_pred": 1}\n' * 50_000 + '{"y_true": "x", "y_pred": 1}\n'
    assert confusion(audit_text(late, "d.jsonl")) == {("1", "1"): 50_000, ("x", "1"): 1}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (lambda: "y_true,y_pred\n" + "".join(f"c{i},c{i}\n" for i in range(100_001)), {}, "100,000"),
        (
            lambda: "y_true,y_pred,g\n" + "".join(f"a,a,{i}\n" for i in range(1001)),
            {"by": "g"},
            "1,000 values",
        ),
        (lambda: CLEAN + "a" * 1_100_000 + ",a\n", {}, "1 MB"),
        (lambda: "a" * 20_000_000, {}, "1 MB"),
    ],
)
def test_limits(content, options, message):
    refused(message, audit_text, content(), **options)


def test_cut_off_files_of_every_format_are_refused():
    frame = pd.DataFrame(ROWS * 20, columns=["y_true", "y_pred"])
    writers = {
        "d.parquet": frame.to_parquet,
        "d.arrow": frame.to_feather,
        "d.xlsx": frame.to_excel,
        "d.json": frame.to_json,
        "d.csv.gz": frame.to_csv,
    }
    for name, save in writers.items():
        save(path := write(name, ""))
        refused(name, reportgen.audit, write(name, path.read_bytes()[:-30]))


def mangle(data, chance):
    at = chance.randrange(len(data))
    junk = chance.choice([b'"', b",", b"\n", b"\0", b"\xff", b"\r", b";", b" ", b"{", chance.randbytes(4)])
    return chance.choice(
        [
            data[:at],
            data[:at] + junk + data[at:],
            data[:at] + data[at + 1 :],
            data[:at] + junk + data[at + 1 :],
        ]
    )


@pytest.mark.parametrize("name", ["d.csv", "d.jsonl", "d.csv.gz", "d.parquet", "d.xlsx"])
def test_mangled_files_give_right_results_or_an_input_error(name):
    """One damaged spot may change or join the rows it touches, and a cut may lose the end. No other row may change."""
    frame, chance, read = (
        pd.DataFrame(ROWS, columns=["y_true", "y_pred"]).assign(id=range(18)),
        random.Random(name),
        0,
    )
    texts = {"d.csv": frame.to_csv(index=False), "d.jsonl": frame.to_json(orient="records", lines=True)}
    if name in texts:
        data = texts[name].encode().replace("ñ".encode(), b"n").replace("é".encode(), b"e").replace("€".encode(), b"E")
    elif name == "d.csv.gz":
        data = gzip.compress(CLEAN.encode(), mtime=0)
    else:
        (frame.to_parquet if name == "d.parquet" else frame.to_excel)(path := write(name, ""))
        data = path.read_bytes()
    clean = Counter(confusion(audit_text(data, name)))
    for _ in range(150):
        damaged = mangle(data, chance)
        try:
            found = Counter(confusion(audit_text(damaged, name)))
        except reportgen.InputError:
            continue
        read += 1
        # Parquet has no checksum by default, and one byte of its dictionary names every row of a class.
        assert (found - clean).total() <= (18 if name == "d.parquet" else 2)
        assert data.startswith(damaged) or clean.total() - found.total() <= 1, damaged
    assert 0 < read < 150 or name == "d.csv.gz"


def test_a_last_row_whose_text_reads_like_a_total_is_kept():
    assert audit_text("word,y_true,y_pred,score\na,0,0,0.1\nb,1,1,0.8\nall,0,1,0.9\n").results.n == 3


def test_rows_of_no_weight_are_left_out_and_counted():
    report = audit_text(
        "y_true,a,b,g,w\n0,0,0,x,1\n0,0,0,x,0\n1,1,0,x,1\n1,0,1,y,0\n", pred=["a", "b"], by="g", weight="w", min_group=1
    )
    assert (report.results.n, report.results.source.left_out) == (2, {"its weight is 0": 2})


def test_free_text_is_not_taken_for_the_header():
    write("gold.csv", "id,text,label\n1,hello,false\n2,the score was high,true\n3,bye,false\n")
    assert value(audit_text("id,pred\n1,false\n2,true\n3,true\n", truth_file="gold.csv", id="id"), "accuracy") == 2 / 3
