"""Objectives written for XGBoost or LightGBM, whose parameters are named by custom and not for a case."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitproof.auditing.target import Target
from logitproof.language import tree

SCORES = ("y_pred", "pred", "preds", "predt", "predictions", "score", "scores", "raw_score", "margin")
LABELS = ("y_true", "label", "labels", "target", "targets")
DATASETS = ("dtrain", "data", "dataset", "dmatrix", "train_data", "train_set")


@dataclass(frozen=True)
class Dataset:
    """As much of a `DMatrix` or a `Dataset` as an objective reads."""

    label: Any

    def get_label(self) -> Any:
        return self.label

    def get_weight(self) -> Any:
        return np.ones(len(self.label), self.label.dtype)


def roles(targets: Sequence[Target], parameters: Collection[str]) -> dict[str, str]:
    """The symbol for each customary name. The score is what is varied, and the label is what is left."""
    nodes = [node for target in targets for node in tree.walk(target.node)]
    varied = {node.target.name for node in nodes if isinstance(node, tree.Derivative)}
    free = {name for target in targets for name in target.used if name not in target.fixed}
    if len(varied) != 1 or not varied <= free:
        return {}
    labels, score = list(free - varied - set(parameters)), varied.pop()
    if len(labels) > 1:
        labels = [name for name in labels if name.lower() in ("y", "t", *LABELS)]
    found = dict.fromkeys(SCORES, score) if score not in parameters else {}
    return found | (dict.fromkeys((*LABELS, *DATASETS), labels[0]) if len(labels) == 1 else {})
