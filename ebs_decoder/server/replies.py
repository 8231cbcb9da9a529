"""Results in vosk-server's JSON, with our own fields added."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..decoding.stream import Heard
from ..phonetics import GARBAGE_WORD
from ..results import DecodeResult
from .requests import Config

Fields = dict[str, Any]


class Timed(NamedTuple):
    result: Heard
    offset: float  # from the stream's clock to the connection's, which a reset does not set back


def partial(text: str, speech_start: float | None) -> str:
    added = "" if speech_start is None else f', "speech_start": {round(speech_start, 3)}'
    return f'{{"partial": {json.dumps(_spelled(text))}{added}}}'


def final(heard: Sequence[Timed], config: Config) -> str:
    """One reply, because clients read one for each message, however many utterances it ended."""
    utterances = [_utterance(*each, config) for each in heard]
    accepted = [each for each in utterances if each["status"] == "ok"]
    if len(accepted) > 1:
        reply = _joined(accepted, config)
    else:
        rejected = [each for each in utterances if each["status"] == "no_match"]
        reply = dict((accepted or rejected or utterances or [_refused("no_speech", config)])[-1])
    if len(utterances) > 1:
        reply["utterances"] = [_without_empty_strings(each) for each in utterances]
    # FreeSWITCH searches a reply's text: it takes one that holds "partial" for a partial result, and
    # passes over one that holds two quotation marks in a row.
    return json.dumps(reply).replace('"partial"', r'"\u0070artial"').replace(r'\""', r'\u0022"')


def with_error(reply: str, message: str) -> str:
    """A final result that also says why the connection is about to close."""
    return f'{{"error": {json.dumps(message)}, {reply[1:]}'


def _utterance(result: Heard, offset: float, config: Config) -> Fields:
    assert result.start is not None and result.end is not None
    times = {"start": round(result.start + offset, 3), "end": round(result.end + offset, 3)}
    if isinstance(result, DecodeResult) and result.status != "ok":
        return _refused(result.status, config) | times
    readings = result.hypotheses if isinstance(result, DecodeResult) else (result,)
    sentences = [_sentence(reading, offset, config) for reading in readings]
    alternatives = {"alternatives": sentences} if config.max_alternatives else {}
    return {**alternatives, **sentences[0], "status": "ok", **times}


def _sentence(reading: Any, offset: float, config: Config) -> Fields:
    words = [
        {
            "conf": round(word.confidence, 6),
            "end": round(word.end + offset, 3),
            "start": round(word.start + offset, 3),
            "word": _spelled(word.word),
        }
        for word in reading.words
    ]
    return {
        **({"result": words} if config.words and words else {}),
        "text": _spelled(reading.text),
        "confidence": round(reading.confidence, 6),
        "value": _without_empty_strings(reading.value),
        "slots": _without_empty_strings(reading.slots),
    }


def _refused(status: str, config: Config) -> Fields:
    alternatives = {"alternatives": [{"confidence": 0.0, "text": ""}]} if config.max_alternatives else {}
    return {**alternatives, "text": "", "status": status}


def _joined(utterances: list[Fields], config: Config) -> Fields:
    words: Iterable[Fields] = (word for each in utterances for word in each["result"])
    sentence = {
        **({"result": list(words)} if config.words else {}),
        "text": " ".join([each["text"] for each in utterances]),
        "confidence": min([each["confidence"] for each in utterances]),
    }
    alternatives = {"alternatives": [sentence]} if config.max_alternatives else {}
    times = {"start": utterances[0]["start"], "end": utterances[-1]["end"]}
    return {**alternatives, **sentence, "status": "ok", **times}


def _without_empty_strings(value: Any) -> Any:
    """They become null, or FreeSWITCH would pass over the reply."""
    if isinstance(value, dict):
        return {name: _without_empty_strings(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_empty_strings(each) for each in value]
    return None if value == "" else value


def _spelled(text: str) -> str:
    return text.replace(GARBAGE_WORD, "[unk]")
