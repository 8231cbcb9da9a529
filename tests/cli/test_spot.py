import pytest


def test_each_detection_is_a_line_or_an_entry(ebs, examples):
    arguments = "spot", examples / "sentence.wav", examples / "seven.wav", "--words", "small boat,lights on"
    code, out, _ = ebs(*arguments)
    assert (code, [line.split("\t")[1] for line in out.splitlines()]) == (0, ["small boat", "(no_match)"])
    found, nothing = ebs(*arguments, "--format", "json").records
    assert (found["status"], nothing["detections"]) == ("ok", [])
    (detection,) = found["detections"]
    assert detection.keys() >= {"text", "start", "end", "confidence", "words"}
    assert 0 < detection["start"] < detection["end"] < 1.5


@pytest.mark.parametrize(
    ("options", "cause"), [((), "say what to spot"), (("--words", "[unk]"), "nothing to spot")]
)
def test_there_must_be_something_to_spot(ebs, examples, options, cause):
    code, out, err = ebs("spot", examples / "seven.wav", *options)
    assert (code != 0, out, cause in err) == (True, "", True)
