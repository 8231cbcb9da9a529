"""Moving a model's SVMs towards a speaker or microphone. The kernel map stays as it is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..acoustic.mapped_svms import MappedSvms
from ..acoustic.model import Model
from ..errors import OptionError
from .linear_svms import fit_svm, fork_rows, with_ones
from .phone_tree import phone_hierarchy
from .recordings import Progress, Recording, counted

_COST = 0.001


def adapt(model: Model, recordings: Sequence[Recording], progress: Progress) -> Model:
    """Each SVM is refitted with its present weights as the anchor."""
    svms, tree = model.svms, model.hierarchy
    if not isinstance(svms, MappedSvms) or tree != phone_hierarchy():
        raise OptionError(
            "only the default kind of model can be adapted; retrain this one with the paper recipe"
        )
    speech = [
        each.as_labelled() if each.utterance.phones else each.as_heard(model)
        for each in counted(recordings, "Aligning", progress)
    ]
    rows = with_ones(np.concatenate([svms.mapped(svms.parameters(each.samples)) for each in recordings]))
    units = np.concatenate([item.units for item in speech])
    last = svms.layers[-1]
    weights = np.vstack([last.weights[0] * last.scale, last.bias])
    for fork in counted(range(len(tree.forks)), "Fitting SVMs", progress):
        frames, sides = fork_rows(tree, units, fork)
        if len(set(sides)) == 2:  # frames of one side alone would only teach it to forget the other
            weights[:, fork] = fit_svm(rows[frames], sides, weights[:, fork], _COST)
    notes = {"recipe": "adapt", "utterances": len(recordings), "from": dict(model.notes)}
    return replace(model, name="adapted", svms=svms.with_svms(weights[:-1], weights[-1]), notes=notes)
