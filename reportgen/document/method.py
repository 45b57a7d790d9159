"""What was read and how it was measured: enough to repeat the audit."""

import json
from typing import Any

from reportgen.document.blocks import Block, Bullets, Code, Fold, Heading, Paragraph
from reportgen.exceptions import shell_word
from reportgen.findings.diagnosis import Diagnosis
from reportgen.metrics.proportions import EXACT_BELOW
from reportgen.options import flag_name
from reportgen.results import Input, Results, Sampling
from reportgen.text import printable
from reportgen.wording.sentences import Sentences

MOST_INPUTS, MOST_CLASSES_NAMED = 5, 10
_PROGRAMS = {"python": "Python", "numpy": "NumPy"}


def command_line(results: Results) -> str:
    """The audit as a shell command. Users' text stays text, and the command is the same on every system."""
    source = results.source
    names = [entry.name for entry in source.inputs if entry.role == "predictions"]
    names = ["-" if name == "standard input" else f"./{name}" if name.startswith("-") else name for name in names]
    if len(names) > MOST_INPUTS and source.command == "audit":
        names = ["FOLDER"]
    words = ["reportgen", source.command, *(names or ([] if source.command == "scenario" else ["FILE"]))]
    for name, value in source.options.items():
        flag = flag_name(name)
        for text in _option_texts(name, value):
            words += [flag] if text is None else [f"{flag}={text}"] if text.startswith("-") else [flag, text]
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


def provenance_blocks(results: Results, say: Sentences, complete: bool) -> list[Block]:
    inputs = results.source.inputs
    versions = {name: printable(f"{_PROGRAMS.get(name, name)} {version}") for name, version in results.versions.items()}
    made = say.made(
        results.created, versions.pop("reportgen", "reportgen"), list(versions.values()) if complete else []
    )
    blocks: list[Block] = [Paragraph(made, "aside"), Code(command_line(results))]
    if inputs:
        what = say.hash_of_memory() if inputs[0].role == "memory" else say.hash_of_files()
        blocks += [Paragraph(what, "aside"), Code(_hash_lines(inputs[:MOST_INPUTS]))]
    if (rest := inputs[MOST_INPUTS:]) and complete:
        blocks.append(Fold(say.more_files(len(rest)), [Code(_hash_lines(rest))]))
    elif rest:
        blocks.append(Paragraph(say.files_elsewhere(len(rest)), "aside"))
    return blocks


def could_scan(results: Results, say: Sentences) -> list[str]:
    return [say.could_scan(results.source.unused_columns)] if results.source.unused_columns else []


def method_blocks(d: Diagnosis, say: Sentences) -> list[Block]:
    results, source = d.results, d.results.source
    provenance = provenance_blocks(results, say, complete=True)
    if results.sampling is None:
        return [Paragraph(say.no_evidence()), *provenance]
    are_named = len(results.models) == 1 and not results.heading.model and 1 < len(results.labels) <= MOST_CLASSES_NAMED
    used = say.rows_used(results.n, source.rows_read, results.labels if are_named else [])
    left_out = [say.left_out(count, reason) for reason, count in source.left_out.items()]
    return [
        Paragraph(used if results.n > 1 else say.one_row()),
        Bullets([*left_out, *map(printable, source.interpretations), *could_scan(results, say)]),
        *(_intervals(d, say, results.sampling) if d.sampled else []),
        Heading(say.repeating()),
        *provenance,
    ]


def _intervals(d: Diagnosis, say: Sentences, sampling: Sampling) -> list[Block]:
    methods = [say.of_rates(EXACT_BELOW), say.of_averages()]
    if "roc_auc" in d.metrics:
        methods.append(say.of_rankings())
    if d.model.gaps:
        methods.append(say.of_gaps())
    if d.results.comparisons:
        methods.append(say.of_differences())
    if sampling.weighted:
        methods.append(say.of_weights(round(sampling.effective_n)))
    return [Heading(say.intervals()), Paragraph(say.assumptions(sampling.clusters, sampling.copies)), Bullets(methods)]
