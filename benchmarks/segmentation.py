"""Oracle accuracy of N-best lists and lattices.

python benchmarks/segmentation.py TIMIT_MANIFEST [MODEL]
"""

import sys

import numpy as np
from common import Clip, load_clips, print_table

from ebs_decoder import Decoder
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


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    clips, model = load_clips(sys.argv[1]), (sys.argv[2:] or ["default"])[0]
    decoder = Decoder(model=model)
    print_table(["N", "Oracle accuracy"], n_best_rows(decoder, clips))
    print_table(["Lattice beam", "Arcs across a frame", "Oracle accuracy"], lattice_rows(model, clips))


if __name__ == "__main__":
    main()
