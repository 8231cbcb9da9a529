"""The options that several commands share. A command takes each dataclass here as one parameter."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..errors import OptionError
from .groups import Without as Without
from .startup import end_loading

if TYPE_CHECKING:
    from ..acoustic.model import Model
    from ..decoding.decoder import Decoder
    from ..grammar import Grammar
    from ..grammar.lexicon import LexiconSource


class Format(StrEnum):
    text = "text"
    json = "json"
    ctm = "ctm"
    textgrid = "textgrid"
    csv = "csv"
    value = "value"


class Report(StrEnum):
    text = "text"
    json = "json"


class LatticeFormat(StrEnum):
    slf = "slf"
    fst = "fst"
    dot = "dot"


class Level(StrEnum):
    words = "words"
    phones = "phones"
    classes = "classes"


class Tier(StrEnum):
    words = "words"
    phones = "phones"
    classes = "classes"
    landmarks = "landmarks"
    frames = "frames"


def _choice(*names: str, help: str) -> Any:
    return Option(*names, help=help, case_sensitive=False)


GRAMMAR_HELP = (
    "digits, digit-string, digit-classes, yes-no, commands, builtin:NAME, "
    "or a file: a word list, JSGF, SRGS, FSG, ARPA, FST or .ebsg."
)
FORMAT_HELP = "By default text, or what --output ends in."

Recording = Annotated[str, Argument(metavar="AUDIO", help="A recording, or - for standard input.")]
Recordings = Annotated[
    list[str],
    Argument(
        metavar="AUDIO", help="Files, folders, manifests, Kaldi wav.scp files, or - for standard input."
    ),
]
Channel = Annotated[int | None, Option(metavar="N", min=0, help="Use one channel, from 0, and not the mix.")]

Lexicon = Annotated[
    Path | None, Option(metavar="FILE", help="Pronunciations that add to or override CMUdict's.")
]
ModelName = Annotated[
    str, Option("--model", "-m", metavar="NAME|FILE", help="default, paper or an .ebsm file.")
]
NBest = Annotated[int, Option("--n-best", "-n", metavar="N", help="How many alternatives to list.")]
ReportFormat = Annotated[Report, _choice("--format", "-f", help="For people or for programs.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to the screen.")
]
Force = Annotated[bool, Option("--force", help="Replace files that ebs did not write, or that were edited.")]


@dataclass(frozen=True)
class GrammarOptions:
    """What may be said."""

    grammar: Annotated[str | None, Option("--grammar", "-g", metavar="NAME|FILE", help=GRAMMAR_HELP)] = None
    words: Annotated[
        list[str] | None,
        Option("--words", "-w", metavar="A,B", help="Words or phrases, in place of a grammar."),
    ] = None
    lexicon: Lexicon = None
    rule: Annotated[
        str | None, Option(metavar="NAME", help="One JSGF rule, in place of all the public ones.")
    ] = None
    level: Annotated[
        Level | None, _choice(help="What an FST's input labels are, where that is ambiguous.")
    ] = None
    lm_weight: Annotated[
        float | None, Option(metavar="X", help="What an ARPA file's log probabilities are multiplied by.")
    ] = None
    no_guess: Annotated[
        bool, Option("--no-guess", help="Refuse words that no dictionary has, and do not guess them.")
    ] = False

    @property
    def pronunciations(self) -> "LexiconSource":
        """The lexicon for transcripts, which guesses unless that is forbidden."""
        from ..grammar import Lexicon

        return Lexicon(self.lexicon, guess=False) if self.no_guess else self.lexicon

    @property
    def files(self) -> list[str | Path | None]:
        return [self.grammar, self.lexicon]

    def load(self) -> "Grammar | None":
        """None where neither a grammar nor words are given."""
        if self.grammar is not None and self.words:
            raise OptionError("give either a grammar or --words, not both")
        if self.grammar is None and (self.rule or self.level):
            raise OptionError("--rule and --level need a grammar file")
        if self.grammar is None and self.lm_weight is not None:
            raise OptionError("--lm-weight needs an ARPA file as the grammar")
        from ..grammar import Grammar

        if self.words:
            return Grammar.from_words(",".join(self.words), lexicon=self.lexicon, guess=not self.no_guess)
        if self.grammar is None:
            return None
        level: Any = self.level and self.level.value
        return Grammar.load(
            self.grammar,
            lexicon=self.lexicon,
            guess=not self.no_guess,
            rule=self.rule,
            level=level,
            lm_weight=self.lm_weight,
        )


@dataclass(frozen=True)
class DecoderOptions:
    """The model, and the settings of `Decoder`."""

    model: ModelName = "default"
    clip: Annotated[
        bool, Option("--clip", help="Clip SVM margins as the papers do, instead of calibrating them.")
    ] = False
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="The confidence below which nothing matches; 0 forces a choice."),
    ] = None
    beam: Annotated[
        float | None, Option(metavar="X", help="How far behind the best a search state survives.")
    ] = None
    max_active: Annotated[
        int | None, Option(metavar="N", help="How many search states survive each frame.")
    ] = None
    lattice_beam: Annotated[
        float | None, Option(metavar="X", help="How far behind the best a lattice path may be.")
    ] = None
    word_penalty: Annotated[
        float | None, Option(metavar="X", help="The cost of each word; more inserts fewer.")
    ] = None

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords for `Decoder` that were given."""
        return given(**{name: value for name, value in vars(self).items() if name not in ("model", "clip")})

    def load_model(self) -> "Model":
        from ..acoustic.model import Model

        end_loading()
        model = Model.load(self.model)
        return replace(model, clip=True) if self.clip else model

    def load(self, vocabulary: GrammarOptions, **settings: Any) -> "Decoder":
        """A decoder of the digits, unless ``vocabulary`` names something else."""
        from ..decoding.decoder import Decoder

        grammar = vocabulary.load() or replace(vocabulary, grammar="digits").load()
        assert grammar is not None
        return Decoder(
            grammar, self.load_model(), lexicon=vocabulary.pronunciations, **self.settings, **settings
        )


@dataclass(frozen=True)
class OutputOptions:
    """Where results go, and in which format."""

    format: Annotated[Format | None, _choice("--format", "-f", help=FORMAT_HELP)] = None
    tier: Annotated[
        Tier | None, _choice("--tier", help="What a CTM or CSV lists; landmarks and frames are for CSV.")
    ] = None
    output: Output = None
    output_dir: Annotated[Path | None, Option(metavar="DIR", help="Write one file a recording here.")] = None
    lattice_dir: Annotated[Path | None, Option(metavar="DIR", help="Write one lattice a recording here.")] = (
        None
    )
    lattice_format: Annotated[
        LatticeFormat | None, _choice(help="HTK SLF (the default), OpenFst or Graphviz.")
    ] = None
    force: Force = False

    def __post_init__(self) -> None:
        if self.output and self.output_dir:
            raise OptionError("give either --output or --output-dir, not both")
        if self.lattice_format and not self.lattice_dir:
            raise OptionError("--lattice-format needs --lattice-dir")


@dataclass(frozen=True)
class BatchOptions:
    """Who does the work."""

    jobs: Annotated[int, Option("--jobs", "-j", metavar="N", help="Worker processes; 0 is one a core.")] = 1
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
    ] = None

    def cluster(self) -> AbstractContextManager[Any]:
        """Gives a Dask client, or None without a scheduler."""
        if self.scheduler is None:
            return nullcontext()
        if self.jobs != 1:
            raise OptionError("give either --jobs or --scheduler; a cluster has its own workers")
        from ..batch.cluster import connect

        return connect(self.scheduler)


def given(**settings: Any) -> dict[str, Any]:
    """The settings that were not left to their defaults."""
    return {name: value for name, value in settings.items() if value is not None}
