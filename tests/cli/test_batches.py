import multiprocessing
import os
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count, islice

import pytest

from ebs_decoder import DecodeResult, decode_batch
from ebs_decoder.batch import ordered_map, segment_batch

EXECUTORS = {
    "threads": lambda: ThreadPoolExecutor(4),
    "fork": lambda: ProcessPoolExecutor(2, multiprocessing.get_context("fork")),
    "spawn": lambda: ProcessPoolExecutor(1, multiprocessing.get_context("spawn")),
}


class Doubling:
    """Item 13 raises an error, and item 40 kills its worker."""

    def __call__(self, item):
        if item == 40:
            os._exit(9)
        return 2 * item if item != 13 else 1 / 0

    def failed(self, item, problem):
        return problem

    def is_local(self, item):
        return False

    def warm_up(self):
        pass


@pytest.mark.parametrize("kind", EXECUTORS)
def test_any_executor_gives_the_same_results_and_is_left_running(decoder, digits, kind):
    inputs = [*digits, "missing.wav", *digits]
    expected = list(decode_batch(decoder, inputs, n_best=2))
    assert [result.text for result in expected] == [
        *(p.stem for p in digits),
        None,
        *(p.stem for p in digits),
    ]
    with EXECUTORS[kind]() as executor:
        results = list(decode_batch(decoder, inputs, n_best=2, executor=executor))
        assert executor.submit(abs, -1).result() == 1
    assert results == expected
    assert results[0].lattice.best_path().words == ("zero",)
    assert pickle.loads(pickle.dumps(results[6])).error == "missing.wav: No such file or directory"


def test_extract_runs_on_results_and_failures(decoder, digits):
    inputs = [*digits, "missing.wav"]
    records = list(decode_batch(decoder, inputs, jobs=2, extract=DecodeResult.to_dict))
    assert records == [result.to_dict() for result in decode_batch(decoder, inputs)]


def test_one_path_is_one_input(decoder, seven):
    assert list(segment_batch(decoder, str(seven), n_best=2)) == [decoder.segment(seven, n_best=2)]


def test_a_fault_or_a_dead_worker_costs_only_its_own_item():
    outcomes = list(ordered_map(Doubling(), range(500), jobs=2))
    assert "ZeroDivisionError" in outcomes[13]
    assert "died" in outcomes[40]
    assert [o for i, o in enumerate(outcomes) if i not in (13, 40)] == [
        2 * i for i in range(500) if i not in (13, 40)
    ]


def test_endless_input_is_read_only_a_little_ahead_and_closing_ends_the_workers():
    before, source = set(multiprocessing.active_children()), count(100)
    outcomes = ordered_map(Doubling(), source, jobs=2)
    assert list(islice(outcomes, 2000)) == list(range(200, 4200, 2))
    outcomes.close()
    assert next(source) < 2100 + 500
    assert set(multiprocessing.active_children()) <= before


def test_ctrl_c_inside_a_kernel_is_not_taken_for_a_bad_file():
    class Interrupted(Doubling):
        def __call__(self, item):
            raise SystemError from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        list(ordered_map(Interrupted(), [1]))
