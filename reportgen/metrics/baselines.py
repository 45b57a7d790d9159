"""What a model with no skill would score on the same truth. A share is that of the rows that truly have a class."""

from typing import Any

import numpy as np

from reportgen.arrays import Floats, add_up
from reportgen.predictions import Predictions


def class_baselines(cells: Predictions, shares: Floats) -> dict[str, float]:
    by_chance = 1 / np.count_nonzero(shares)
    return {"accuracy": shares.max(), "balanced_accuracy": by_chance, "macro_f1": by_chance, "kappa": 0.0, "mcc": 0.0}


def label_set_baselines(cells: Predictions, shares: Floats) -> dict[str, float]:
    assert cells.mass is not None
    return {
        "accuracy": add_up(cells.truth, cells.mass).max() / cells.mass.sum(),
        "hamming_loss": np.minimum(shares, 1 - shares).mean(),
        "micro_f1": _f1_of_always(shares.mean()),
        "macro_f1": _f1_of_always(shares).mean(),
    }


def positive_baselines(share: float, flagged_share: float) -> dict[str, float]:
    return {"f1": _f1_of_always(share), "precision": share, "recall": flagged_share}


def _f1_of_always(share: Any) -> Any:
    return 2 * share / (1 + share)
