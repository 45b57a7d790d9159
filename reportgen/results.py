"""The results of an audit: aggregates only, and all that any output needs."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from reportgen.exceptions import InputError

FORMAT = 1
# In place of a value: all the groups that are too small to be named.
POOLED = "(small groups)"
# And the rows whose cell in a group column is empty.
MISSING_GROUP = "(missing)"

Count = Annotated[int, Meta(ge=0)] | Annotated[float, Meta(ge=0)]
Cell = tuple[str, str | None, Count]
Severity = Literal["critical", "warning", "note"]
Verdict = Literal["better", "worse", "trade-off", "cannot tell"]
GapId = Literal[
    "accuracy",
    "demographic_parity",
    "equal_opportunity",
    "predictive_equality",
    "equalised_odds",
    "adjusted_accuracy",
    "adjusted_recall",
    "adjusted_false_positive_rate",
]
# An ISO date, or one of the numbers that stand for time.
Moment = str | int | float
Shape = Literal["step", "gradual", "unclear"]
RuleKind = Literal["value", "change", "gap"]
TaskId = Literal["binary", "multiclass", "multilabel"]
ErrorKind = Literal["errors", "misses", "false_alarms"]
Reason = Literal["truth", "prediction", "errors", "score", "output", "identifier", "lists", "ambiguous", "constant"]


class Record(msgspec.Struct, frozen=True, gc=False):
    pass


class Estimate(Record, frozen=True, omit_defaults=True):
    """A value with its interval. Where the value is undefined it is null, and `reason` says why."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None

    @property
    def or_zero(self) -> float:
        return self.value or 0.0

    @property
    def at_least(self) -> float:
        return self.or_zero if self.low is None else self.low

    @property
    def at_most(self) -> float:
        return self.or_zero if self.high is None else self.high


class ClassResult(Record, frozen=True):
    """One class against the rest. Counts are sums of weights, if any; `rows` never is.

    A row with no answer is a miss if it has the class, and else `unanswered`: never a true negative.
    """

    support: Count
    tp: Count
    fp: Count
    fn: Count
    tn: Count
    rows: Count
    metrics: dict[str, Estimate]
    unanswered: Count = 0

    @property
    def predicted(self) -> float:
        return self.tp + self.fp

    @property
    def others(self) -> float:
        return self.fp + self.tn + self.unanswered

    @property
    def total(self) -> float:
        return self.tp + self.fp + self.fn + self.tn + self.unanswered


GapPair = Literal["widest", "large", "clearest", "reference"]


class Group(Record, frozen=True, omit_defaults=True):
    """`uncompared` has the metric and class of each error rate that rests on too few of a judged group's rows."""

    by: dict[str, str]
    n: int
    too_small: bool
    confusion: list[Cell]
    metrics: dict[str, Estimate]
    classes: dict[str, ClassResult]
    uncompared: list[tuple[str, str | None]] = []


class Gap(Record, frozen=True):
    """The difference in a rate between two groups of the same columns: the widest, unless `pair` says otherwise.

    `rates` are those of the highest and the lowest group, and `expected` what their mixes of true classes alone would
    give. An adjusted gap is net of that. `further` has other pairs for the same rate. `also_worse` names the other
    groups that are clearly worse than the better of these two.
    """

    id: GapId
    metric: str
    label: str | None
    highest: dict[str, str]
    lowest: dict[str, str]
    difference: Estimate
    significant: bool
    comparisons: int
    pair: GapPair = "widest"
    rates: tuple[float, float] | None = None
    expected: tuple[float, float] | None = None
    also_worse: list[dict[str, str]] = []
    further: "list[Gap]" = []


class Curve(Record, frozen=True):
    """Thinned curves of one class: (false positive rate, recall) and (recall, precision)."""

    label: str
    roc: list[tuple[float, float]]
    precision_recall: list[tuple[float, float]]


class CalibrationBin(Record, frozen=True):
    weight: Count
    stated: float
    observed: Estimate


class Recalibration(Record, frozen=True):
    """`p` tests the line of logistic recalibration against perfect calibration.

    Each example is a stated probability, low and then high, with the frequency that the line gives it.
    """

    p: float | None
    examples: list[tuple[float, float]]


class Threshold(Record, frozen=True):
    """A score of `threshold` or more predicts the label, as --threshold takes it. Null means that nothing is flagged.

    Where the scores were given for the other class, `score_for` names it, and such a score predicts that one.
    """

    goal: Literal["f1", "f2", "recall", "precision", "cost"]
    label: str
    threshold: float | None
    tp: Count
    fp: Count
    fn: Count
    score_for: str | None = None


class ScoreResult(Record, frozen=True):
    """`sums` holds the totals from which the score metrics are worked.

    `label` is the class whose ranking the overall figures are. It is null where they are means, or undefined.
    """

    kind: Literal["positive", "classes", "confidence"]
    probabilities: bool
    n: int
    contradictions: int
    sums: dict[str, float]
    curves: list[Curve]
    calibration: list[CalibrationBin]
    thresholds: list[Threshold]
    auc_error_bound: float | None = None
    label: str | None = None
    recalibration: Recalibration | None = None


class Overlap(Record, frozen=True, array_like=True):
    """How many rows had this many right, wrongly added and missed labels, and whether they had a prediction."""

    tp: int
    fp: int
    fn: int
    count: Count
    answered: bool

    @property
    def exact(self) -> bool:
        return self.answered and not self.fp + self.fn


class Condition(Record, frozen=True, omit_defaults=True):
    """A column has one of the `values`, where null is missing, or is within the bounds, where a date is ISO text.

    `other_than` has the column's other values, if they are fewer. With a `measure`, the bounds are those of that.
    """

    column: str
    values: list[str | None] | None = None
    above: int | float | str | None = None
    at_most: int | float | str | None = None
    other_than: list[str | None] | None = None
    measure: Literal["length"] | None = None
    unit: str | None = None


class Slice(Record, frozen=True):
    """The rows that meet all the conditions and, with a `label`, that have it (misses) or lack it (false alarms).

    `n` and `errors` count rows, and all else is weighted. The limits allow for the search. `expected` is the error
    rate that the true classes would give or, in a comparison, that of the other model, and `elsewhere`
    is the error rate outside the slice. `base_rates` are the shares of
    such rows under the conditions and overall, and `is_scarce` says that the first is low enough to explain the errors.
    `is_foreseen` says that the model's own probabilities expect that many misses.
    """

    conditions: Annotated[list[Condition], Meta(min_length=1)]
    label: str | None
    n: int
    errors: int
    error_rate: Estimate
    expected: float
    elsewhere: float
    kind: ErrorKind
    share_of_rows: float
    share_of_errors: float
    base_rates: tuple[float, float] | None
    is_scarce: bool
    is_foreseen: bool

    @property
    def is_explained(self) -> bool:
        return self.is_scarce or self.is_foreseen

    @property
    def is_slight(self) -> bool:
        """Whether it has under a quarter more errors than expected, and loses under a quarter of the right rows."""
        return self.error_rate.or_zero - self.expected < min(self.expected, 1 - self.expected) / 4


class Scan(Record, frozen=True):
    """What was searched for slices: `n` rows, which on Spark may be a sample, and at most so many classes.

    `texts` are those of the `columns` of which only the length was used.
    `repeats` names the column by which rows were found to err together. If it is empty, they agree in all columns.
    """

    n: int
    columns: list[str]
    texts: list[str]
    set_aside: dict[str, Reason]
    most_classes: int | None
    has_more: bool
    repeats: list[str] | None


class Period(Record, frozen=True):
    """`end` is the last day or number in it. A period that is too small to describe has no metrics or classes."""

    start: Moment
    end: Moment
    n: int
    metrics: dict[str, Estimate]
    classes: dict[str, ClassResult]


class Shift(Record, frozen=True):
    """A change over time, in the errors within the true classes or in the mix of those. `at` is its first day.

    `earliest` and `latest` are the interval for a step's time, or the ends of a gradual change. `by_mix` is the
    change in accuracy that the mix of classes alone explains. `labels` are the classes that clearly changed, and
    `is_of_class` says that the first of them shows it better than all errors do. `rivals` are the other models'
    accuracies in the stretch after.
    """

    what: Literal["errors", "class_mix"]
    at: Moment
    shape: Shape
    earliest: Moment
    latest: Moment
    before: Period
    after: Period
    by_mix: float
    labels: list[str]
    is_of_class: bool
    rivals: dict[str, Estimate] = {}

    @property
    def mix_helps(self) -> bool:
        return self.by_mix > 0


class Dips(Record, frozen=True):
    """`count` bad times that come and go, or bad `weekdays` from Monday as 0. `low` pools them, and `rest` all others.

    `worst` are a few of them, in their order in time. They are exceptional if far beyond how the other times vary.
    """

    count: int
    worst: list[Period]
    weekdays: list[int]
    low: Period
    rest: Period
    is_exceptional: bool


class Oddity(Record, frozen=True):
    """The accuracy, or the recall of `label`, in a fold that differs beyond chance and in the folds that do not."""

    label: str | None
    own: float
    others: float

    @property
    def rates(self) -> tuple[float, float]:
        return self.own, self.others


class FoldResult(Record, frozen=True):
    """`lacks` are the true classes that occur only in other folds. `classes` have counts, and no metrics."""

    name: str
    n: int
    metrics: dict[str, Estimate]
    stands_out: Oddity | None = None
    lacks: list[str] = []
    classes: dict[str, ClassResult] = {}


class Spread(Record, frozen=True):
    """Of a metric over the `folds` in which it is defined. `sd` divides by one less than their number."""

    folds: int
    mean: float
    sd: float
    lowest: float
    highest: float


class ModelResult(Record, frozen=True):
    """`threshold` is the one by which the predictions were derived from scores, if there was just one.

    `threshold_is_default` says that reportgen chose how to derive them, for two classes or for label sets.
    """

    name: str
    confusion: list[Cell]
    metrics: dict[str, Estimate]
    baselines: dict[str, float]
    classes: dict[str, ClassResult]
    groups: list[Group] = []
    gaps: list[Gap] = []
    scores: ScoreResult | None = None
    overlaps: list[Overlap] = []
    swaps: list[Cell] = []
    invalid_answers: Annotated[int, Meta(ge=0)] = 0
    threshold: float | None = None
    threshold_is_default: bool = False
    periods: list[Period] = []
    changes: list[Shift] = []
    dips: Dips | None = None
    folds: list[FoldResult] = []
    fold_spread: dict[str, Spread] = {}
    slices: list[Slice] = []


class Change(Record, frozen=True):
    """b − a for one class's F1 or one group's accuracy. `worse` allows for how many were compared.

    An average is taken anew on both sides, without the classes in `left_out`, which only one of them counted.
    """

    label: str | None
    by: dict[str, str] | None
    difference: Estimate
    worse: bool


class Comparison(Record, frozen=True):
    """Model b against model a on the same rows. `metrics` are estimates of b − a.

    In a trade-off, `break_even` is the number of false alarms that one miss must be worth for the two to tie.
    `by_f1_alone` marks a verdict of the first release, which weighed no costs, scores or kinds of error.
    `slices` are those in which b got worse.
    """

    a: str
    b: str
    mcnemar_p: float
    fixed: int
    broken: int
    verdict: Verdict
    judged_by: str
    metrics: dict[str, Estimate]
    classes: list[Change]
    groups: list[Change]
    break_even: float | None = None
    by_f1_alone: bool = True
    slices: list[Slice] = []


class Finding(Record, frozen=True):
    """`label_positions` are the character ranges of `text` that quote the user's own labels."""

    id: str
    severity: Severity
    text: str
    label_positions: list[tuple[int, int]] = []


class Requirement(Record, frozen=True):
    """A rule over one or many values. `weakest` is the one furthest from meeting it.

    A change is `against` a compared model, or the baseline if that is null. A gap lies between `by` and the `other`
    group. `ends` are the two figures behind either: first that of `against` or `other`. `left_out` is a move's.
    The rule is not certain if it spans classes or groups of the baseline that are `gone`, or if a `small_group`
    fails it without decisive evidence.
    """

    rule: str
    met: bool
    certain: bool
    metric: str
    label: str | None
    by: dict[str, str] | None
    weakest: Estimate
    checked: int
    failed: int
    kind: RuleKind = "value"
    ends: tuple[float, float] | None = None
    against: str | None = None
    paired: bool = False
    other: dict[str, str] | None = None
    left_out: list[str] = []
    gone: list[str | dict[str, str]] = []
    small_group: dict[str, str] | None = None


class Move(Record, frozen=True):
    """A figure in the baseline and now. The interval is unpaired, and `is_clear` allows for how many were compared."""

    metric: str
    label: str | None
    by: dict[str, str] | None
    before: Estimate
    after: Estimate
    difference: Estimate
    is_clear: bool
    left_out: list[str] = []


class Baseline(Record, frozen=True):
    """What is kept of the results that this audit was compared with. Its classes have today's names.

    `classes` gives each true class's rows and support, and `other_classes` names those that this audit lacks.
    `groups` gives the rows of each group that both have. `gone_groups` names the large ones that this audit lacks,
    though it has their columns.
    """

    sha256: str
    created: str
    n: Annotated[int, Meta(gt=0)]
    level: Annotated[float, Meta(gt=0, lt=1)]
    weighted: bool
    classes: dict[str, tuple[Count, Count]]
    other_classes: list[str]
    groups: list[tuple[dict[str, str], int]]
    changes: list[Move]
    gone_groups: list[dict[str, str]] = []
    positive: str | None = None


class Input(Record, frozen=True):
    """A file's base name and hash. For data in memory, the hash is that of the rows as counted."""

    role: Literal["predictions", "truth_file", "proba", "names", "memory"]
    name: str
    sha256: str


class Source(Record, frozen=True):
    """`reading` says in few words what was read for each role, such as the truth.

    `ignored` counts those of the rows left out that the user asked to leave out. `repeated_ids` gives, for a column
    of ids whose rows were taken as independent, how many rows repeat an earlier id. `unused_columns` counts those
    that a scan could have searched.
    """

    command: Literal["audit", "compare", "scenario"]
    inputs: list[Input]
    options: dict[str, Any]
    rows_read: int
    left_out: dict[str, int]
    interpretations: list[str]
    reading: dict[str, str] = {}
    notes_sha256: str | None = None
    ignored: int = 0
    repeated_ids: dict[str, int] = {}
    unused_columns: int = 0


class Heading(Record, frozen=True):
    title: str | None = None
    model: str | None = None
    dataset: str | None = None
    author: str | None = None
    notes: str | None = None


class Sampling(Record, frozen=True):
    """`copies` is how often each case occurs, where folds were taken for runs over the same cases."""

    level: Annotated[float, Meta(gt=0, lt=1)]
    weighted: bool
    effective_n: float
    clusters: int | None
    copies: int = 1

    @property
    def are_plain_rows(self) -> bool:
        return not self.weighted and self.clusters is None and self.copies == 1


class Settings(Record, frozen=True):
    """The options that the figures rest on, given or not. Groups of fewer than `smallest_named` rows were pooled."""

    level: float
    beta: tuple[float, ...]
    top_k: tuple[int, ...]
    ordinal: bool
    bins: int
    target_recall: float
    target_precision: float
    miss_cost: float | None
    alarm_cost: float | None
    min_group: int
    smallest_named: int
    strict: bool
    reference_group: tuple[str, ...] = ()
    judge_by: str | None = None
    period: str | None = None

    @property
    def has_costs(self) -> bool:
        return self.miss_cost is not None or self.alarm_cost is not None

    @property
    def costs(self) -> tuple[float, float]:
        """Of a miss and of a false alarm. One that is not given is 1."""
        return 1.0 if self.miss_cost is None else self.miss_cost, 1.0 if self.alarm_cost is None else self.alarm_cost

    def cost(self, misses: float, alarms: float) -> float:
        miss, alarm = self.costs
        return miss * misses + alarm * alarms


# The first release saved only the options that differed from these. They never change.
_FIRST_SETTINGS = Settings(0.95, (), (), False, 15, 0.9, 0.9, None, None, 30, 1, False)


class Results(Record, frozen=True):
    """An audit by reportgen. The last model is the one audited; `sampling` is null in a scenario.

    `period` is the length of the models' periods, such as "month", if they are of dates.
    """

    format: Literal[1]
    task: TaskId
    n: int
    labels: Annotated[list[str], Meta(min_length=1)]
    positive: str | None
    models: Annotated[list[ModelResult], Meta(min_length=1)]
    comparisons: list[Comparison]
    findings: list[Finding]
    requirements: list[Requirement]
    sampling: Sampling | None
    heading: Heading
    source: Source
    created: Annotated[str, Meta(pattern=r"^\d{4}-\d\d-\d\d$")]
    versions: dict[str, str]
    settings: Settings = _FIRST_SETTINGS
    period: str | None = None
    scan: Scan | None = None
    baseline: Baseline | None = None

    @property
    def audited(self) -> ModelResult:
        return self.models[-1]

    @property
    def weighted(self) -> bool:
        return bool(self.sampling and self.sampling.weighted)

    @property
    def unmet(self) -> list[Requirement]:
        return [rule for rule in self.requirements if not rule.met or (self.settings.strict and not rule.certain)]


class SavedRun(Record, frozen=True):
    """Results as they were opened to serve as a baseline."""

    results: Results
    sha256: str


def to_json(results: Results) -> bytes:
    return msgspec.json.format(msgspec.json.encode(results), indent=1) + b"\n"


def from_json(content: str, name: str) -> Results:
    class Versioned(msgspec.Struct):
        format: int
        settings: Any = None

    try:
        saved = msgspec.json.decode(content, type=Versioned)
        if saved.format > FORMAT:
            raise InputError(
                f"{name} is in results format {saved.format}, and this reportgen reads up to format {FORMAT}. "
                "Install a newer reportgen to open it."
            )
        results = msgspec.json.decode(content, type=Results)
        return results if saved.settings else _completed(results)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{name} is not a reportgen results file ({error}). Make one with: reportgen audit FILE -o results.json"
        ) from None


def _completed(results: Results) -> Results:
    """Results of the first release, with what it left implicit."""

    def labelled(scores: ScoreResult | None) -> ScoreResult | None:
        is_of_one_class = scores and scores.curves and "positives" in scores.sums
        return replace(scores, label=scores.curves[0].label) if scores and is_of_one_class else scores

    return replace(
        results,
        settings=msgspec.convert(msgspec.structs.asdict(_FIRST_SETTINGS) | results.source.options, Settings),
        models=[replace(model, scores=labelled(model.scores)) for model in results.models],
    )


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Results)}
