import os
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import reportgen

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "sample_data"

AWKWARD_LABELS = [
    "猫", "نعم", "$5-$10", "<unk>", "a|b", "{{x}}", "=1+1", "<script>alert(1)</script>", "*b*_i_", "\\frac{1}{0}",
    "it's \"q\"", "`tick`", "#panic()", "'''+str(1/0)+'''", "[x](y)",
]  # fmt: skip


def needs(present, reason):
    """Skip on a user's machine, but never in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def write(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def audit_text(content, name="data.csv", **options):
    return reportgen.audit(write(name, content), **options)


def from_matrix(matrix, labels=None, **options):
    return reportgen.audit(np.array(matrix), matrix=True, labels=labels, **options)


def model(report):
    return report.results.audited


def value(report, metric, label=None):
    owner = model(report) if label is None else model(report).classes[label]
    return owner.metrics[metric].value


def confusion(report):
    return {(true, predicted): count for true, predicted, count in model(report).confusion}


def findings(report):
    return {finding.id: finding for finding in report.results.findings}


def headline(report):
    return repr(report).removeprefix("<Report: ").removesuffix(">")


def notes(report):
    return " ".join(report.results.source.interpretations)


def refused(match, function, *arguments, **options):
    with pytest.raises(reportgen.InputError, match=match):
        function(*arguments, **options)


def noisy_labels(seed, rows=200, classes=3, accuracy=0.75):
    random = np.random.default_rng(seed)
    truth = random.choice(classes, rows, p=random.dirichlet(np.full(classes, 3.0)))
    return truth, np.where(random.random(rows) < accuracy, truth, random.integers(classes, size=rows))


# Every other tag parts the words on either side of it.
_INLINE = {"a", "b", "bdi", "code", "em", "i", "span", "strong"}
_READ_OR_DRAWN = {"alttext", "aria-label", "d", "style", "x", "y"}
# As floats and decimals print them. In a drawn path they follow a command's letter.
_LEAK = re.compile(r"\b[MHV]?(nan|NaN|None|inf|Infinity)[HVZa]?\b")


class _Text(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.pieces, self.tags, self.attributes = [], set(), []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += [value for name, value in attrs if name in _READ_OR_DRAWN]
        self.handle_endtag(tag)

    def handle_endtag(self, tag):
        if tag not in _INLINE:
            self.pieces.append("\n")

    def handle_data(self, data):
        if self.lasttag != "style":
            self.pieces.append(data)


def read_html(page):
    """The visible text of a page, with each cell and paragraph on a line of its own, and the tags that it uses."""
    parser = _Text(page)
    return "".join(parser.pieces), parser.tags


def leaked_values(page):
    """Each nan, None or inf in a page's text, descriptions or drawings."""
    parser = _Text(page)
    return _LEAK.findall("\n".join(["".join(parser.pieces), *parser.attributes]))


def saved_text(report, name):
    report.save(name)
    return Path(name).read_text(encoding="utf-8")
