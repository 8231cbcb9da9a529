import math
from collections import Counter
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ebs_decoder.errors import DataError
from ebs_decoder.phonetics import PHONES, TIMIT_CLASSES, TIMIT_TO_ARPABET
from ebs_decoder.scoring import Errors, bootstrap_interval, class_string, count_errors, wilson_interval


@pytest.mark.parametrize(
    ("phones", "classes"),
    [
        ("h# s ih kcl k s h#", "SIL Fr V SIL ST Fr SIL"),
        ("SIL S IH K S SIL", "SIL Fr V SIL ST Fr SIL"),
        ("h# tcl ch iy q ix dx el", "SIL ST Fr V SC V"),
        ("SIL CH IY", "SIL ST Fr V"),
        ("F AY V", "Fr V Fr"),
        ("", ""),
    ],
)
def test_class_strings(phones, classes):
    assert class_string(phones.split()) == tuple(classes.split())


def test_classes_are_not_mistaken_for_phones():
    with pytest.raises(DataError, match=r"'Fr' .* broad class"):
        class_string(["Fr", "V"])


def test_the_timit_maps_cover_all_61_phones():
    assert len(TIMIT_CLASSES) == 61
    assert set(TIMIT_TO_ARPABET) == set(TIMIT_CLASSES)
    assert set(TIMIT_TO_ARPABET.values()) == {*PHONES, None}


def test_counts_and_confusions_add_up():
    errors = sum(
        [count_errors("a b c d", "a x c d e"), count_errors(["a", "b"], ["b"]), count_errors("b", "x")]
    )
    assert (errors.total, errors.substitutions, errors.deletions, errors.insertions) == (7, 2, 1, 1)
    assert (errors.correct, errors.accuracy) == (4 / 7, 3 / 7)
    assert errors.confusions == Counter({("b", "x"): 2, (None, "e"): 1, ("a", None): 1})
    assert math.isnan(Errors().accuracy)


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_alignment_is_cheapest_under_nist_weights(said, heard):
    @cache
    def cost(a, b):
        if not a or not b:
            return 3 * len(a + b)
        return min(cost(a[1:], b[1:]) + 4 * (a[0] != b[0]), cost(a[1:], b) + 3, cost(a, b[1:]) + 3)

    errors = count_errors(list(said), list(heard))
    assert errors.total == len(said)
    assert 4 * errors.substitutions + 3 * (errors.deletions + errors.insertions) == cost(said, heard)


def test_wilson_interval():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson_interval(0, 0) == (0, 1)


def test_bootstrap_is_seeded_and_widens_when_errors_cluster():
    words = [count_errors("a", "a")] * 320 + [count_errors("a", "b")] * 80
    interval = bootstrap_interval(words)
    assert interval == bootstrap_interval(words)
    assert interval == pytest.approx(wilson_interval(320, 400), abs=0.01)
    low, high = bootstrap_interval([sum(words[start : start + 40]) for start in range(0, 400, 40)])
    assert high - low > 3 * (interval[1] - interval[0])
    assert bootstrap_interval([count_errors("a", "a b")], "correct") == (1, 1)
