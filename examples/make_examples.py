"""Synthesise the example clips with Piper's LJSpeech voice.

    pip install piper-tts pocketsphinx soundfile soxr torch transformers
    python examples/make_examples.py [NAME...]

The voice is random, and garbles lone words at times, so a clip is retaken until two recognisers agree.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pocketsphinx
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from transformers import WhisperForConditionalGeneration, WhisperProcessor

FOLDER = Path(__file__).parent
RATE = 16_000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WORDS = [*DIGITS, "oh", "yes", "no", "banana"]
TEXTS = {
    **{word: word for word in WORDS},
    "yes-please": "yes please",
    "okay-three": "okay three",
    "digit-string": "four one five nine two",
    "sentence": "the small boat drifted past the old stone bridge",
}
#: Said before a word that the voice cannot say alone, and then cut off.
LEAD_INS = {"no": "the answer is, of course, just"}
MAX_TAKES = 60


class Listeners:
    """PocketSphinx (under a loop of the example words where it can be) and whisper-tiny (unconstrained)."""

    def __init__(self) -> None:
        self.processor = WhisperProcessor.from_pretrained("openai/whisper-tiny")
        self.whisper = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")
        self.sphinx = pocketsphinx.Decoder(loglevel="FATAL", bestpath=False)
        self.sphinx.add_jsgf_string("words", f"#JSGF V1.0; grammar g; public <g> = ({' | '.join(WORDS)})+;")

    def hear(self, pcm: np.ndarray, text: str) -> bool:
        self.sphinx.activate_search("words" if set(text.split()) <= set(WORDS) else None)
        return self._sphinx(pcm) == text and self._whisper(pcm) == text

    def start_of_last_word(self, pcm: np.ndarray, text: str) -> int:
        self.sphinx.set_align_text(text)
        self._sphinx(pcm)
        starts = [part.start_frame for part in self.sphinx.seg() or () if part.word == text.split()[-1]]
        return max(starts, default=0) * RATE // 100

    def _sphinx(self, pcm: np.ndarray) -> str:
        self.sphinx.start_utt()
        self.sphinx.process_raw(pcm.tobytes(), full_utt=True)
        self.sphinx.end_utt()
        return self.sphinx.hyp().hypstr if self.sphinx.hyp() else ""

    def _whisper(self, pcm: np.ndarray) -> str:
        features = self.processor(pcm / 32768, sampling_rate=RATE, return_tensors="pt").input_features
        tokens = self.whisper.generate(features, language="en", max_length=32)
        heard = self.processor.batch_decode(tokens, skip_special_tokens=True)[0].lower()
        words = [DIGITS[int(word)] if word.isdigit() else word for word in re.findall(r"[a-z]+|\d", heard)]
        return " ".join(words)


def take(voice: PiperVoice, listeners: Listeners, text: str, random: np.random.Generator) -> np.ndarray:
    """One rendering, trimmed, with 0.2 s of faint noise on each side."""
    config = SynthesisConfig(length_scale=random.uniform(0.95, 1.2), noise_scale=0.5)
    prompt = f"{LEAD_INS[text]}, {text}." if text in LEAD_INS else f"{text}."
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(prompt, config)])
    speech = soxr.resample(speech, voice.config.sample_rate, RATE)
    if text in LEAD_INS:
        spoken = re.sub("[,.]", "", prompt)
        speech = speech[listeners.start_of_last_word((16_000 * speech).astype(np.int16), spoken) :]
    power = np.convolve(speech**2, np.ones(160), "same")
    audible = np.flatnonzero(power > 3e-5 * power.max())
    speech = np.pad(speech[audible[0] : audible[-1]], RATE // 5)
    return (
        (16_000 * speech / np.abs(speech).max() + random.normal(0, 3, len(speech))).round().astype(np.int16)
    )


def main() -> None:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + suffix) for suffix in ("", ".json"))
    voice, listeners, random = PiperVoice.load(model, config), Listeners(), np.random.default_rng(0)
    for name in sys.argv[1:] or TEXTS:
        for number in range(1, MAX_TAKES + 1):
            pcm = take(voice, listeners, TEXTS[name], random)
            if listeners.hear(pcm, TEXTS[name]):
                soundfile.write(FOLDER / f"{name}.wav", pcm, RATE)
                print(f"{name}: take {number}, {len(pcm) / RATE:.2f} s", flush=True)
                break
        else:
            sys.exit(f"{name}: none of {MAX_TAKES} takes was understood")
    rows = [f"{name}.wav\tljspeech\t{text}\n" for name, text in TEXTS.items()]
    (FOLDER / "manifest.tsv").write_text("".join(["audio\tspeaker\ttext\n", *rows]))


if __name__ == "__main__":
    main()
