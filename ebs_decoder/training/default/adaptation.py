"""Moving a model's SVMs towards a speaker or microphone. The kernel map stays as it is."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...acoustic.default.mapped_svms import MappedSvms
from ...acoustic.model import Model
from ...audio import SAMPLE_RATE
from ...decoding.decoder import Decoder
from ...errors import DataError, OptionError
from ..recordings import Progress, Recording, counted
from .aligned import as_heard, as_labelled
from .linear_svms import fit_linear_svm, fork_rows, with_ones
from .phone_tree import phone_hierarchy

_COST = 0.001
#: About one true transcript in a thousand is less confident than this, and most wrong ones are.
_LEAST_CONFIDENCE = 0.003


def adapt(model: Model, recordings: Sequence[Recording], progress: Progress) -> Model:
    """Each SVM is refitted with its present weights as the anchor."""
    svms, tree = model.svms, model.hierarchy
    if not isinstance(svms, MappedSvms) or tree != phone_hierarchy():
        raise OptionError(
            "only the default kind of model can be adapted; retrain this one with the paper recipe"
        )
    fits = [_fits(each, model) for each in counted(recordings, "Checking transcripts", progress)]
    left_out = [each.place for each, fit in zip(recordings, fits, strict=True) if not fit]
    recordings = list(compress(recordings, fits))
    if not recordings:
        raise DataError("\n".join(["no transcript fits its recording:", *left_out]))
    speech = [
        as_labelled(each) if each.utterance.phones else as_heard(each, model)
        for each in counted(recordings, "Aligning", progress)
    ]
    rows = with_ones(np.concatenate([svms.mapped(svms.parameters(each.samples)) for each in recordings]))
    units = np.concatenate([item.units for item in speech])
    last = svms.layers[-1]
    weights = np.vstack([last.weights[0] * last.scale, last.bias])
    for fork in counted(range(len(tree.forks)), "Fitting SVMs", progress):
        frames, sides = fork_rows(tree, units, fork)
        if len(set(sides)) == 2:  # frames of one side alone would only teach it to forget the other
            weights[:, fork] = fit_linear_svm(rows[frames], sides, weights[:, fork], _COST)
    notes = {
        "recipe": "adapt",
        "utterances": len(recordings),
        "left_out": left_out,
        "from": dict(model.notes),
    }
    return replace(model, name="adapted", svms=svms.with_svms(weights[:-1], weights[-1]), notes=notes)


def _fits(recording: Recording, model: Model) -> bool:
    """Among a few clips, one with a wrong transcript would teach that mistake."""
    if recording.transcript is None or recording.utterance.phones:
        return True
    heard = Decoder(recording.transcript, model).decode(recording.samples, SAMPLE_RATE)
    return heard.hypotheses[0].confidence >= _LEAST_CONFIDENCE
