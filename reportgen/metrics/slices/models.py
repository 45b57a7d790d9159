"""The scan of each model, and of the audited one against each of the others."""

from msgspec.structs import replace

from reportgen.metrics.figures import Figures
from reportgen.metrics.slices.inquiry import Subject
from reportgen.metrics.slices.questions import MOST_CLASSES
from reportgen.metrics.slices.scan import weak_slices
from reportgen.predictions import Predictions
from reportgen.results import Scan, Settings


def with_slices(figures: Figures, rows: Predictions, settings: Settings) -> Figures:
    """The claims about the audited model share one allowance of false ones."""
    assert rows.features is not None
    names, alpha = [model.name for model in figures.models], (1 - settings.level) / len(figures.models)
    subjects = [Subject(rows, position, None, settings, alpha) for position in range(len(names))]
    found = list(map(weak_slices, subjects))
    models = [replace(model, slices=own.slices) for model, own in zip(figures.models, found, strict=True)]
    subject, (_, has_more, are_repeats), comparisons = subjects[-1], found[-1], []
    for pair in figures.comparisons:
        if pair.b == names[-1]:
            rivalry = Subject(rows, len(names) - 1, names.index(pair.a), settings, alpha)
            pair = replace(pair, slices=weak_slices(rivalry).slices)
        comparisons.append(pair)
    scan = Scan(
        n=rows.n,
        columns=list(dict.fromkeys(feature.column for feature in rows.features.searched)),
        texts=[feature.column for feature in rows.features.searched if feature.measure],
        set_aside=rows.features.set_aside,
        most_classes=MOST_CLASSES
        if len(subject.questions) > MOST_CLASSES and len(rows.labels) != MOST_CLASSES
        else None,
        has_more=has_more,
        repeats=[*filter(None, [subject.key.column])]
        if subject.key and are_repeats and not subject.key.is_given
        else None,
    )
    return figures._replace(models=models, comparisons=comparisons, scan=scan)
