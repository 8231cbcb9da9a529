"""A phone graph spelled out in one model's HMM states: what the search walks.

Each phone arc becomes a chain of states for each realisation. Chains leave from and arrive at junctions, the
phone graph's states, which take no time. Arcs that differ only in source and weight share their chains.
An arc with no symbol becomes a jump from one junction to another.
"""

import threading
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import GrammarError
from ..graphs.phone_graph import NONE, PhoneGraph
from ..graphs.ranges import ranges
from ..graphs.topology import Topology
from ..lattice.path import Symbols
from ..phonetics import CLASSES
from .language import Language, Links
from .records import BLOCK, ENTRY, EXIT, JUNCTION, LINK, PIECE_NAMES, SOURCES, STATE, Scratch, Wiring

MAX_STATES = 30_000_000
Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Graph:
    """Immutable flat arrays; ``records`` describes their fields."""

    phones: tuple[str, ...]
    words: tuple[str, ...]
    tags: tuple[tuple[str, ...], ...]
    states: np.ndarray  # STATE, padded with unreachable states to whole blocks
    names: np.ndarray  # PIECE_NAMES, one a state
    exit_start: NDArray[np.uint32]  # (blocks + 1,) each block's range of exits
    exits: np.ndarray  # EXIT
    junctions: np.ndarray  # JUNCTION, and a last one that closes the ranges of entries and jumps
    entries: np.ndarray  # ENTRY, by junction
    jumps: np.ndarray  # LINK to a junction, by junction
    source_range: np.ndarray  # SOURCES, one a state
    sources: np.ndarray  # LINK to a junction: the entries again, by state
    margins: NDArray[np.float32]  # see _margins
    columns: int  # the narrowest score matrix that the graph can read
    phone_graph: PhoneGraph  # its states are the junctions
    shortest: Indices  # see Language

    @staticmethod
    def build(phone_graph: PhoneGraph, topology: Topology, *, word_penalty: float = 0.0) -> "Graph":
        """Expand ``phone_graph``. Each word costs ``word_penalty``."""
        weight = phone_graph.weight - np.float32(word_penalty) * (phone_graph.word != NONE)
        is_timed = phone_graph.symbol != NONE
        junctions, jumps = _junctions(phone_graph, weight, ~is_timed & (weight > -np.inf))
        arcs, weight = (
            (phone_graph.select(is_timed), weight[is_timed]) if not is_timed.all() else (phone_graph, weight)
        )
        spelling = _Spelling(arcs, topology)
        model_arc, arc_group = _share(arcs)

        group_symbol = arcs.symbol[model_arc]
        chain_group, chain_way = ranges(spelling.first_way[group_symbol], spelling.ways[group_symbol])
        chain_arc, length = model_arc[chain_group], spelling.length[chain_way]
        count = int(length.sum())
        if count > MAX_STATES:
            raise GrammarError(f"the grammar needs {count:,} HMM states; the limit is {MAX_STATES:,}")
        state_chain, template = ranges(spelling.first_state[chain_way], length)
        last = np.cumsum(length) - 1
        first = last - length + 1

        template = np.append(template, np.full(-count % BLOCK, -1))
        states, names = spelling.states.take(template), spelling.names.take(template)
        for field in ("word", "tag", "pause"):
            names[field][:count] = getattr(arcs, field)[chain_arc][state_chain]
        names["junction"][last] = arcs.target[chain_arc]

        exits = np.zeros(len(last), EXIT)
        exits["state"], exits["junction"] = last, arcs.target[chain_arc]
        exits["word"] = arcs.word[chain_arc]
        after_word = _after_a_word(phone_graph)[arcs.source]
        exits["opens"] = (np.bincount(arc_group, after_word, len(model_arc)) == 0)[chain_group]

        first_chain = np.searchsorted(chain_group, arc_group)
        entry_arc, entry_chain = ranges(first_chain, spelling.ways[arcs.symbol])
        entries = np.zeros(len(entry_arc), ENTRY)
        entries["to"], entries["unit"] = first[entry_chain], states["unit"][first][entry_chain]
        entries["weight"] = weight[entry_arc] + spelling.weight[chain_way[entry_chain]]
        entry_junction = arcs.source[entry_arc]
        junctions["first"] = np.searchsorted(entry_junction, np.arange(len(junctions)))

        by_state = np.argsort(entry_chain, kind="stable")
        sources = np.empty(len(entries), LINK)
        sources["to"], sources["weight"] = entry_junction[by_state], entries["weight"][by_state]
        bounds = np.searchsorted(entry_chain[by_state], np.arange(len(first) + 1))
        source_range = np.zeros(len(states), SOURCES)
        source_range["first"][first], source_range["stop"][first] = bounds[:-1], bounds[1:]

        return Graph(
            phones=spelling.phones,
            words=arcs.words,
            tags=arcs.tags,
            states=states,
            names=names,
            exit_start=np.searchsorted(last, np.arange(0, len(states) + 1, BLOCK)).astype(np.uint32),
            exits=exits,
            junctions=junctions,
            entries=entries,
            jumps=jumps,
            source_range=source_range,
            sources=sources,
            margins=_margins(entry_junction, entry_chain, entries["weight"], len(arcs.final), len(last)),
            columns=int(states["unit"].max(initial=0)) + 1,
            phone_graph=phone_graph,
            shortest=spelling.shortest,
        )

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, object]) -> None:
        # Unpickled buffers may be read-only or misaligned, and numba would compile again for those.
        self.__dict__.update({k: v.copy() if isinstance(v, np.ndarray) else v for k, v in state.items()})

    @cached_property
    def units(self) -> Indices:
        """The columns of the score matrix that the graph reads, ascending."""
        return np.unique(self.states["unit"][self.names["label"] != NONE]).astype(np.intp)

    @property
    def min_frames(self) -> int:
        """The length of the shortest path, at least one frame."""
        return self.language.min_frames

    def count_sentences(self, most: int) -> int:
        """How many word strings the graph accepts; ``most`` if it is more, or would take long to count."""
        return self.language.count_sentences(most)

    @cached_property
    def language(self) -> Language:
        return Language(self.phone_graph, self.shortest)

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(self.phones, self.words, self.tags)

    @property
    def blocks(self) -> int:
        return len(self.exit_start) - 1

    def junction_after(self, state: int) -> int:
        """Where the chain of ``state`` leads."""
        junctions = self.names["junction"]
        while junctions[state] == NONE:
            state += 1
        return int(junctions[state])

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(*[getattr(self, name) for name in Wiring._fields])

    def scratch(self) -> Scratch:
        """This thread's. No call leaves anything in it for the next, so all its searches share it."""
        try:
            return self._threads.scratch
        except AttributeError:
            self._threads.scratch = scratch = Scratch.of(self.wiring)
            return scratch

    @cached_property
    def _threads(self) -> threading.local:
        return threading.local()


class _Spelling:
    """The realisations of the symbols in use, as templates for chains. The last state is the padding."""

    def __init__(self, arcs: PhoneGraph, topology: Topology) -> None:
        used = np.bincount(arcs.symbol, minlength=len(arcs.symbols)) > 0
        missing = [s for s, use in zip(arcs.symbols, used, strict=True) if use and not topology.get(s)]
        if missing:
            raise GrammarError(f"the grammar does not suit the model, which lacks {', '.join(missing)}")
        by_symbol = [topology[s] if use else () for s, use in zip(arcs.symbols, used, strict=True)]
        ways = [way for options in by_symbol for way in options]
        phones = {way.phone: None for way in ways if way.phone is not None}
        self.phones = tuple(phones)
        states, names, lengths = [], [], []
        for way in ways:
            phone = NONE if way.phone is None else self.phones.index(way.phone)
            advance = -np.inf
            for place, piece in enumerate(way.pieces):
                label = CLASSES.index(piece.label)
                for step, state in enumerate(piece.states):
                    loop = -np.inf if state.loop is None else state.loop
                    states.append((state.unit, loop, advance, NONE if step else label))
                    names.append((label, phone, NONE, NONE, NONE, False, place == 0))
                    advance = 0.0
            lengths.append(sum(len(piece.states) for piece in way.pieces))
        self.states = np.array([*states, (0, -np.inf, -np.inf, NONE)], STATE)
        self.names = np.array([*names, (NONE, NONE, NONE, NONE, NONE, False, False)], PIECE_NAMES)
        self.weight = np.array([way.weight for way in ways])
        self.length = np.array(lengths, np.intp)
        self.first_state = np.cumsum(self.length) - self.length
        self.ways = np.array([len(options) for options in by_symbol], np.intp)
        self.first_way = np.cumsum(self.ways) - self.ways
        spans = zip(self.first_way.tolist(), self.ways.tolist(), strict=True)
        self.shortest = np.array([*(min(lengths[a : a + n], default=0) for a, n in spans), 0], np.intp)


def _junctions(
    arcs: PhoneGraph, weight: np.ndarray, is_jump: NDArray[np.bool_]
) -> tuple[np.ndarray, np.ndarray]:
    """The junctions, but for their entries, and the jumps between them."""
    junctions, jumps = np.zeros(len(arcs.final) + 1, JUNCTION), np.empty(np.count_nonzero(is_jump), LINK)
    junctions["final"][:-1] = arcs.final
    if len(jumps):
        links = Links(arcs.source[is_jump], arcs.target[is_jump], len(arcs.final))
        junctions["first_jump"], junctions["depth"][:-1] = links.first, links.depths()
        jumps["to"], jumps["weight"] = arcs.target[is_jump], weight[is_jump]
    return junctions, jumps


def _share(arcs: PhoneGraph) -> tuple[Indices, Indices]:
    """Group the arcs that can share chains: the first arc of each group, and the group of each arc.

    Groups keep the order of their first arcs, so that chains which wake together lie in the same blocks.
    """
    keys = np.stack([arcs.symbol, arcs.target, arcs.word, arcs.tag, arcs.pause])
    order = np.lexsort(keys)
    leads = np.ones(len(order), bool)
    leads[1:] = np.diff(keys[:, order]).any(axis=0)
    leader = np.empty_like(order)
    leader[order] = order[leads][np.cumsum(leads) - 1]
    return np.unique(leader, return_inverse=True)


def _margins(
    junction: NDArray[np.int32], chain: Indices, weight: NDArray[np.float32], junctions: int, chains: int
) -> NDArray[np.float32]:
    """``[k, j]``: how far junction ``k`` must lead ``j`` to be the better way into every chain that j enters.

    The search then skips most of a bigram's entries, exactly. Other graphs gain nothing, and get no table.
    """
    if len(chain) < 4 * chains or junctions * junctions * chains > 1 << 22:
        return np.empty((0, 0), np.float32)
    table = np.full((junctions, chains), -np.inf, np.float32)
    np.maximum.at(table, (junction, chain), weight)
    gains = table - np.maximum(table, -1e30)[:, None]
    return gains.max(axis=2) + np.float32(0.01)  # well above rounding, so that ties are never skipped


def _after_a_word(arcs: PhoneGraph) -> NDArray[np.bool_]:
    """The junctions that some path reaches after a word."""
    return Links(arcs.source, arcs.target, len(arcs.final)).reach(arcs.target[arcs.word != NONE])
