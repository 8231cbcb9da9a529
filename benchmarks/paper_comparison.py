"""The papers' comparison: EBS, HMMs on the same parameters, and HMMs on 39 MFCCs.

    python benchmarks/paper_comparison.py TIMIT_MANIFEST DIGITS_MANIFEST TRAINING_MANIFEST...

Give it the manifests that the bundled paper model was trained on. All learn from the same corpora, and are
decoded by the same search under the same pronunciations. EBS runs with the settings that it ships with.
Every other row is the best of a grid of settings on the test data.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from class_hmms import ClassHmms, mfccs

from ebs_decoder.acoustic.model import Model
from ebs_decoder.acoustic.paper.parameters import acoustic_parameters
from ebs_decoder.audio import load_audio
from ebs_decoder.corpus import Utterance, read_manifest
from ebs_decoder.grammar import Grammar, Lexicon
from ebs_decoder.graphs.phone_graph import free_loop
from ebs_decoder.graphs.topology import Topology
from ebs_decoder.phonetics import CLASSES, class_symbol
from ebs_decoder.scoring import Errors, class_string, count_errors, wilson_interval
from ebs_decoder.search import Graph, NoPathError, search
from ebs_decoder.training.paper.clips import training_clips
from ebs_decoder.training.recordings import hold_out, load_recordings

SEED = 0
PENALTIES = (0.1, 0.14, 0.18, 0.25, 0.35, 0.5, 0.7, 1.0)
HMM_SCALES = (0.01, 0.02, 0.04, 0.08)
PRIOR_SCALES = (0.0, 0.25, 0.5)


class Setting(NamedTuple):
    """A search runs on ``scale * (scores - shift)``."""

    topology: Topology
    scale: float
    shift: np.ndarray | float


class System(NamedTuple):
    name: str
    scores: Callable[[np.ndarray], np.ndarray]
    for_classes: Sequence[Setting]
    penalties: Sequence[float]
    for_words: Sequence[Setting]


def ebs(name: str, model: Model, tuned: bool = False) -> System:
    tuning = model.tuning

    def settings(own: float) -> list[Setting]:
        scales = PRIOR_SCALES if tuned else (own,)
        return [Setting(model.topology, tuning.acoustic_scale, scale * model.log_priors) for scale in scales]

    penalties = PENALTIES if tuned else (tuning.switch_penalty,)
    return System(
        name,
        model.log_posteriors,
        settings(tuning.segment_prior_scale),
        penalties,
        settings(tuning.prior_scale),
    )


def hmm(name: str, hmms: ClassHmms, like: Topology) -> System:
    settings = [
        Setting(hmms.topology(like, durations, scale), scale, 0.0)
        for durations in (False, True)
        for scale in HMM_SCALES
    ]
    return System(name, hmms.log_likelihoods, settings, PENALTIES, settings)


def class_errors(system: System, utterances: Sequence[Utterance]) -> Errors:
    """At the setting with the best accuracy."""
    scores = [system.scores(load_audio(utterance.audio).samples) for utterance in utterances]
    references = [class_string(span.label for span in utterance.phones or ()) for utterance in utterances]

    def errors(setting: Setting, penalty: float) -> Errors:
        graph = Graph.build(free_loop(tuple(map(class_symbol, CLASSES)), penalty), setting.topology)
        paths = (search(graph, setting.scale * (s - setting.shift), lattice_beam=0).best for s in scores)
        return sum(map(count_errors, references, (path.classes for path in paths)), Errors())

    results = (errors(setting, penalty) for setting in system.for_classes for penalty in system.penalties)
    return max(results, key=lambda result: result.accuracy)


def digit_hits(system: System, utterances: Sequence[Utterance]) -> tuple[int, int]:
    """Words right and class strings right, at the setting with the most words right."""
    scores = [system.scores(load_audio(utterance.audio).samples) for utterance in utterances]
    grammar, lexicon = Grammar.load("digits"), Lexicon()
    strings = {
        word: {class_string(p.symbols) for p in lexicon.pronunciations(word)} for word in grammar.words
    }

    def hits(setting: Setting) -> tuple[int, int]:
        graph, words, classes = Graph.build(grammar.graph, setting.topology), 0, 0
        for utterance, frames in zip(utterances, scores, strict=True):
            try:
                trellis = search(graph, setting.scale * (frames - setting.shift), beam=np.inf, lattice_beam=0)
            except NoPathError:
                continue
            (said,), (heard,) = utterance.words, trellis.best.words
            words += heard == said
            classes += bool(strings[heard] & strings[said])
        return words, classes

    return max(map(hits, system.for_words))


def systems(training: Sequence[Utterance]) -> Iterable[System]:
    model = Model.load("paper")
    yield ebs("EBS, Platt scaling", model)
    yield ebs("EBS, clipping", replace(model, clip=True))
    yield ebs("EBS, clipping, retuned", replace(model, clip=True), tuned=True)
    taught, _ = hold_out(load_recordings(training, Lexicon(), lambda *_: None))
    clips = list(training_clips(taught, SEED))
    for name, front_end in (("13 parameters", acoustic_parameters), ("39 MFCCs", mfccs)):
        hmms = ClassHmms(front_end, clips, SEED)
        yield hmm(f"HMM, {name} ({hmms.training_frames:,} frames)", hmms, model.topology)


def main(timit_manifest: str, digits_manifest: str, *training_manifests: str) -> None:
    sentences, digits = read_manifest(timit_manifest, labels=True), read_manifest(digits_manifest)
    training = [row for manifest in training_manifests for row in read_manifest(manifest, labels=True)]
    print("| System | Classes correct | Classes accuracy | Digits (95% interval) | Digits' class string |")
    print("|---|---|---|---|---|")
    for system in systems(training):
        errors, (words, strings) = class_errors(system, sentences), digit_hits(system, digits)
        low, high = wilson_interval(words, len(digits))
        print(
            f"| {system.name} | {100 * errors.correct:.1f} | {100 * errors.accuracy:.1f} "
            f"| {100 * words / len(digits):.1f} ({100 * low:.0f} to {100 * high:.0f}) "
            f"| {100 * strings / len(digits):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
