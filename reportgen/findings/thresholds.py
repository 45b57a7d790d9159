"""Every threshold that a judgement rests on. Shares are absolute: 0.05 is five points."""

# Accuracy and F1 disagree when they are this far apart, and badly so from the second.
DISAGREEMENT = 0.05
SEVERE_DISAGREEMENT = 0.20
# A class is weak when its F1 is this far below micro F1, and its whole interval the second distance.
WEAK_CLASS = 0.25
WEAK_CLASS_FOR_CERTAIN = 0.10
# A class needs this many rows for its figures to mean much, and the second for its intervals to hold.
FEW_ROWS = 20
TOO_FEW_FOR_INTERVALS = 3
# An interval for accuracy that is this wide supports no verdict.
USELESS_INTERVAL = 0.40
# Estimates of how many more rows are needed aim for this margin either side of a recall.
WANTED_MARGIN = 0.10
# Renaming the predicted classes must gain this much accuracy for the labels to look mixed up.
MISMATCH_GAIN = 0.30
# Skill is little while MCC is below this, and balanced accuracy within the second times that of guessing.
LITTLE_SKILL = 0.20
LITTLE_SKILL_RATIO = 1.25
# Scores rank the cases well from this ROC AUC.
GOOD_RANKING = 0.70
# A model is far dearer than one answer for every row from this ratio.
FAR_DEARER = 1.25
# Below this precision, "only" so many predictions are right.
LOW_PRECISION = 0.8
# Missing answers fall on one class when it lacks them this many times as often as the others.
UNEVEN_BLANKS = 3
RARE_CLASS = 0.10
# A step from accuracy to F1 that is smaller than this is not worth naming classes for.
NOTABLE_STEP = 0.005
# Classes are of similar size up to this ratio.
SIMILAR_SIZES = 1.5
# Labels are sparse when more than this share of them is absent.
SPARSE_LABELS = 0.75
# A group fails badly when it is right in under this share of a class, and at most this share as often as another
# group. The gap must be the second, and the third for certain.
FAILING_GROUP = 0.5
FAILING_GROUP_GAP = 0.30
FAILING_GROUP_FOR_CERTAIN = 0.15
# A slice fails badly as a group does, if it also holds this share of the rows.
FAILING_SLICE_SIZE = 0.01
# It leads the verdict of a model that looks poor anyway only with this share of those errors.
MOST_ERRORS = 0.5
# With a change over time, a class is named if it moved this many times as far, and the mix if it gave the second share.
CLASS_MOVES_MORE, PART_OF_MIX = 2, 0.2
# A real gap is slight when it is under this for certain, and one group's errors are under the second times the other's.
SLIGHT_GAP = 0.02
SLIGHT_ERROR_RATIO = 1.25
# An intersection has a finding of its own when it is, for certain, this much worse than its columns show alone.
INTERSECTION_ADDS = 0.05
# A real gap in ROC AUC between groups is reported from this size.
RANKING_GAP = 0.05
# A model has next to one answer when it gives the others under this share of the times that they are true.
NEXT_TO_NOTHING = 0.1
# Base rates explain a gap when they alone would open this much of it.
EXPLAINED_BY_BASE_RATES = 0.75
FEW_CLUSTERS = 20
MANY_ROWS_LEFT_OUT = 0.05
# Only a large file's first rows are searched for repeated ids, so this many is many whatever its size.
MANY_REPEATS = 10_000
UNEVEN_WEIGHTS = 0.5
# Probabilities are off by this much on average and clearly by the second, or clearly by the third in one bin.
MISCALIBRATION = 0.03
MISCALIBRATION_FOR_CERTAIN = 0.005
MISCALIBRATED_BIN = 0.15
# Or recalibration changes the odds of a low or a high probability by this factor.
MISCALIBRATED_ODDS = 1.25
# The overall odds, or the slope, are named as the fault from this factor, and a ratio is quoted from the second.
NAMED_MISCALIBRATION = 1.1
NOTABLE_FOLD = 1.5
# The highest bins together are off when they lie this many standard errors from what they state.
TAIL_ERRORS = 4
QUOTABLE_PROBABILITY = 0.001
MANY_CONTRADICTIONS = 0.01
# Another threshold is worth naming if it adds this much F1, or multiplies it by the second where ours was the default.
THRESHOLD_GAIN = 0.05
THRESHOLD_FACTOR = 2
# The F1 of a large class barely moves, so it is also enough to spare this share of the errors of our default.
ERRORS_SPARED = 0.25
# A best F1 that flags this share of the other rows is little more than flagging everything.
NEARLY_ALL = 0.8
# A share that is right has fallen notably by the first, or by less if the errors grow by the ratio. It has fallen
# much by the second with that ratio or once the errors double, and far by the third if they double too.
NOTABLE_FALL, LARGE_FALL, FAR_FALL = 0.01, 0.03, 0.15
NOTABLE_ERROR_RATIO = 1.15
# A fold looks leaked if the usual ones have this many times its errors.
LEAKED_ERROR_RATIO = 4
# Two test sets have the same weights if each class's total agrees to within this share, once rescaled.
SAME_WEIGHTS = 1e-6
# A finding tells of this many changes over time, and counts the rest.
CHANGES_TOLD = 3


def reaches(value: float, threshold: float) -> bool:
    """Rounded, so that a value on the threshold does not fall short by its last bit."""
    return round(value, 12) >= threshold


def is_notable_fall(high: float, low: float) -> bool:
    return reaches(high - low, NOTABLE_FALL) or 1 - low > NOTABLE_ERROR_RATIO * (1 - high)


def is_large_fall(high: float, low: float) -> bool:
    ratio = NOTABLE_ERROR_RATIO if reaches(high - low, LARGE_FALL) else 2
    return reaches(high - low, FAR_FALL) or 1 - low > ratio * (1 - high)


def falls_far(high: float, low: float) -> bool:
    return reaches(high - low, FAR_FALL) and 1 - low >= 2 * (1 - high)
