"""All the figures of one model."""

from collections.abc import Sequence

from reportgen.metrics import catalog, label_sets
from reportgen.metrics.baselines import count_baselines
from reportgen.metrics.counts import CountMetrics
from reportgen.metrics.groups import GroupCells, group_results
from reportgen.metrics.ordinal import ordinal_kappas
from reportgen.metrics.sample import Sample
from reportgen.metrics.scores import ScoreMetrics
from reportgen.predictions import Predictions
from reportgen.results import ModelResult, Settings


class ModelMetrics:
    """`cells` are `predictions` collapsed. `asked` holds the ids of the metrics that requirements name."""

    def __init__(
        self,
        predictions: Predictions,
        cells: Predictions,
        index: int,
        settings: Settings,
        level: float | None,
        asked: Sequence[str] = (),
    ) -> None:
        self.index, self.settings, self.asked = index, settings, asked
        self.invalid = predictions.invalid[index] if predictions.invalid else 0
        self.counts = CountMetrics(Sample(cells, index), level)
        self.scores = None
        if predictions.models[index].scores is not None:
            self.scores = ScoreMetrics(
                predictions, index, settings, level, [*settings.top_k, *catalog.top_ks_in(asked)]
            )

    def result(self, partitions: list[list[GroupCells]], asked_of_groups: Sequence[str] = ()) -> ModelResult:
        counts, sample = self.counts, self.counts.sample
        cells, betas = sample.cells, [*self.settings.beta, *catalog.betas_in(self.asked)]
        classes = counts.classes(catalog.class_metrics(betas))
        metrics = counts.overall(catalog.overall_metrics(betas, sample.multilabel, sample.unanswered))
        baselines = count_baselines(sample)
        if cells.positive is not None:
            metrics |= classes[cells.labels[cells.positive]].metrics
        if self.settings.ordinal:
            metrics |= ordinal_kappas(sample, counts.level)
        if self.scores:
            metrics |= self.scores.overall
            baselines |= self.scores.baselines
            for label, ranked in self.scores.by_class.items():
                classes[label].metrics.update(ranked)
        groups, gaps = group_results(partitions, self.index, counts.level, self.settings.min_group, asked_of_groups)
        return ModelResult(
            name=cells.models[self.index].name,
            confusion=counts.confusion(),
            metrics=metrics,
            baselines={name: float(value) for name, value in baselines.items()},
            classes=classes,
            groups=groups,
            gaps=gaps,
            scores=self.scores.result() if self.scores else None,
            overlaps=label_sets.overlaps(sample, counts.whole) if sample.multilabel else [],
            swaps=label_sets.swaps(sample, counts.whole) if sample.multilabel else [],
            invalid_answers=self.invalid,
        )
