"""Moving a model's SVMs towards a speaker or microphone. The kernel map stays as it is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...acoustic.default.mapped_svms import MappedSvms
from ...acoustic.model import Model
from ...errors import DataError, OptionError
from ..recordings import Progress, Recording, counted
from .aligned import as_heard, as_labelled
from .linear_svms import fit_linear_svm, fork_rows
from .phone_tree import phone_hierarchy

_COST, _MARGIN_LOG_ODDS = 0.001, 3.0
_WORST_MISFIT = 5.0  # the transcript's sounds are, on average, less than a hundredth as likely as the best


def adapt(model: Model, recordings: Sequence[Recording], progress: Progress) -> Model:
    """Each SVM is refitted with its present weights as the anchor."""
    svms, tree = model.svms, model.hierarchy
    if not isinstance(svms, MappedSvms) or tree != phone_hierarchy():
        raise OptionError(
            "only the default kind of model can be adapted; retrain this one with the paper recipe"
        )
    speech = [
        as_labelled(each) if each.utterance.phones else as_heard(each, model)
        for each in counted(recordings, "Aligning", progress)
    ]
    # Among a few clips, one with a wrong transcript would teach that mistake.
    left_out = [item.recording.place for item in speech if item.misfit > _WORST_MISFIT]
    speech = [item for item in speech if item.misfit <= _WORST_MISFIT]
    if not speech:
        raise DataError("\n".join(["no transcript fits its recording:", *left_out]))
    units = np.concatenate([item.units for item in speech])
    # An SVM may have any scale. At this one, a frame lies inside the margin while it is in some doubt.
    weights, platt = svms.weights * model.platt[0] / _MARGIN_LOG_ODDS, model.platt.copy()
    platt[0] = _MARGIN_LOG_ODDS
    rows, filled = np.ones((len(units), len(weights)), np.float32), 0
    for block, _ in (each for item in speech for each in item.recording.audio.blocks()):
        mapped = svms.mapped(svms.parameters(block))
        rows[filled : filled + len(mapped), :-1] = mapped
        filled += len(mapped)
    for fork in counted(range(len(tree.forks)), "Fitting SVMs", progress):
        frames, sides = fork_rows(tree, units, fork)
        if len(set(sides)) == 2:  # frames of one side alone would only teach it to forget the other
            weights[:, fork] = fit_linear_svm(rows[frames], sides, weights[:, fork], _COST)
    notes = {
        "recipe": "adapt",
        "utterances": len(speech),
        "left_out": left_out,
        "from": dict(model.notes),
    }
    return replace(
        model, name="adapted", svms=svms.with_svms(weights[:-1], weights[-1]), platt=platt, notes=notes
    )
