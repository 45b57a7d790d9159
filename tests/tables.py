"""Seeded predictions, the figures that scikit-learn gives for them, and the options that a message suggests."""

import json
import re
import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics as sk

import reportgen
from tests.helpers import confusion, value


@dataclass
class Model:
    """`chances` has one column a class. With two classes, the second is predicted from `cut` upwards."""

    classes: np.ndarray
    true: np.ndarray
    chances: np.ndarray
    cut: float = 0.5

    @classmethod
    def random(cls, seed, classes=(0, 1), rows=120, cut=0.5):
        random, size = np.random.default_rng(seed), len(classes)
        while True:
            true = random.permutation(np.arange(rows) % size)
            chances = softmax(random.normal(size=(rows, size)) + 1.6 * np.eye(size)[true], axis=1).round(6)
            model = cls(np.array(classes), true, chances, cut)
            if len(set(model.said)) == size and 0.6 < np.mean(model.said == true) < 0.95:
                return model

    @property
    def said(self):
        return (self.score >= self.cut).astype(int) if len(self.classes) == 2 else self.chances.argmax(axis=1)

    @property
    def truth(self):
        return self.classes[self.true]

    @property
    def predictions(self):
        return self.classes[self.said]

    @property
    def score(self):
        return self.chances[:, 1]

    @property
    def confidence(self):
        return self.chances[np.arange(len(self.true)), self.said]

    def columns(self, pattern):
        return {pattern.format(label): self.chances[:, at] for at, label in enumerate(self.classes)}

    @property
    def auc(self):
        return sk.roc_auc_score(self.true, self.score if len(self.classes) == 2 else self.chances, multi_class="ovr")

    def check(self, report, scored=None):
        """The matrix is right cell by cell. So is the AUC, which must be there if `scored`, and absent if not."""
        cells = pd.crosstab(self.truth.astype(str), self.predictions.astype(str)).stack()
        assert confusion(report) == cells[cells > 0].to_dict()
        has_auc = "roc_auc" in report.results.audited.metrics
        assert scored in (None, has_auc)
        if has_auc:
            assert value(report, "roc_auc") == pytest.approx(self.auc, abs=1e-4)


def save(columns, name="data.csv", **options):
    frame = pd.DataFrame(columns)
    if name.endswith(".jsonl"):
        with open(name, "w") as file:  # noqa: PTH123
            file.writelines(json.dumps(row) + "\n" for row in frame.to_dict("records"))
    elif name.endswith(".parquet"):
        frame.to_parquet(name)
    else:
        frame.to_csv(name, **{"index": False, **options})
    return name


_VALUE = r"""('[^']*'|"[^"]*"|[^\s,]+(?:,[^\s,]+)*)"""
_SUGGESTED = re.compile(rf"(?:[Aa]dd|as in|[Gg]ive|Join them with)((?: --[a-z-]+ {_VALUE})+)")


def suggested(message):
    """The first options that a message spells out, as keywords."""
    found = _SUGGESTED.search(message)
    words, options = shlex.split(found[1].removesuffix(".")) if found else [], {}
    for flag, text in zip(words[::2], words[1::2], strict=True):
        name = flag[2:].replace("-", "_")
        options[name] = [*options.get(name, []), text] if name == "map" else text
    return options


def after_advice(data, stops=1, **options):
    """The report that following the advice leads to. There must be a stop, and at most `stops` of them."""
    for attempt in range(stops + 1):
        try:
            report = reportgen.audit(data, **options)
        except reportgen.InputError as error:
            assert attempt < stops, error
            assert suggested(str(error)), error
            options = {**options, **suggested(str(error))}
            options = {k: v for k, v in options.items() if f"in place of --{k}" not in str(error)}
        else:
            assert attempt, "it did not stop"
            return report
