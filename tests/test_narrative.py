"""The words are true: of each kind of result, of random audits, and on both sides of every threshold."""

import re
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import reportgen
from reportgen.document.blocks import Paragraph, Table
from reportgen.document.build import full_document
from reportgen.text import plain
from tests.cases import CASES, case
from tests.helpers import audit_text, findings, from_matrix, model

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("name", "phrases", "found"),
    [
        ("balanced", ["94.7%", "either is fair to quote"], set()),
        (
            "rare",
            [
                "always answering healthy would score 99.0%",
                "misses 50 of the 100 disease cases",
                "40.4–59.6%",
                "Judge it by F1 for disease, 0.625",
            ],
            {"accuracy-misleads"},
        ),
        (
            "false alarms",
            ["only 95 of its 995 predictions of fraud are right"],
            {"accuracy-misleads", "no-better-than-baseline"},
        ),
        (
            "long tail",
            ["Judge it by macro F1"],
            {"accuracy-misleads", "class-never-predicted", "too-few-examples", "weak-classes"},
        ),
        ("perfect", ["Every prediction is right", "as low as 96.4%"], set()),
        (
            "majority",
            ["answers healthy every time, so it misses all 50 ill cases"],
            {"no-better-than-baseline", "class-never-predicted", "accuracy-misleads"},
        ),
        ("inverted", ["Swapping the two predicted labels would give 91.7%"], {"predictions-look-inverted"}),
        ("never predicted", ["misses all 30 c cases"], {"class-never-predicted", "accuracy-misleads"}),
        ("common positive", ["Judge it by macro F1"], {"accuracy-misleads", "f1-flatters", "no-better-than-baseline"}),
        ("one class", ["cannot show whether the model tells classes apart"], {"one-class-only"}),
        (
            "ten rows",
            ["44.4–97.5%", "quote no figure without its interval"],
            {"too-few-examples", "not-clearly-better"},
        ),
    ],
)
def test_each_kind_of_result(name, phrases, found):
    assert [phrase for phrase in phrases if phrase not in case(name).verdict] == []
    assert set(findings(case(name))) == found


def test_accuracy_below_f1():
    report = from_matrix(
        [[400, 600, 0, 0, 0], [300, 700, 0, 0, 0], [0, 0, 50, 0, 0], [0, 0, 0, 50, 0], [0, 0, 0, 0, 50]]
    )
    assert "is the kinder figure here" in report.verdict
    assert "Larger classes are found less often" in prose(report)


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_short_and_findings_are_distinct_and_ordered(name):
    report = case(name)
    assert len(report.verdict.split(". ")) <= (7 if len(report.results.models) == 1 else 9)
    assert len({finding.text for finding in report.results.findings}) == len(report.results.findings)
    severities = [finding.severity for finding in report.results.findings]
    assert severities == sorted(severities, key=["critical", "warning", "note"].index)


def prose(report):
    """The headline, the findings and the sections that explain the result."""
    document = full_document(report.results)
    texts = [document.headline, *(finding.text for finding in report.results.findings)]
    for section in document.sections:
        for block in section.blocks if section.id in ("verdict", "accuracy-f1", "confusion") else ():
            if isinstance(block, Paragraph):
                texts.append(block.text)
            elif isinstance(block, Table) and block.prose:
                texts += [row[-1].text for row in block.rows]
    return plain("\n".join(texts))


def reads_as(shown, exact):
    number = Decimal(shown.replace(",", "").replace("−", "-").rstrip("%"))
    exact = Decimal(f"{exact * (100 if shown.endswith('%') else 1):.13g}")
    return exact.quantize(number, ROUND_HALF_UP) == number


class Facts:
    """What is true of the rows, worked out by scikit-learn alone."""

    def __init__(self, truth, predicted, report):
        self.truth, self.predicted, self.report = truth, predicted, report
        self.labels = sorted({*truth, *predicted})
        scores = sk.precision_recall_fscore_support(truth, predicted, zero_division=0)
        self.precision, self.recall, self.f1, self.support = (
            dict(zip(self.labels, column, strict=True)) for column in scores
        )
        self.matrix = sk.confusion_matrix(truth, predicted)
        self.accuracy, self.balanced = (
            np.mean(truth == predicted),
            sk.balanced_accuracy_score(truth, predicted),
        )
        self.macro, self.n = np.mean(scores[2]), len(truth)
        self.majority = max(scores[3]) / self.n

    def count(self, true=None, predicted=None):
        return np.sum((self.truth == true if true else True) & (self.predicted == predicted if predicted else True))

    def lead(self, name):
        return self.macro if name.lower() == "macro f1" else self.f1[name[-1]]

    def numbers(self):
        """Every figure that the narrative may quote."""
        results, hits = model(self.report), np.diag(self.matrix)
        tables = [results.metrics, *(entry.metrics for entry in results.classes.values())]
        rates = [
            part for table in tables for e in table.values() for part in (e.value, e.low, e.high) if part is not None
        ]
        errors = np.sort(self.matrix[~np.eye(len(hits), dtype=bool)])[::-1]
        low = [label for label in self.labels if self.f1[label] < self.accuracy]
        never = [label for label in self.labels if not self.count(predicted=label)]
        rates += [
            *results.baselines.values(),
            *(size / self.n for size in self.support.values()),
            errors[:3].sum() / max(errors.sum(), 1),
        ]
        rates += [
            sum(self.support[label] for label in low) / self.n,
            np.mean([self.f1[c] for c in self.labels if self.support[c]]),
        ]
        counts = [
            *self.matrix.ravel(),
            *self.matrix.sum(0),
            *self.matrix.sum(1),
            *(self.matrix.sum(1) - hits),
            self.n,
            errors.sum(),
        ]
        counts += [
            np.count_nonzero(errors),
            sum(self.support[label] for label in never),
            *range(len(hits) + 1),
        ]
        return rates + counts


NUMBER, CLASS, LEAD = r"(−?\d[\d,]*(?:\.\d+)?%?)", r"([A-F])\b", r"([Mm]acro F1|F1 for [A-F])"
CLAIMS = {
    rf"Accuracy is {NUMBER}": lambda f, x: reads_as(x, f.accuracy),
    rf"always answering {CLASS} would score {NUMBER}": lambda f, c, x: (
        f.support[c] / f.n == f.majority and reads_as(x, f.majority)
    ),
    rf"against {NUMBER} for always answering {CLASS}": lambda f, x, c: (
        f.support[c] / f.n == f.majority and reads_as(x, f.majority)
    ),
    r"no better than always": lambda f: f.accuracy <= f.majority,
    r"the model's lead over always": lambda f: f.accuracy > f.majority,
    rf"misses {NUMBER} of the {NUMBER} {CLASS} cases": lambda f, x, y, c: (
        reads_as(x, f.count(c) - f.count(c, c)) and reads_as(y, f.count(c))
    ),
    rf"misses all {NUMBER} {CLASS} cases": lambda f, x, c: reads_as(x, f.count(c)) and not f.count(c, c),
    rf"finds {NUMBER} of the {NUMBER} {CLASS} cases": lambda f, x, y, c: (
        reads_as(x, f.count(c, c)) and reads_as(y, f.count(c))
    ),
    rf"{NUMBER} of the {NUMBER} predictions of {CLASS} (?:is a|are) false": lambda f, x, y, c: (
        (int(x.replace(",", "")), int(y.replace(",", "")))
        == (sum((f.predicted == c) & (f.truth != c)), sum(f.predicted == c))
    ),
    rf"{NUMBER} of (?:its|the) {NUMBER} predictions of {CLASS} (?:is|are) right": lambda f, x, y, c: (
        reads_as(x, f.count(c, c)) and reads_as(y, f.count(predicted=c))
    ),
    rf"never predicts {CLASS}": lambda f, c: not f.count(predicted=c),
    rf"{LEAD} is [^)]*\), {NUMBER} points (below|above) accuracy": lambda f, lead, x, side: (
        abs(float(x) * (1 if side == "below" else -1) - 100 * (f.accuracy - f.lead(lead))) < 0.101
    ),
    r"does worse than always": lambda f: f.accuracy < f.majority,
    rf"answers {CLASS} every time": lambda f, c: set(f.predicted) == {c},
    rf"(?<!tell, )F1 is lowest for {CLASS}": lambda f, c: (
        f.f1[c] == min(f.f1[label] for label in f.labels if f.support[label])
    ),
    rf"Judge it by {LEAD}, {NUMBER}": lambda f, lead, x: (
        reads_as(x, f.lead(lead)) and f.accuracy - f.lead(lead) > 0.0499
    ),
    rf"stands {NUMBER} points above {LEAD}": lambda f, x, lead: (
        abs(float(x) - 100 * (f.accuracy - f.lead(lead))) < 0.101
    ),
    rf"{LEAD} agrees at {NUMBER}": lambda f, lead, x: (
        reads_as(x, f.lead(lead)) and abs(f.accuracy - f.lead(lead)) < 0.05
    ),
    rf"below the {LEAD} of": lambda f, lead: f.accuracy < f.lead(lead),
    rf"accuracy is the (higher|lower): {NUMBER} against {NUMBER}": lambda f, side, x, y: (
        (float(x) >= float(y)) == (side == "higher") or x == y
    ),
    r"Larger classes are found (more|less) often": lambda f, side: (f.accuracy > f.balanced) == (side == "more"),
    rf"Precision is (above|below) recall for {CLASS}": lambda f, side, c: (
        (f.precision[c] > f.recall[c]) == (side == "above")
    ),
    rf"{CLASS} taken for {CLASS} \({NUMBER}\)": lambda f, a, b, x: reads_as(x, f.count(a, b)),
    rf"commonest confusions are {CLASS} taken for {CLASS}": lambda f, a, b: (
        f.count(a, b) == (f.matrix - np.diag(np.diag(f.matrix))).max()
    ),
    rf"F1 is below accuracy for {NUMBER} of": lambda f, x: reads_as(
        x, sum(round(score - f.accuracy, 12) < 0 for score in f.f1.values())
    ),
    rf"two predicted labels would give {NUMBER}": lambda f, x: reads_as(x, 1 - f.accuracy) and f.accuracy < 0.5,
    r"Every prediction is right": lambda f: f.accuracy == 1,
}
# Thresholds and estimates, which are no figures of the data, and distances, which CLAIMS checks.
OTHER_NUMBERS = (
    r"95% interval|F1|fewer than 20|under 3|about \d+ more|within 10 points|scale of 100|0 to 1|[\d.]+ points "
    r"(?:above|below)|raise accuracy to \S+"
)
CONTRADICTIONS = [
    {"predictions-look-inverted", "no-better-than-baseline"},
    {"no-better-than-baseline", "not-clearly-better"},
    {"one-class-only", "accuracy-misleads"},
    {"little-skill", "not-clearly-better"},
    {"predictions-look-inverted", "accuracy-misleads"},
]


@settings(max_examples=300)
@given(st.integers(0, 10**6))
def test_every_number_and_comparison_is_true(seed):
    random = np.random.default_rng(seed)
    classes, rows = random.choice([2, 2, 3, 6]), random.choice([5, 30, 400, 5000])
    truth = random.choice(classes, rows, p=random.dirichlet(np.full(classes, random.choice([0.4, 5]))))
    guesses = random.choice(classes, rows, p=random.dirichlet(np.full(classes, 0.5)))
    predicted = np.where(
        random.random(rows) < random.beta(2, 1, classes)[truth],
        truth if seed % 9 else (truth + 1) % classes,
        guesses,
    )
    truth, predicted = (np.array(list("ABCDEF"))[codes] for codes in (truth, predicted))
    report = reportgen.audit(truth, predicted, labels=sorted({*truth, *predicted}))
    facts, text = Facts(truth, predicted, report), prose(report)
    claims = [
        (match[0], holds(facts, *match.groups()))
        for pattern, holds in CLAIMS.items()
        for match in re.finditer(pattern, text)
    ]
    assert [claim for claim, true in claims if not true] == []
    assert claims or len(set(truth)) == 1
    known = [*facts.numbers(), *(sum((predicted == name) & (truth != name)) for name in facts.labels)]
    for shown in re.findall(NUMBER, re.sub(OTHER_NUMBERS, "", re.sub(r"(\d)(–[\d.]+%| to [−\d.]+%)", r"\1%\2", text))):
        assert any(reads_as(shown.rstrip(","), exact) for exact in known), (shown, text)
    assert not any(pair <= set(findings(report)) for pair in CONTRADICTIONS)


def left_out(rows):
    return audit_text(f"y_true,y_pred,n\na,a,{500 - rows}\nb,b,500\n,a,{rows}\n")


def stating(probability, scale=100):
    """Half of the rows are positive, whatever the model states."""
    return reportgen.audit([0, 1], [1, 1], score=[probability] * 2, count=[50 * scale] * 2)


def contradicting(rows):
    return reportgen.audit([0, 1, 1], [0, 1, 0], score=[0.1, 0.8, 0.9], count=[500, 500 - rows, rows])


def with_threshold_gain(missed):
    return reportgen.audit([0, 1, 1], score=[0.1, 0.9, 0.4], count=[5000, 1000 - missed, missed], threshold=0.5)


def with_weak_class(found, scale=1000):
    """With half of them found, two classes have an F1 of 0.5, and micro F1 is 0.75."""
    return from_matrix([[found, scale - found, 0], [scale - found, found, 0], [0, 0, 2 * scale]])


def weighing(heavy):
    return reportgen.audit([0, 1] * 50, [0, 1] * 50, weight=[heavy] + [1] * 99)


def in_clusters(count):
    return reportgen.audit([0, 1] * 50, [0, 1] * 50, cluster=np.arange(100) % count)


@pytest.mark.parametrize(
    ("finding", "short", "severity_short", "reached", "severity"),
    [
        (
            "accuracy-misleads",
            lambda: from_matrix([[140, 14], [11, 75]]),
            None,
            lambda: from_matrix([[160, 20], [0, 20]]),
            "critical",
        ),
        (
            "accuracy-misleads",
            lambda: from_matrix([[499, 100], [100, 301]]),
            None,
            lambda: from_matrix([[500, 100], [100, 300]]),
            "warning",
        ),
        (
            "accuracy-misleads",
            lambda: from_matrix([[649, 100], [100, 151]]),
            "warning",
            lambda: from_matrix([[650, 100], [100, 150]]),
            "critical",
        ),
        (
            "no-better-than-baseline",
            lambda: from_matrix([[900, 0], [99, 1]]),
            None,
            lambda: from_matrix([[900, 0], [100, 0]]),
            "critical",
        ),
        (
            "not-clearly-better",
            lambda: from_matrix([[62, 38], [38, 62]]),
            None,
            lambda: from_matrix([[53, 47], [47, 53]]),
            "warning",
        ),
        (
            "predictions-look-inverted",
            lambda: from_matrix([[46, 54], [54, 46]]),
            None,
            lambda: from_matrix([[40, 60], [60, 40]]),
            "critical",
        ),
        (
            "labels-look-mixed-up",
            lambda: from_matrix([[400, 600, 0], [0, 400, 600], [600, 0, 400]]),
            None,
            lambda: from_matrix([[330, 670, 0], [0, 330, 670], [670, 0, 330]]),
            "critical",
        ),
        (
            "f1-flatters",
            lambda: from_matrix([[170, 30], [30, 370]]),
            None,
            lambda: from_matrix([[70, 30], [30, 370]]),
            "warning",
        ),
        (
            "class-never-predicted",
            lambda: from_matrix([[100, 0], [19, 0]]),
            "warning",
            lambda: from_matrix([[100, 0], [20, 0]]),
            "critical",
        ),
        ("weak-classes", lambda: with_weak_class(501), None, lambda: with_weak_class(500), "warning"),
        ("weak-classes", lambda: with_weak_class(2, scale=4), None, lambda: with_weak_class(50, scale=100), "warning"),
        (
            "too-few-examples",
            lambda: from_matrix([[100, 0], [0, 20]]),
            None,
            lambda: from_matrix([[100, 0], [0, 19]]),
            "warning",
        ),
        (
            "too-few-examples",
            lambda: from_matrix(np.diag([50, 50, 3])),
            "note",
            lambda: from_matrix(np.diag([50, 50, 2])),
            "warning",
        ),
        ("rows-left-out", lambda: left_out(49), "note", lambda: left_out(50), "warning"),
        ("miscalibrated", lambda: stating(0.529), None, lambda: stating(0.53), "warning"),
        ("miscalibrated", lambda: stating(0.6, scale=1), None, lambda: stating(0.6, scale=10), "warning"),
        ("scores-contradict-labels", lambda: contradicting(9), "note", lambda: contradicting(10), "warning"),
        ("better-threshold", lambda: with_threshold_gain(95), None, lambda: with_threshold_gain(96), "note"),
        (
            "scores-look-inverted",
            lambda: reportgen.audit([0, 1], [0, 1], score=[0.6, 0.4]),
            None,
            lambda: reportgen.audit([0, 1], [0, 1], score=[0.6, 0.4], count=[30, 30]),
            "critical",
        ),
        ("uneven-weights", lambda: weighing(12), None, lambda: weighing(13), "note"),
        ("too-few-clusters", lambda: in_clusters(20), None, lambda: in_clusters(19), "warning"),
    ],
)
def test_rules_on_both_sides_of_their_thresholds(finding, short, severity_short, reached, severity):
    assert [getattr(findings(audit()).get(finding), "severity", None) for audit in (short, reached)] == [
        severity_short,
        severity,
    ]


def test_a_nearly_perfect_score_never_reads_as_perfect():
    assert "Accuracy is 99.9999" in from_matrix([[999_999, 1], [0, 1_000_000]]).verdict


@pytest.mark.parametrize(
    ("lost", "ignored", "severity"),
    [(24, 25, "warning"), (24, 0, "warning"), (0, 25, "note"), (3, 25, "note"), (3, 40, "warning"), (4, 0, "note")],
)
def test_ignored_rows_neither_hide_a_loss_nor_are_one(lost, ignored, severity):
    truth = [None] * lost + ["skip"] * ignored + list("ab" * 50)[: 100 - lost - ignored]
    report = reportgen.audit(truth, list("aabb" * 25), ignore=["skip"] if ignored else None)
    finding = findings(report)["rows-left-out"]
    assert finding.severity == severity
    assert (f"no true label ({lost} rows)" in finding.text) == bool(lost and ignored)
