"""Whatever a client writes, the parser gives settings, a command or a clear error."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebs_decoder import EbsError
from ebs_decoder.server.requests import Config, parse

FIELDS = (
    "sample_rate phrase_list words max_alternatives grammar spot end_pause complete_pause unfinished_pause "
    "timeout longest"
)
TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | TEXT
    | st.sampled_from([8000, "1", "nan", 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)
CONFIGS = st.fixed_dictionaries(
    {"config": st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=2)}
)
COMMANDS = st.dictionaries(st.sampled_from(["config", "eof", "reset"]), VALUES)


@settings(max_examples=300)
@given((CONFIGS | COMMANDS | VALUES).map(json.dumps) | TEXT)
def test_any_message(message):
    try:
        request = parse(message, Config())
    except EbsError as error:
        assert 0 < len(str(error).encode()) < 500
        return
    if isinstance(request, Config):
        hash(request)  # a grammar is a key of the cache
        assert 4000 <= request.sample_rate <= 384000
        assert request.max_alternatives in range(101)
    else:
        assert request in ("eof", "reset")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("", "JSON"),
        (100_000 * "[", "JSON"),
        (5000 * "9", "JSON"),
        ('{"config": 1}', "config"),
        ('{"eof": 0}', "eof"),
        ('{"config": {"sample_rate": NaN}}', "sample rate"),
        ('{"config": {"sample_rate": 1' + 400 * "0" + "}}", "sample_rate"),
        ('{"config": {"max_alternatives": Infinity}}', "max_alternatives"),
        ('{"config": {"words": "no"}}', "words"),
        ('{"config": {"phrase_list": "yes no"}}', "list of strings"),
        ('{"config": {"phrase_list": ["\\ud800"]}}', "Unicode"),
        ('{"config": {"phrase_list": ["yes"], "grammar": "digits"}}', "not both"),
        ('{"config": {"end_pause": null}}', "end_pause"),
        ('{"config": {"longest": 3600}}', "at most 60"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_message_is_told_its_fault(message, cause):
    with pytest.raises(EbsError, match=cause):
        parse(message, Config())
