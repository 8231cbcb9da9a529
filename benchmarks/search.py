"""The search beside kaldi-decoder and pynini, on the same graphs and scores.

    python benchmarks/search.py DIGITS_MANIFEST [STRINGS_MANIFEST]

Times are CPU time on one thread, the best of several rounds. Scores come from the default model.
"""

import math
import sys
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from common import DIGITS, Row, print_races, vocabulary

from ebs_decoder import Decoder, Grammar, Model
from ebs_decoder.corpus import read_manifest
from ebs_decoder.lattice import Lattice
from ebs_decoder.search import Graph, search

MAX_ACTIVE = 10_000


def clip_scores(model: Model, manifest: str, clips: int) -> list[np.ndarray]:
    """The score matrices of clips spread evenly over the manifest."""
    decoder, tuning, rows = Decoder(model=model), model.tuning, read_manifest(manifest)
    chosen = rows[:: max(len(rows) // clips, 1)][:clips]
    logs = [np.log(np.maximum(decoder.posteriors(row.audio).values, 1e-30)) for row in chosen]
    return [np.float32(tuning.acoustic_scale * (log - tuning.prior_scale * model.log_priors)) for log in logs]


def kaldi_graph(graph: Graph) -> Any:
    """The same states and weights, with junctions as epsilon states. Input label ``u + 1`` reads column u."""
    import kaldifst

    fst, first_state = kaldifst.StdVectorFst(), len(graph.junctions) - 1
    for _ in range(first_state + len(graph.states)):
        fst.add_state()
    fst.start = 0
    units = (graph.states["unit"] + 1).tolist()

    def add(source: int, state: int, weight: float) -> None:
        if weight > -math.inf:
            fst.add_arc(source, kaldifst.StdArc(units[state], 0, -weight, first_state + state))

    for junction, (here, after) in enumerate(pairwise(graph.junctions)):
        fst.set_final(junction, -float(here["final"]))
        for state, weight, _ in graph.entries[here["first"] : after["first"]].tolist():
            add(junction, state, weight)
        for target, weight in graph.jumps[here["first_jump"] : after["first_jump"]].tolist():
            fst.add_arc(junction, kaldifst.StdArc(0, 0, -weight, target))
    exits = graph.names[["word", "junction"]].tolist()
    for state, (loop, advance) in enumerate(graph.states[["loop", "advance"]].tolist()):
        add(first_state + state, state, loop)
        add(first_state + state - 1, state, advance)
        word, junction = exits[state]
        if junction >= 0:
            fst.add_arc(first_state + state, kaldifst.StdArc(0, word + 1, 0.0, junction))
    return kaldifst.StdConstFst(fst)


def race(items: Sequence[Any], *runners: Callable[[Any], Any], rounds: int = 5) -> list[float]:
    """Each runner's time for one item. Rounds alternate, so that both meet the same load."""
    best = [math.inf] * len(runners)
    for _ in range(rounds):
        for place, run in enumerate(runners):
            start = time.process_time()
            for item in items:
                run(item)
            best[place] = min(best[place], (time.process_time() - start) / len(items))
    return best


def same_scores(ours: Sequence[float], theirs: Sequence[float], what: str) -> str:
    return f"{np.isclose(ours, theirs, rtol=0, atol=0.01).sum()} of {len(ours)} {what} score the same"


def kaldi_score(path: Any) -> float:
    import kaldifst

    weight = kaldifst.get_linear_symbol_sequence(path)[3]
    return -(weight.value1 + weight.value2)


def best_path_row(model: Model, scores: Sequence[np.ndarray], size: int) -> Row:
    from kaldi_decoder import DecodableCtc, FasterDecoder, FasterDecoderOptions

    graph, beam = Graph.build(vocabulary(DIGITS, size).graph, model.topology), model.tuning.beam
    fst = kaldi_graph(graph)
    peer = FasterDecoder(fst, FasterDecoderOptions(beam=beam, max_active=MAX_ACTIVE))

    def ours(clip: np.ndarray) -> Any:
        best = search(graph, clip, beam=beam, max_active=MAX_ACTIVE, min_active=0, lattice_beam=0).best
        return best, best.words

    def theirs(clip: np.ndarray) -> Any:
        peer.decode(DecodableCtc(clip))
        return peer.get_best_path()[1]

    agreement = same_scores(
        [ours(clip)[0].score for clip in scores], [kaldi_score(theirs(clip)) for clip in scores], "best paths"
    )
    times = race(scores, ours, theirs, rounds=5 if size < 1000 else 2)
    return Row(f"Search alone, {size:,} words", "kaldi-decoder FasterDecoder", *times, agreement)


def lattice_row(model: Model, scores: Sequence[np.ndarray], size: int = 10) -> Row:
    """The peer's lattice has an arc for each frame; ours has gone on to join those into pieces."""
    from kaldi_decoder import DecodableCtc, LatticeSimpleDecoder, LatticeSimpleDecoderConfig

    graph = Graph.build(vocabulary(DIGITS, size).graph, model.topology)
    fst, beams = kaldi_graph(graph), {"beam": model.tuning.beam, "lattice_beam": model.tuning.lattice_beam}
    peer = LatticeSimpleDecoder(fst, LatticeSimpleDecoderConfig(**beams))

    def ours(clip: np.ndarray) -> Lattice:
        return search(graph, clip, max_active=len(graph.states), min_active=0, **beams).lattice(
            model.frame_step
        )

    def theirs(clip: np.ndarray) -> Any:
        peer.decode(DecodableCtc(clip))
        return peer.get_raw_lattice()

    expected = [theirs(clip) and kaldi_score(peer.get_best_path()[1]) for clip in scores]
    agreement = same_scores([ours(clip).best_path().score for clip in scores], expected, "best paths")
    times = race(scores, ours, theirs, rounds=3)
    return Row(
        f"Search with a lattice, {size:,} words", "kaldi-decoder LatticeSimpleDecoder", *times, agreement
    )


def n_best_row(model: Model, scores: Sequence[np.ndarray], prepared: bool, n: int = 100) -> Row:
    """Distinct digit strings. The peer must first remove epsilons, which is not timed if ``prepared``."""
    import pynini

    graph = Graph.build(Grammar.load("digit-string").graph, model.topology)
    lattices = [search(graph, clip).lattice(model.frame_step, beam=12) for clip in scores]
    pairs = [(lattice, lattice.to_fst().project("output")) for lattice in lattices]
    if prepared:
        pairs = [(lattice, acceptor.rmepsilon()) for lattice, acceptor in pairs]

    def ours(pair: tuple[Lattice, Any]) -> Any:
        vars(pair[0]).pop("_dag", None)  # what a lattice keeps from one call to the next
        return pair[0].n_best(n, "words")

    def theirs(pair: tuple[Lattice, Any]) -> Any:
        return pynini.shortestpath(
            pair[1] if prepared else pynini.rmepsilon(pair[1]), nshortest=n, unique=True
        )

    found = [path.score for pair in pairs for path in ours(pair)]
    expected = [-cost for pair in pairs for cost in sorted(map(float, theirs(pair).paths().weights()))]
    times = race(pairs, ours, theirs, rounds=3)
    work = f"{n} distinct best paths from a lattice"
    beside = "pynini shortestpath alone" if prepared else "pynini rmepsilon and shortestpath"
    return Row(work, beside, *times, same_scores(found, expected, "paths"))


def rows(digits_manifest: str, strings_manifest: str | None = None, clips: int = 30) -> list[Row]:
    """Every row. The N-best row wants recordings of several digits each."""
    model = Model.load("default")
    scores = clip_scores(model, digits_manifest, clips)
    strings = clip_scores(model, strings_manifest or digits_manifest, clips // 3)
    return [
        *(best_path_row(model, scores, size) for size in (10, 1000, 20_000)),
        lattice_row(model, scores),
        *(n_best_row(model, strings, prepared) for prepared in (False, True)),
    ]


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    print_races(rows(*sys.argv[1:3]))


if __name__ == "__main__":
    main()
