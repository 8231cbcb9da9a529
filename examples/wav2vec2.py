"""Decode under a grammar, and align, with the letter posteriors of wav2vec2-base-960h.

    pip install torch transformers
    python examples/wav2vec2.py

The first run downloads the model (380 MB; Meta AI, Apache-2.0) from the Hugging Face hub.
"""

from pathlib import Path

import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from ebs_decoder import Decoder, Posteriors
from ebs_decoder.audio import SAMPLE_RATE, load_audio

NAME = "facebook/wav2vec2-base-960h"
HERE = Path(__file__).parent

processor, network = Wav2Vec2Processor.from_pretrained(NAME), Wav2Vec2ForCTC.from_pretrained(NAME)


def posteriors(path: Path) -> Posteriors:
    inputs = processor(load_audio(path).samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
    with torch.no_grad():
        values = network(inputs.input_values).logits[0].softmax(dim=-1).numpy()
    labels = processor.tokenizer.convert_ids_to_tokens(range(values.shape[1]))
    step = network.config.inputs_to_logits_ratio / SAMPLE_RATE
    return Posteriors(values, labels, step, blank=processor.tokenizer.pad_token)


decoder = Decoder("digit-string")
for hypothesis in decoder.decode(posteriors(HERE / "digit-string.wav"), n_best=3).hypotheses:
    print(f"{hypothesis.score:7.1f}  {hypothesis.text}")

sentence = posteriors(HERE / "sentence.wav")
print("Under the digits, the sentence is", decoder.decode(sentence).status)
aligned = decoder.align(sentence, "The small boat drifted very slowly past the old stone bridge.")
for word in aligned.hypotheses[0].words:
    print(f"{word.start:5.2f} {word.end:5.2f}  {word.word}")
print(*aligned.mismatches, sep="\n")
