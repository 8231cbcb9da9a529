"""The built-in grammars: how fast they load and give values, and how they do on real speech.

python benchmarks/rules.py [SPEECH_DIR/dev]
"""

import string
import sys
import time
from collections.abc import Callable
from pathlib import Path

from common import DIGITS, Clip, load_clips

from ebs_decoder import Decoder, Grammar
from ebs_decoder.grammar.rules.builtin import NAMES

CHARACTERS = {word: str(digit) for digit, word in enumerate(DIGITS)} | {"oh": "0"}


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


def speed() -> None:
    print(f"The first grammar of a process: {milliseconds(Grammar.load, 'builtin:digits?length=4'):.0f} ms\n")
    print("| Grammar | Arcs | Load, ms |\n|---|--:|--:|")
    for name in (*NAMES, "digits?length=4", "digits?length=16"):
        taken = milliseconds(Grammar.load, f"builtin:{name}")
        print(f"| `{name}` | {Grammar.load(f'builtin:{name}').size.arcs:,} | {taken:.0f} |")
    digits = Grammar.load("builtin:digits")
    for count in (10, 1_000, 10_000):
        taken = milliseconds(digits.interpret, DIGITS * (count // 10))
        print(f"\nThe value of {count:,} digits: {taken:.1f} ms")


def spelled(words: tuple[str, ...] | list[str]) -> str:
    return "".join(CHARACTERS.get(word, word) for word in words)


def score(label: str, clips: list[Clip], grammar_for: Callable[[int], Grammar | str]) -> None:
    lengths = {len(clip.words) for clip in clips}
    forced = {length: Decoder(grammar_for(length), threshold=0) for length in lengths}
    usual = {length: Decoder(decoder.grammar) for length, decoder in forced.items()}
    right = accepted = wrong = 0
    for clip in clips:
        scores = usual[len(clip.words)].posteriors(clip.samples, clip.rate)
        choice, result = (decoders[len(clip.words)].decode(scores) for decoders in (forced, usual))
        right += bool(choice.hypotheses) and spelled(choice.hypotheses[0].value.split()) == spelled(
            clip.words
        )
        if result.status == "ok":
            matches = spelled(result.hypotheses[0].value.split()) == spelled(clip.words)
            accepted, wrong = accepted + matches, wrong + (not matches)
    print(f"| {label} | {len(clips)} | {right} | {accepted} | {wrong} |")


def accuracy(dev: Path) -> None:
    print("\n| Grammar | Clips | Right if forced | Right and accepted | Wrong and accepted |")
    print("|---|--:|--:|--:|--:|")
    letters = Grammar.from_words(list(string.ascii_lowercase), repeat=True)
    for name, folder, loop in (("digits", "digit-strings", "digit-string"), ("letters", "letters", letters)):
        clips, builtin = load_clips(dev / folder), Grammar.load(f"builtin:{name}")
        score(f"a plain loop of {name}", clips, lambda _, loop=loop: loop)
        score(f"`{name}`", clips, lambda _, builtin=builtin: builtin)
        score(
            f"`{name}`, with the length", clips, lambda length, name=name: f"builtin:{name}?length={length}"
        )


if __name__ == "__main__":
    speed()
    if sys.argv[1:]:
        accuracy(Path(sys.argv[1]))
