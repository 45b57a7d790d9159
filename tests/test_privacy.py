"""No saved output holds an id, free text, a stray answer, a tiny group or a folder's name."""

import email
import email.policy
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest
from sklearn import metrics as sk

import reportgen
from tests.helpers import audit_text, findings, model, refused, value
from tests.tables import Model, after_advice, save

# A shorter mark turns up by chance in the Base64 of a picture.
MODEL, MARK = Model.random(3, ["fracture", "healthy", "sprain"]), "zqxjvkwq"
STRAY = f"I think {MARK} has a fracture of the wrist"


def with_stray(answer=STRAY):
    return {"label": MODEL.truth, "pred": [answer, *MODEL.predictions[1:]]}


def all_text(path):
    if path.suffix == ".pdf":
        return path.read_text("latin-1") + "".join(page.extract_text() for page in pypdf.PdfReader(path).pages)
    if path.suffix == ".eml":
        message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        return repr([(part.items(), part.get_payload(decode=True)) for part in message.walk()])
    return path.read_text("latin-1")


@pytest.mark.parametrize("options", [{}, {"map": f"{STRAY}=fracture"}, {"missing": STRAY}, {"delimiter": "|"}])
def test_no_format_holds_a_marked_string(options):
    rows = np.arange(120)
    sites = [f"{MARK} site", f"{MARK} SITE", *np.where(rows[2:] % 2, "north", "south")]
    frame = pd.DataFrame({"id": [f"{MARK}{row}" for row in rows], "note": f"seen by {MARK}", **with_stray()})
    frame = frame.assign(site=sites, sex=np.where(rows % 3, "F", "M"), old=frame["pred"][::-1].to_numpy())
    for folder in (f"{MARK}-in", f"{MARK}-gold", f"{MARK}-out"):
        Path(folder).mkdir()
    for part in range(2):
        save(frame[part::2][["id", "label"]], f"{MARK}-gold/part{part}.csv")
    path = save(frame.drop(columns="label"), f"{MARK}-in/data.csv")
    report = reportgen.audit(
        path, truth_file=f"{MARK}-gold", id="id", pred=["old", "pred"], by=["site", "sex"], **options
    )
    written = report.save(*(f"{MARK}-out/r.{suffix}" for suffix in ("html", "ipynb", "md", "pdf", "eml", "json")))
    written += [*report.card(f"{MARK}-out/README.md"), report.email(f"{MARK}-out/d.eml", attach="html,json")]
    assert "north" in all_text(written[0])
    assert [file.name for file in written if MARK in all_text(file).lower()] == []
    assert MARK not in repr(report) + report._repr_html_()
    assert reportgen.load(f"{MARK}-out/r.json").verify(path, f"{MARK}-gold") == []


@pytest.mark.parametrize(
    "answer",
    [
        STRAY,
        "Answer: fracture",
        "ann@example.org",
        "MRN-0048812",
        "我认为这位病人的手腕骨折了",
        '{"a": 1}',
        "a\nb",
        "078-05-1120",
        "/home/a",
        "张伟患有艾滋病",
    ],
)
def test_free_text_is_a_wrong_answer_and_no_class(answer):
    report = reportgen.audit(save(with_stray(answer)))
    said = with_stray("invalid")["pred"]
    assert (report.results.labels, model(report).invalid_answers) == (list(MODEL.classes), 1)
    assert value(report, "accuracy") == pytest.approx(sk.accuracy_score(MODEL.truth, said))
    assert value(report, "macro_f1") == pytest.approx(
        sk.f1_score(MODEL.truth, said, labels=MODEL.classes, average="macro")
    )
    assert "free text" in findings(report)["missing-predictions"].text


@pytest.mark.parametrize("answer", ["bruise", "no finding", "<unk>", "7"])
def test_a_short_answer_that_is_never_true_is_no_free_text(answer):
    assert "free text" not in " ".join(reportgen.audit(save(with_stray(answer))).results.source.interpretations)


def test_long_labels_are_classes_if_they_are_true_or_listed():
    assert len(reportgen.audit([STRAY, "b", "b"], [STRAY.upper(), "b", "b"]).results.labels) == 2
    assert STRAY in reportgen.audit(save(with_stray()), labels=[*MODEL.classes, STRAY]).results.labels


def test_the_terminal_shows_one_answer_so_that_it_can_be_mapped(cli):
    result = cli("audit", save(with_stray()), "-o", "-")
    assert f'--map "{STRAY}=LABEL"' in result.stderr
    assert MARK not in result.stdout
    MODEL.check(reportgen.audit("data.csv", map=f"{STRAY}={MODEL.predictions[0]}"))


def test_predictions_that_are_all_free_text_stop():
    refused("Every prediction.*--map", reportgen.audit, ["a", "b"], ["It must be a.", "It must be b."])


def test_a_sentence_in_a_set_of_labels_makes_its_row_wrong():
    text = f'label,pred\na,"{MARK}, I would say that it is, a"\n"a,b","a,b"\nb,b\n'
    report = audit_text(text, multilabel=True)
    assert (report.results.labels, value(report, "accuracy")) == (["a", "b"], pytest.approx(2 / 3))


def sizes(report):
    return {" ".join(group.by.values()): group.n for group in model(report).groups}


def test_groups_of_fewer_than_five_rows_are_pooled():
    site = ["big"] * 108 + ["five"] * 5 + ["four"] * 4 + ["two"] * 2 + ["one"]
    path = save({"label": MODEL.truth, "pred": MODEL.predictions, "site": site})
    report = reportgen.audit(path, by="site")
    assert sizes(report) == {"big": 108, "five": 5, "(small groups)": 7}
    assert model(report).groups[-1].metrics["accuracy"].value == pytest.approx(np.mean((MODEL.true == MODEL.said)[-7:]))
    assert list(sizes(reportgen.audit(path, by="site", min_group=3))) == ["big", "five", "four", "(small groups)"]
    assert len(sizes(reportgen.audit(path, by="site", min_group=1))) == 5
    assert "two" in sizes(reportgen.audit(path, by="site", require="accuracy@site=two>=0"))


def test_tiny_intersections_are_pooled_and_a_pool_is_never_judged():
    rows = [("a", "x", 40), ("a", "y", 3), ("b", "x", 2), ("b", "y", 40), *((f"c{n}", "x", 4) for n in "abcdefghi")]
    text = "truth,pred,g,h,count\n" + "".join(f"1,1,{g},{h},{n}\n" for g, h, n in rows)
    report = audit_text(text, by=["g", "h"])
    assert [(name, n) for name, n in sizes(report).items() if name.count(" ") in (1, 3)][-3:] == [
        ("a x", 40),
        ("b y", 40),
        ("(small groups) (small groups)", 41),
    ]
    assert model(report).groups[-1].too_small
    tiny = "truth,pred,g\n1,1,a\n1,1,a\n1,0,b\n"
    refused("--min-group", audit_text, tiny, by="g", require="accuracy@*>=0.6")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("who", [f"row {row}" for row in range(120)]),
        ("patient", [f"{'abcdef'[row % 6]}" for row in range(120)]),
        ("case", [f"P{row % 12:03}" for row in range(120)]),
        ("contact", [f"{'abcd'[row % 4]}@example.org" for row in range(120)]),
        ("visit", np.arange(120) // 2),
    ],
)
def test_a_column_like_an_id_is_refused(name, values):
    report = after_advice(save({"label": MODEL.truth, "pred": MODEL.predictions, name: values}), by=name)
    assert (report.results.sampling.clusters, model(report).groups) == (len(set(values)), [])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("site_id", np.arange(120) % 4),
        ("client", ["ios", "web", "tv"] * 40),
        ("patient_sex", ["F", "M"] * 60),
        ("subject", list("abcdefghijkl") * 10),
    ],
)
def test_ordinary_groups_are_not_refused(name, values):
    report = reportgen.audit(save({"label": MODEL.truth, "pred": MODEL.predictions, name: values}), by=name)
    assert len(model(report).groups) == len(set(values))


def test_one_long_class_does_not_let_a_sentence_through():
    truth = ["a", "b", "displaced fracture of the distal radius with dorsal angulation"] * 2
    for answer in (STRAY, "Ann Lee fractured wrist"):
        assert len(reportgen.audit(truth, [answer, *truth[1:]]).results.labels) == 3


@pytest.mark.parametrize(
    ("answer", "is_class"), [("great white shark", True), ("C50.9", True), ("I cannot say", False)]
)
def test_a_name_that_many_rows_give_is_a_class(answer, is_class):
    report = reportgen.audit(MODEL.truth, [answer] * 6 + list(MODEL.predictions[6:]))
    assert (answer in report.results.labels) == is_class


def test_groups_do_not_repeat_free_text():
    report = reportgen.audit(save({"label": MODEL.truth, "pred": [STRAY] * 6 + list(MODEL.predictions[6:])}), by="pred")
    assert sizes(report)["(free text)"] == 6


def test_chatter_between_commas_is_no_set_of_labels():
    report = audit_text(f'label,pred\na,"Well, {MARK}, no idea"\n"a,b","a,b"\nb,b\n', multilabel=True)
    assert report.results.labels == ["a", "b"]


def test_a_compared_models_free_text_is_a_finding():
    report = reportgen.audit(MODEL.truth, {"old": with_stray()["pred"], "new": MODEL.predictions})
    assert "In 1 row, old answers in free text" in findings(report)["missing-predictions"].text
