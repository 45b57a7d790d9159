"""The findings and the verdict in words."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from reportgen.findings.diagnosis import Diagnosis
from reportgen.findings.rules import find_all
from reportgen.findings.verdict import verdict
from reportgen.results import Finding, Results
from reportgen.text import label_positions, plain, with_labels
from reportgen.wording.sentences import SHARED, Sentences

# What every sentence may use. `wording/phrases.j2` describes them.
COMMON_FACTS: dict[str, Callable[[Diagnosis], object]] = {
    "task": lambda d: d.task,
    "level": lambda d: d.results.sampling and d.results.sampling.level,
    "sampled": lambda d: d.sampled,
    "weighted": lambda d: d.results.weighted,
    "scenario": lambda d: d.results.sampling is None,
    "accuracy": lambda d: d.figure("accuracy"),
    "lead": lambda d: d.figure(d.lead_id),
    "majority": lambda d: d.majority,
    "baseline": lambda d: d.baseline,
    "one_of_several": lambda d: d.model.name if len(d.results.models) > 1 else None,
    "time_column": lambda d: str(d.results.source.options.get("time", "")),
}


def sentences_for(d: Diagnosis, house: Path | None = None) -> Sentences:
    """The shared phrases. `.of(file)` leads to the others."""
    return Sentences(SHARED, house, {name: fact(d) for name, fact in COMMON_FACTS.items()})


def saved_findings(results: Results) -> list[Finding]:
    """In the built-in wording, which anyone can verify."""
    d = Diagnosis(results)
    say = sentences_for(d).of("findings")
    worded = [(found, say(found.said)) for found in find_all(d)]
    return [Finding(found.id, found.severity, plain(text), label_positions(text)) for found, text in worded]


def shown_findings(d: Diagnosis, say: Sentences) -> list[tuple[str, str]]:
    """The severity and text of each saved finding. One that today's rules do not give stays as it was saved."""
    reworded: dict[str, list[str | None]] = defaultdict(list)
    if say.house:
        built_in, own = sentences_for(d).of("findings"), say.of("findings")
        for found in find_all(d):
            reworded[found.id].append(text if (text := own(found.said)) != built_in(found.said) else None)
    of_id = {name: iter(texts) for name, texts in reworded.items()}
    return [
        (saved.severity, next(of_id.get(saved.id, iter(())), None) or with_labels(saved.text, saved.label_positions))
        for saved in d.results.findings
    ]


def verdict_texts(d: Diagnosis, say: Sentences) -> tuple[str, list[str]]:
    """The headline, and the paragraphs that follow it."""
    own = say.of("verdict")
    headline, *paragraphs = (" ".join(filter(None, map(own, part))) for part in verdict(d))
    return headline, list(filter(None, paragraphs))
