"""What only a real process shows: imports, signals, pipes, terminals and locales."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import soundfile

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture
def long_list(tmp_path, seven):
    (tmp_path / "many.scp").write_text("".join(f"take{number} {seven}\n" for number in range(20_000)))
    return "many.scp"


def imported(process):
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out.decode(), set(re.findall(r"\| +([\w.]+)$", err.decode(), re.MULTILINE))


def read_terminal(descriptor):
    shown = b""
    with suppress(OSError):  # how Linux says that the other side has closed
        while data := os.read(descriptor, 4096):
            shown += data
    os.close(descriptor)
    return shown.decode()


def test_help_imports_nothing_heavy(start):
    out, modules = imported(start("--help", python=["-X", "importtime"]))
    assert all(
        name in out for name in ("decode", "segment", "align", "compile", "plot", "evaluate", "listen")
    )
    assert "typer" in modules
    assert not modules & {"numba", "numpy", "rich.console"}


def test_decoding_imports_only_what_it_needs(start, seven):
    out, modules = imported(start("decode", seven, python=["-X", "importtime"]))
    assert "\tseven\t" in out
    assert "numba" in modules
    assert not modules & {"sklearn", "pynini", "matplotlib", "lark", "distributed", "rich.console"}


def test_a_cold_start_says_that_it_compiles_and_can_be_interrupted(start, seven, tmp_path):
    process = start("decode", seven, env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    assert b"compiling" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert (*process.communicate(), process.returncode) == (b"", b"", -signal.SIGINT)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_closed_pipe_ends_the_run_quietly(start, long_list, jobs):
    process = start("decode", long_list, "--jobs", jobs)
    assert process.stdout.readline().startswith(b"take0\tseven")
    process.stdout.close()
    assert process.stderr.read() == b""  # which ends only once every worker has


@pytest.mark.parametrize(("number", "jobs"), [("SIGINT", 1), ("SIGINT", 2), ("SIGTERM", 2), ("SIGHUP", 2)])
def test_a_signal_keeps_the_old_output_and_leaves_nothing(start, long_list, tmp_path, number, jobs):
    number = signal.Signals[number]
    (tmp_path / "out.json").write_text("good")
    process = start("decode", long_list, "--jobs", jobs, "--output", "out.json", "--force")
    while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".*.tmp")):
        time.sleep(0.01)
    os.killpg(process.pid, number)
    assert (*process.communicate(), process.returncode) == (b"", b"", -number)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many.scp", "out.json"]
    assert (tmp_path / "out.json").read_text() == "good"


def test_workers_end_with_a_killed_parent(start, long_list):
    process = start("decode", long_list, "--jobs", 2)
    process.stdout.readline()
    process.kill()
    assert process.communicate(timeout=30)[1] == b""


def test_progress_goes_to_a_terminal_and_results_do_not(start, digits):
    screen, terminal = os.openpty()
    process = start("decode", *digits, stderr=terminal)
    os.close(terminal)
    shown = read_terminal(screen)
    assert f"] 1/{len(digits)}" in shown
    assert shown.endswith("\r\x1b[K")
    assert [line.split(b"\t")[1].decode() for line in process.stdout] == [path.stem for path in digits]


def test_output_is_utf8_in_any_locale(start, seven, tmp_path):
    shutil.copy(seven, tmp_path / "grün.wav")
    (tmp_path / "de.dict").write_text("fünf S EH V AH N\n", encoding="utf-8")
    (tmp_path / "de.txt").write_text("fünf\n", encoding="utf-8")
    arguments = ("decode", "grün.wav", "-g", "de.txt", "--lexicon", "de.dict", "-f", "textgrid")
    process = start(*arguments, env={"LC_ALL": "C", "PYTHONIOENCODING": "ascii"})
    assert 'text = "fünf"' in process.communicate()[0].decode()


def test_listen_answers_while_the_pipe_is_open_and_shows_partials(start, seven):
    samples, rate = soundfile.read(seven, dtype="int16")
    screen, terminal = os.openpty()
    process = start("listen", "--rate", rate, stdin=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    process.stdin.write(samples.tobytes() + bytes(2 * rate))
    process.stdin.flush()
    assert process.stdout.readline().startswith(b"seven\t")
    process.send_signal(signal.SIGINT)
    assert "seven ..." in read_terminal(screen)
    assert process.wait() == -signal.SIGINT


PUT_OFF = """
import os, signal, sys
from ebs_decoder.cli.signals import hold, release, stopping_cleanly

class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

with stopping_cleanly():
    exec(sys.argv[1])
    os.read(os.pipe()[0], 1)
"""


@pytest.mark.parametrize("arrival", ["Finalised()", "hold(); signal.raise_signal(signal.SIGTERM); release()"])
def test_a_signal_that_was_put_off_ends_a_wait_for_input(arrival):
    run = subprocess.run([sys.executable, "-c", PUT_OFF, arrival], capture_output=True, timeout=60)
    assert (run.returncode, run.stderr) == (-signal.SIGTERM, b"")


def test_an_open_descriptor_is_added_to_and_not_replaced(start, seven, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        start("decode", seven, "--output", "/dev/stderr", stderr=log).wait()
    assert (tmp_path / "log").read_text().startswith(f"earlier\n{seven}\tseven")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_gets_one_line(start, seven):
    with open("/dev/full", "w") as full:
        process = start("decode", seven, stdout=full)
    assert (process.communicate()[1], process.returncode) == (b"ebs: No space left on device\n", 1)


@pytest.mark.parametrize(
    ("closed", "code", "message"), [(1, 1, "ebs: standard output is closed\n"), (2, 0, "")]
)
def test_a_closed_stream_gives_no_traceback(seven, closed, code, message):
    line = f'"$0" -m ebs_decoder decode "$1" {closed}>&-'
    run = subprocess.run(["sh", "-c", line, sys.executable, seven], capture_output=True, text=True)
    assert (run.returncode, run.stderr, "seven" in run.stdout) == (code, message, closed == 2)


FIRST_RUN = """
import sys
from numba.core import event
from ebs_decoder.cli import app
from ebs_decoder.cli.first_run import run_every_kernel

run_every_kernel()
with event.install_recorder("numba:compiler_lock") as loads:
    for line in sys.argv[1:]:
        app(line.split(), standalone_mode=False)
sys.exit(bool(loads.buffer))
"""


def test_the_first_run_compiles_for_every_command(seven, tmp_path):
    shutil.copy(seven, tmp_path / "a.wav")
    lines = ["decode a.wav -n 9 --explain --lattice-dir . --lattice-format dot", "decode a.wav -m paper"]
    lines += [
        "segment a.wav -n 3 -f json",
        "align a.wav sevn",
        "spot a.wav -w seven --threshold 0.1",
        "listen",
    ]
    with seven.open("rb") as audio:
        run = subprocess.run(
            [sys.executable, "-c", FIRST_RUN, *lines], cwd=tmp_path, stdin=audio, capture_output=True
        )
    assert (run.returncode, run.stdout.count(b"seven\t")) == (0, 4), run.stderr
