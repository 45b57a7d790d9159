"""What was read and how it was measured: enough to repeat the audit."""

import json
from typing import Any

from reportgen.document.blocks import Block, Bullets, Code, Fold, Heading, Paragraph
from reportgen.errors import shell_word
from reportgen.findings.diagnosis import Diagnosis
from reportgen.metrics.proportions import EXACT_BELOW
from reportgen.options import flag_name
from reportgen.results import Input, Results
from reportgen.rounding import counted, stated_percent
from reportgen.text import label, printable

MOST_INPUTS = 5


def command_line(results: Results) -> str:
    """The audit as a shell command. Users' text stays text, and the command is the same on every system."""
    source = results.source
    names = [entry.name for entry in source.inputs if entry.role == "predictions"]
    names = ["-" if name == "standard input" else f"./{name}" if name.startswith("-") else name for name in names]
    if len(names) > MOST_INPUTS and source.command == "audit":
        names = ["FOLDER"]
    words = ["reportgen", source.command, *(names or ([] if source.command == "scenario" else ["FILE"]))]
    for name, value in source.options.items():
        for text in _option_texts(name, value):
            words += (
                [flag_name(name)]
                if text is None
                else [f"{flag_name(name)}={text}"]
                if text.startswith("-")
                else [flag_name(name), text]
            )
    return " ".join(shell_word(printable(word), windows=False) for word in words)


def _option_texts(name: str, value: Any) -> list[str | None]:
    if value is True:
        return [None]
    if name == "labels":
        return [",".join('"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text for text in value)]
    if name == "names" and not isinstance(value, str):
        return ["NAMES"]
    return [
        item if isinstance(item, str) else json.dumps(item) for item in (value if isinstance(value, list) else [value])
    ]


def _hash_lines(inputs: list[Input]) -> str:
    return "\n".join(f"{entry.sha256}  {printable(entry.name)}" for entry in inputs)


def provenance_blocks(results: Results, complete: bool) -> list[Block]:
    inputs = results.source.inputs
    others = ", ".join(
        f"{name.replace('numpy', 'NumPy').replace('python', 'Python')} {version}"
        for name, version in results.versions.items()
        if name != "reportgen"
    )
    made = f"Made on {results.created} by reportgen {results.versions.get('reportgen', '')}{f' ({others})' * complete}"
    blocks: list[Block] = [
        Paragraph(printable(f"{made}, with these options:"), "aside"),
        Code(command_line(results)),
    ]
    if inputs:
        what = (
            "SHA-256 of the data as it was counted, since it came from no file:"
            if inputs[0].role == "memory"
            else "SHA-256 of the input:"
        )
        blocks += [Paragraph(what, "aside"), Code(_hash_lines(inputs[:MOST_INPUTS]))]
    if rest := inputs[MOST_INPUTS:]:
        more = counted(len(rest), "more file")
        blocks.append(
            Fold(more, [Code(_hash_lines(rest))]) if complete else Paragraph(f"The full report lists {more}.", "aside")
        )
    return blocks


def method_blocks(d: Diagnosis) -> list[Block]:
    results, source = d.results, d.results.source
    if results.sampling is None:
        return [
            Paragraph(
                "This is a scenario: it shows what the assumed rates imply, and is no evidence about any real test."
            ),
            *provenance_blocks(results, True),
        ]
    rows = (
        f"All {results.n:,} rows were used."
        if source.rows_read == results.n
        else f"Of {source.rows_read:,} rows read, {results.n:,} were used."
    )
    reading = [printable(f"{counted(count, 'row')} left out: {reason}.") for reason, count in source.left_out.items()]
    if len(results.models) == 1 and results.heading.model is None and len(results.labels) <= 10:
        rows += f" The {'labels' if d.multilabel else 'classes'} are {', '.join(map(label, results.labels))}." * (
            len(results.labels) > 1
        )
    return [
        Paragraph(rows if results.n > 1 else "There is one row."),
        Bullets([*reading, *map(printable, source.interpretations)]),
        *([Heading("Intervals"), *_intervals(d)] if d.say.sampled else []),
        Heading("Repeating this audit"),
        *provenance_blocks(results, True),
    ]


def _intervals(d: Diagnosis) -> list[Block]:
    sampling = d.results.sampling
    assert sampling is not None
    units = "rows" if sampling.clusters is None else f"{sampling.clusters:,} clusters"
    methods = [
        "Accuracy, rates and the F-scores of one class: Wilson's interval, or Clopper and Pearson's exact one when "
        f"either side has fewer than {EXACT_BELOW} cases.",
        "Averages, kappa and other combined figures: a jackknife, which leaves out one row or cluster at a time, "
        "corrected for bias and widened to allow for an outcome that the sample has not yet shown.",
    ]
    if "roc_auc" in d.metrics:
        methods.append("ROC AUC (with DeLong's variance) and average precision: widened in the same way.")
    if d.model.gaps:
        methods.append(
            "Gaps between groups: Newcombe's interval, corrected by Bonferroni's rule for that gap's pairs of "
            "groups. The test for chance also corrects for every other gap."
        )
    if d.results.comparisons:
        methods.append("Differences between models: the jackknife of the paired difference.")
    if sampling.weighted:
        methods.append(
            "Counts are sums of weights. Intervals use effective sample sizes: "
            f"about {round(sampling.effective_n):,} rows overall."
        )
    return [
        Paragraph(
            f"A {d.say.interval_name} is built to hold the true value in {stated_percent(sampling.level)} of samples. "
            f"It assumes that the {units} were drawn independently from the population you care about, that the true "
            "labels are right, and that the model was not fitted or tuned on them."
        ),
        Bullets(methods),
    ]
