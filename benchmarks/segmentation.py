"""Oracle accuracy of N-best lists and lattices, and how close aligned boundaries come to the transcribers'.

python benchmarks/segmentation.py TIMIT_MANIFEST [MODEL]
"""

import sys
from itertools import groupby, pairwise

import kaldialign
import numpy as np
from common import Clip, load_clips, print_table

from ebs_decoder import AlignmentError, Decoder
from ebs_decoder.phonetics import TIMIT_CLASSES
from ebs_decoder.scoring import count_errors


def n_best_rows(decoder: Decoder, clips: list[Clip]):
    lists = [
        [
            count_errors(clip.classes, each.path.classes)
            for each in decoder.segment(clip.samples, clip.rate, n_best=100).segmentations
        ]
        for clip in clips
    ]
    for n in (1, 10, 100):
        best = sum(max(errors[:n], key=lambda each: each.accuracy) for errors in lists)
        yield n, f"{100 * best.accuracy:.1f}"


def lattice_rows(model: str, clips: list[Clip]):
    for beam in (0.5, 1, 2, 3, 4):
        decoder = Decoder(model=model, lattice_beam=beam)
        lattices = [decoder.segment(clip.samples, clip.rate).lattice for clip in clips]
        errors = sum(
            lattice.oracle(clip.classes).errors for lattice, clip in zip(lattices, clips, strict=True)
        )
        accuracy = 1 - errors / sum(len(clip.classes) for clip in clips)
        yield beam, f"{np.mean([lattice.density for lattice in lattices]):.0f}", f"{100 * accuracy:.1f}"


def boundary_offsets(clip: Clip, segments) -> list[float]:
    """For each labelled boundary, how far away ours is; infinity where we lack the class on either side."""
    # TIMIT gives no time for the boundary within an affricate.
    starts = [
        (label, None if i else phone.start)
        for phone in clip.utterance.phones
        for i, label in enumerate(TIMIT_CLASSES[phone.label])
    ]
    reference = [next(run) for _, run in groupby(starts, key=lambda start: start[0])]
    theirs, ours, offsets, matched = iter(reference), iter(segments), [], False
    for said, heard in kaldialign.align([label for label, _ in reference], [s.label for s in segments], ""):
        time, segment = next(theirs)[1] if said else None, next(ours) if heard else None
        if time:
            offsets.append(abs(segment.start - time) if matched and said == heard else np.inf)
        matched = said == heard
    return offsets


def boundary_rows(decoder: Decoder, clips: list[Clip]):
    offsets, refused = [], 0
    lenient = Decoder(model=decoder.model, threshold=0)
    for clip in clips:
        audio = clip.samples, clip.utterance.text, clip.rate
        offsets += boundary_offsets(clip, lenient.align(*audio).hypotheses[0].segments)
        try:
            decoder.align(*audio)
        except AlignmentError:
            refused += 1
    near = np.array(offsets) <= 0.02 + 1e-9
    yield (
        "Boundaries between the same two classes, within 20 ms",
        f"{100 * near[np.isfinite(offsets)].mean():.1f}%",
    )
    yield "All labelled boundaries, within 20 ms", f"{100 * near.mean():.1f}%"
    yield "True transcripts refused", f"{refused} of {len(clips)}"
    wrong = [(clip, other) for clip, other in pairwise(clips) if clip.words != other.words]
    accepted = 0
    for clip, other in wrong:
        try:
            accepted += bool(decoder.align(clip.samples, other.utterance.text, clip.rate))
        except AlignmentError:
            continue
    yield "Other sentences' transcripts accepted", f"{accepted} of {len(wrong)}"


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    clips, model = load_clips(sys.argv[1]), (sys.argv[2:] or ["default"])[0]
    decoder = Decoder(model=model)
    print_table(["N", "Oracle accuracy"], n_best_rows(decoder, clips))
    print_table(["Lattice beam", "Arcs across a frame", "Oracle accuracy"], lattice_rows(model, clips))
    print_table(["Alignment", "Result"], boundary_rows(decoder, clips))


if __name__ == "__main__":
    main()
