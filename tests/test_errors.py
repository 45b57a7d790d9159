"""`reportgen errors`: the rows that the audit counts as wrong, in a useful order, and safe to open."""

import base64
import csv
import io
import re
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image
from scipy.special import logit, softmax

import reportgen
from benchmarks.wrong_rows import noisy_task
from reportgen.listing import chunks
from reportgen.read import text_blocks
from tests.helpers import AWKWARD_LABELS, SAMPLES, leaked_values, read_html, refused, value, write

PETS = "id,y_true,y_pred,text\na,cat,cat,purr\nb,cat,dog,woof\nc,dog,dog,bark\nd,dog,cat,miaow\ne,dog,cat,mew\n"


def rows_of(data, *more, **options):
    return reportgen.errors(data, *more, **options)["row"].tolist()


def page_text(name="e.html"):
    return " ".join(read_html(Path(name).read_text(encoding="utf-8"))[0].split())


@pytest.fixture
def small_chunks(monkeypatch):
    def use():
        monkeypatch.setattr(chunks, "CHUNK_ROWS", 400)
        monkeypatch.setattr(text_blocks, "FIRST_BLOCK", 1 << 12)
        monkeypatch.setattr(text_blocks, "BLOCK", 1 << 13)

    return use


def test_the_columns_and_the_three_outputs_agree(cli):
    said = cli("errors", write("p.csv", PETS), "--show", "text", "-o", "e.csv", "-o", "e.html").output
    frame = reportgen.errors("p.csv", show=["text"])
    assert frame.columns.tolist() == ["row", "id", "true", "predicted", "text"]
    assert frame.values.tolist() == [
        [3, "d", "dog", "cat", "miaow"],
        [4, "e", "dog", "cat", "mew"],
        [1, "b", "cat", "dog", "woof"],
    ]
    assert frame.attrs == {"wrong": 3, "listed": 3}
    assert pd.read_csv("e.csv").values.tolist() == frame.values.tolist()
    for text in (said, page_text()):
        assert "wrong in 3 of 5 rows" in text and "All 3 are listed" in text and "holds rows of the data" in text
    assert page_text().index("holds rows") < page_text().index("miaow")
    assert "dog taken for cat: 2 rows" in page_text().lower() and "purr" not in page_text()


@pytest.mark.parametrize(
    ("content", "options", "wrong"),
    [
        ("y_true,y_pred\n1,1.0\n0,1\n1, 1\n0,0\n", {}, [1]),
        ("y_true,y_pred\ncat,Cat \n,dog\ndog,\ndog,dog\ncat,dog\n", {}, [2, 4]),
        ("y_true,y_pred\na,a\nb,b\ny_true,y_pred\na,b\n\nb,a\n", {}, [3, 4]),
        ("y_true,y_pred\nx,a\na,a\nb,b\nkit,a\nb,a\n?,a\n", {"ignore": "x", "map": "kit=a", "missing": "?"}, [4]),
        ("y_true,score\n0,0.1\n0,0.4\n1,0.35\n1,0.2\n1,\n", {"threshold": 0.3}, [1, 3, 4]),
        ("y_true,y_pred,w\na,b,0\na,a,1\nb,a,2\nb,b,1\n", {"weight": "w"}, [2]),
        ("y_true,y_pred,n\na,a,5\na,b,0\nTotal,,14\nb,a,2\nb,b,7\n", {"count": "n"}, [3]),
        ("y_true,old,new\na,b,a\nb,b,a\nb,a,b\n", {"pred": ["old", "new"]}, [1]),
        ("y_true,y_pred\na|b,b|a\na,a|b\n,\nb,\n", {"multilabel": True}, [1, 3]),
    ],
)
def test_rows_are_read_as_the_audit_reads_them(content, options, wrong):
    lines = [line for line in content.splitlines() if line]
    if "\n,\n" not in content and content.count("y_true") == 1:
        content = "".join(f"{line},{f'at {at - 1}' if at else 'note'}\n" for at, line in enumerate(lines))
        options = options | {"show": "note"}
    found = reportgen.errors(write("p.csv", content), **options)
    assert sorted(found["row"]) == wrong
    assert "note" not in found or found["note"].tolist() == [f"at {row}" for row in found["row"]]


def test_joined_files_are_numbered_by_the_truth_and_shown_from_both():
    write("gold.csv", "id,label,text\n7,a,seven\n8,b,eight\n9,a,nine\n10,b,ten\n")
    write("said.csv", "id,prediction,why\n10,a,guess\n99,a,extra\n8,b,sure\n7,a,sure\n")
    found = reportgen.errors("said.csv", truth_file="gold.csv", id="id", show=["why", "text"]).sort_values("row")
    assert found.fillna("-").values.tolist() == [[2, "9", "a", "-", "-", "nine"], [3, "10", "b", "a", "guess", "ten"]]


def test_shards_standard_input_names_and_a_config(cli):
    write("parts/1.csv", PETS), write("parts/2.csv", "text,y_pred,y_true,id\nyap,cat,dog,f\n")
    assert reportgen.errors("parts", show="text", names={"dog": "Dog"}).values.tolist()[2] == [
        5,
        "f",
        "Dog",
        "cat",
        "yap",
    ]
    write("audit.toml", 'by = "text"\nshow = ["text"]\ntop = 2\n')
    assert "2 of the 3 are listed" in cli("errors", "-", "--config", "audit.toml", stdin=PETS).output
    assert "woof" in page_text("predictions.errors.html")


def test_sequences_and_frames_keep_their_values():
    frame = pd.DataFrame({"y_true": [0, 1, 1], "y_pred": [0, 0, 1], "row": [1.5, 2.5, 3.5]}, index=[9, 8, 7])
    assert reportgen.errors(frame, show=["row"]).to_dict("records") == [
        {"row": 1, "true": "1", "predicted": "0", "row (repeat 1)": 2.5}
    ]
    for show in (frame[["row"]], frame["row"], {"x": [1.5, 2.5, 3.5]}, [1.5, 2.5, 3.5], [frame["row"]]):
        assert reportgen.errors(frame["y_true"], frame["y_pred"], show=show).iloc[0, -1] == 2.5


def test_values_that_are_only_shown_play_no_role():
    found = reportgen.errors([0, 1, 1], [0, 0, 1], show={"score": [0.1, 0.2, 0.9], "count": [3, 4, 5]})
    assert found.to_dict("records") == [{"row": 1, "true": "1", "predicted": "0", "score": 0.2, "count": 4}]


def scored(kind, seed, rows=3000):
    """A table, its options, and each row's label, prediction and odds by plain NumPy."""
    random = np.random.default_rng(seed)
    at, truth = np.arange(rows), np.sort(random.integers(3 if kind in ("classes", "logits", "sure") else 2, size=rows))
    logits = random.normal(size=(rows, truth.max() + 1)) + 1.5 * np.eye(truth.max() + 1)[truth]
    shares, said = softmax(logits, axis=1), logits.argmax(axis=1)
    margin = shares[at, said] / shares[at, truth]
    columns, options = {
        "classes": ({f"p_{k}": own for k, own in enumerate(shares.T)}, {}),
        "logits": ({f"z_{k}": own for k, own in enumerate(logits.T)}, {"proba": "z_*", "logits": True}),
        "sure": ({"y_pred": said, "confidence": shares.max(axis=1)}, {}),
        "one": ({"score": shares[:, 1]}, {}),
        "other": ({"y_pred": said, "p_0": shares[:, 0]}, {}),
        "logit": ({"z": logit(shares[:, 1])}, {"score": "z", "logits": True}),
        "points": ({"z": 50 + logit(shares[:, 1])}, {"score": "z", "threshold": 50}),
    }[kind]
    pl.DataFrame({"y_true": truth, **columns, "text": [f"t{row}" for row in at]}).write_csv("p.csv")
    return options, truth, said, shares, shares.max(axis=1) if kind == "sure" else margin


@pytest.mark.parametrize("in_chunks", [False, True])
@pytest.mark.parametrize("kind", ["classes", "logits", "sure", "one", "other", "logit", "points"])
def test_scores_of_every_kind_rank_by_the_odds(kind, in_chunks, small_chunks):
    options, truth, said, shares, margin = scored(kind, 1)
    if in_chunks:
        small_chunks()
    found = reportgen.errors("p.csv", top=40, show="text", **options)
    wrong, rows = np.flatnonzero(truth != said), found["row"].to_numpy()
    best = wrong[np.argsort(-margin[wrong])][:40]
    assert (
        found.attrs["wrong"] == len(wrong) == round(3000 * (1 - value(reportgen.audit("p.csv", **options), "accuracy")))
    )
    assert found["text"].tolist() == [f"t{row}" for row in rows]
    if kind == "points":
        assert len({*rows} & {*best}) >= 30 and found.columns[3] == "score"
        return
    assert rows.tolist() == best.tolist()
    assert found["predicted_probability"].tolist() == pytest.approx(shares[rows, said[rows]])
    if kind != "sure":
        assert found["true_probability"].tolist() == pytest.approx(shares[rows, truth[rows]])


def test_one_late_row_settles_the_reading_of_all(small_chunks):
    small_chunks()
    rows = [f"{n % 2},{(n % 2) ^ (n % 7 == 0)},{0.8 if (n % 2) ^ (n % 7 == 0) else 0.2}" for n in range(5000)]
    write("p.csv", "\n".join(["y_true,y_pred,score", *rows, "1,1,7.5", ""]))
    assert reportgen.errors("p.csv").columns[-1] == "score"


@pytest.mark.parametrize("seed", range(4))
def test_chunks_count_what_the_audit_counts(seed, small_chunks):
    random = np.random.default_rng(seed)
    truth = np.sort(random.choice(["cat", "dog", "owl", "skip", ""], 4000))
    said = np.where(random.random(4000) < 0.7, truth, random.choice(["Cat", "dog", "owl ", ""], 4000))
    said[said == "skip"], weight = "dog", random.integers(3, size=4000)
    pl.DataFrame({"y_true": truth, "y_pred": said, "w": weight}).write_csv("p.csv")
    options = {"ignore": "skip", ("weight", "count")[seed % 2]: "w"}
    small_chunks()
    rows = rows_of("p.csv", top=4000, **options)
    counted = ~np.isin(truth, ["", "skip"]) & (weight > 0)
    assert sorted(rows) == np.flatnonzero(counted & (truth != np.char.strip(np.char.lower(said)))).tolist()
    accuracy = value(reportgen.audit("p.csv", **options), "accuracy")
    assert weight[rows].sum() / weight[counted].sum() == pytest.approx(1 - accuracy)


def test_label_sets_go_by_the_most_disputed_label(cli):
    write("p.csv", "y_true,p_a,p_b\na,0.9,0.6\na|b,0.05,0.4\nb,0.1,0.9\n,0.8,0.1\n")
    found = reportgen.errors("p.csv", multilabel=True)
    assert found.round(6).values.tolist() == [
        [1, "[a, b]", "[]", 0.05, 0.95],
        [3, "[]", "[a]", 0.2, 0.8],
        [0, "[a]", "[a, b]", 0.4, 0.6],
    ]
    cli("errors", "p.csv", "--multilabel", "-o", "e.html")
    assert "Missed a and b: 1 row" in page_text() and "Wrongly added b: 1 row" in page_text()


def test_a_row_without_an_answer_or_scores_comes_last():
    write("p.csv", "y_true,y_pred,score\n1,,0.01\n1,0,\n1,0,0.4\n0,0,0.1\n1,1,0.9\n0,1,0.95\n")
    assert rows_of("p.csv") == [5, 2, 0, 1]


def test_cifar_10_finds_as_many_confirmed_errors_as_cleanlab(real):
    folder = real / "cleanlab-cifar10"
    files = {"truth_file": folder / "cifar10_labels.npy", "proba": folder / "cifar10_probs.npy"}
    confirmed = set(map(int, (folder / "confirmed_label_errors.txt").read_text(encoding="utf-8").split()))
    assert len(confirmed.intersection(rows_of(folder / "cifar10_pred.npy", top=100, **files))) >= 24


@pytest.mark.parametrize("noise", ["uniform", "neighbour"])
def test_planted_label_errors_come_first(noise):
    labels, shares, is_flipped = noisy_task(0, noise)
    assert is_flipped[rows_of(labels, proba=shares, top=100)].mean() > 0.9


@pytest.mark.parametrize("in_chunks", [False, True])
def test_without_scores_a_short_list_shows_each_common_confusion(in_chunks, small_chunks):
    pairs = ["a,a"] * 900 + ["a,b"] * 3000 + ["b,b"] * 900 + ["b,c"] * 40 + ["c,a"] * 60 + ["c,c"] * 900
    write("p.csv", "\n".join(["y_true,y_pred", *pairs, ""]))
    if in_chunks:
        small_chunks()
    assert reportgen.errors("p.csv", top=3)["true"].tolist() == ["a", "c", "b"]
    found = reportgen.errors("p.csv", top=20)
    assert list(Counter(found["true"]).items()) == [("a", 14), ("c", 3), ("b", 3)]
    assert np.ptp(found["row"][:14]) > 2000
    with pytest.warns(UserWarning, match="1,000 of the 3,100 wrong rows"):
        reportgen.errors("p.csv")


def test_the_page_has_examples_of_confusions_that_the_ranking_passes_over(cli):
    rows = ["1,0.01,sure"] * 5 + ["0,0.6,common"] * 50 + ["0,0.1,x", "1,0.9,x"] * 90
    write("p.csv", "\n".join(["y_true,score,text", *rows, ""]))
    cli("errors", "p.csv", "--show", "text", "--top", 5, "-o", "e.html")
    likeliest, confusions = page_text().split("Common confusions")
    assert likeliest.count("text sure") == 5 and "text common" not in likeliest and "text common" in confusions
    assert "5 of the 55 are listed" in likeliest and not leaked_values(Path("e.html").read_text(encoding="utf-8"))


def test_cells_headers_and_labels_stay_text(cli):
    cells = [*AWKWARD_LABELS, "+cmd|x", "-2+3", "@SUM(1)", "\t=1", " =1", "-3.5", "-1e-3", "a;=1", "two\nlines"]
    labels = ["=a", "<img src=x>"] * 12
    pl.DataFrame({"y_true": labels, "y_pred": labels[::-1], "=<u>": cells}).write_parquet("p.parquet")
    cli("errors", "p.parquet", "--show", "=<u>", "-o", "e.csv", "-o", "e.html")
    assert Path("e.csv").read_bytes().startswith(b"\xef\xbb\xbfrow,true,predicted,'=<u>\r\n")
    with Path("e.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = sorted(list(csv.reader(file))[1:], key=lambda row: int(row[0]))
    formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(1)", "\t=1", " =1"]
    assert [row[3] for row in rows] == ["'" * (cell in formulas) + cell for cell in cells] and rows[0][1] == "'=a"
    text, tags = read_html(Path("e.html").read_text(encoding="utf-8"))
    assert all(cell in text for cell in AWKWARD_LABELS) and not tags & {"script", "img", "u"}


def test_only_real_local_images_become_thumbnails(cli):
    Path("data").mkdir()
    exif = Image.Exif()
    exif[315] = "a secret artist"
    Image.new("RGB", (900, 600), "red").save("data/a.jpg", exif=exif, comment="a secret remark")
    Image.new("RGB", (9, 9), "blue").save("a.jpg")
    Image.fromarray(np.array([[1000, 3000]], np.uint16)).save("scan.png")
    write("data/fake.png", "a secret text"), write("data/cut.jpg", Path("data/a.jpg").read_bytes()[:700])
    paths = ["a.jpg", "scan.png", "fake.png", "cut.jpg", "gone.png", "https://example.invalid/a.jpg", "p.csv"]
    write("data/p.csv", "y_true,y_pred,photo\nb,b,\n" + "".join(f"a,b,{path}\n" for path in paths) + "a,a,\n")
    assert cli("errors", "data/p.csv", "--show", "photo", "-o", "e.html").exit_code == 0
    sources = re.findall(r'src="([^"]*)"', Path("e.html").read_text(encoding="utf-8"))
    photo, scan = contents = [base64.b64decode(source.partition("base64,")[2]) for source in sources]
    assert not any(b"secret" in content for content in contents)
    assert Image.open(io.BytesIO(photo)).size == (192, 128)
    assert Image.open(io.BytesIO(scan)).convert("L").getextrema() == (0, 255)
    assert all(path in page_text() for path in paths) and "3 images could not be read" in page_text()


def test_only_its_own_unedited_files_are_replaced(cli):
    write("p.csv", PETS)
    for name in ("e.csv", "e.html"):
        assert [cli("errors", "p.csv", "--top", top, "-o", name).exit_code for top in (1, 2)] == [0, 0]
        edited = write(name, Path(name).read_bytes().replace(b"dog", b"fox")).read_bytes()
        assert cli("errors", "p.csv", "-o", name).exit_code == 2 and Path(name).read_bytes() == edited
        assert cli("errors", "p.csv", "-o", name, "--force").exit_code == 0
    write("gold.csv", "label\ncat\ncat\ndog\ndog\ndog\n")
    for name in ("p.csv", "gold.csv"):
        assert "is an input" in cli("errors", "p.csv", "--truth-file", "gold.csv", "-o", name, "--force").output


@pytest.mark.parametrize("content", ["y_true,y_pred,t\na,a,x\nb,b,y\n", "y_true,score,t\n0,0.1,x\n1,0.9,y\n"])
def test_no_wrong_rows(cli, content):
    result = cli("errors", write("p.csv", content), "--show", "t", "-o", "e.csv", "-o", "e.html")
    assert result.exit_code == 0 and "nothing to list" in result.output and "nothing to list" in page_text()
    assert pd.read_csv("e.csv").columns.tolist() == reportgen.errors("p.csv", show="t").columns.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matrix": True}, "no rows to list"),
        ({"show": "txet"}, "Did you mean 'text'"),
        ({"show": [1.5, 2]}, "names its columns"),
        ({"top": 0}, "--top takes a whole number"),
        ({"by": "text"}, "no option 'by'"),
        ({"logits": True}, "need scores"),
    ],
)
def test_bad_options_are_named(options, message):
    refused(message, reportgen.errors, write("p.csv", PETS), **options)


def test_other_formats_and_spark_are_refused_with_the_way_out(cli):
    assert ".html or .csv" in cli("errors", SAMPLES / "digits.csv", "-o", "e.pdf").output
    refused("write.parquet", reportgen.errors, type("DataFrame", (), {"__module__": "pyspark.sql"})())


def test_shards_are_numbered_in_natural_order_and_results_in_text_order_still_verify():
    frame = pd.DataFrame({"id": range(120), "y_true": [0, 1] * 60, "y_pred": [0, 1, 1] * 40})
    Path("parts").mkdir()
    for part in range(12):
        frame[10 * part : 10 * part + 10].to_csv(f"parts/part-{part}.csv", index=False)
    listed = reportgen.errors("parts")
    assert list(listed.row) == list(listed.id.astype(int))
    with patch("reportgen.read.folders.natural_key", str):
        reportgen.audit("parts").save("results.json")
    assert not reportgen.load("results.json").verify("parts")


def test_columns_named_by_numbers_and_counts_are_shown():
    frame = pd.DataFrame({"y_true": ["a", "b", "b"], "y_pred": ["a", "a", "b"], 0: list("xyz"), 1: list("uvw")})
    assert reportgen.errors(frame, show=[0, 1]).to_numpy().tolist() == [[1, "b", "a", "y", "v"]]
    assert list(reportgen.errors(frame.assign(cases=[5, 7, 9]), count="cases").cases) == [7]


def test_an_audit_s_time_folds_and_scan_are_not_read():
    Path("audit.toml").write_text('time = "gone"\nperiod = "week"\nfold = "lost"\nscan = true\nskip = ["none"]\n')
    assert len(reportgen.errors(["a", "b"], ["a", "a"], config="audit.toml")) == 1
