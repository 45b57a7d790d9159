"""ROC AUC in each group, for a model whose error rates rest on a threshold that nobody chose."""

from msgspec.structs import replace

from reportgen.metrics.catalog import ROC_AUC
from reportgen.metrics.groups import split
from reportgen.metrics.measure import Plan, measure
from reportgen.metrics.task import task_of
from reportgen.predictions import Predictions
from reportgen.results import Group

# Each group's rows are sorted, so intersections and columns of more values than this are left out.
MOST_RANKED_GROUPS = 100


def with_rankings(groups: list[Group], rows: Predictions, plan: Plan) -> list[Group]:
    if not groups or not rows.models[plan.model].cut.is_default or task_of(rows).id != "binary":
        return groups
    if ROC_AUC not in plan.metrics or ROC_AUC.id in groups[0].metrics:
        return groups
    ranked = {}
    for name, column in rows.groups.items():
        if len(column.values) <= MOST_RANKED_GROUPS:
            (partition,) = split(replace(rows, groups={name: column}), 0, ())
            for by, own in measure(rows, partition, replace(plan, metrics=[ROC_AUC], listed=())):
                ranked[tuple(by.items())] = {ROC_AUC.id: own.metrics[ROC_AUC.id]}
    return [replace(group, metrics=group.metrics | ranked.get(tuple(group.by.items()), {})) for group in groups]
