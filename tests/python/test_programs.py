"""Scripts as benchmark programs, with workers that are forks and workers that run them again."""

import os
import signal
import subprocess
import sys
import time

import gpubench as gb
import pandas
import pytest

# A thread, such as CUDA starts, rules out a fork.
THREAD = """
import concurrent.futures
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(int).result()
"""


class Script:
    def __init__(self, folder, head):
        self.folder, self.head, self.path = folder, head, folder / "my bench.py"

    def write(self, text, ending="gb.main()"):
        self.path.write_text(f"import os, sys, time, gpubench as gb\n{self.head}{text}\n{ending}\n")

    def start(self, *flags):
        command = [sys.executable, self.path.name, "--samples", "3", "--json", "r.json", *flags]
        env = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=env, start_new_session=True, **pipes)

    def run(self, *flags, status=0):
        process = self.start(*flags)
        printed = process.communicate(timeout=120)[0]
        assert process.returncode == status, printed
        return printed

    def rows(self):
        return gb.load(self.folder / "r.json")


@pytest.fixture(params=["", THREAD], ids=["forked", "run again"])
def script(request, tmp_path):
    return Script(tmp_path, request.param)


def test_axes_reach_the_function_as_they_were_given(script):
    script.write("""
@gb.benchmark(host=True, n=gb.pow2(1, 5, 2), kind=[int, (1, 2)], x={"none": None}, on=True,
              where=lambda n, kind, **_: n < 32 or kind is int)
def sweep(s, n, kind, x, on):
    print("case", n, kind, x, on, s.seed, s.param("depth", 1), s.param("word", "a"))
    row = s.measure_host(int, "first", items=n, metrics={"late": (lambda: 2 * n, "B")})
    assert row.time.count == 3

@gb.benchmark(host=True, name="other", real=[1, 0.5], text=["a:b", "c,d"])
def second(s, real, text):
    tuned = []
    s.compare({"a": int, "b": lambda: tuned or tuned.append(gb.measure_host(int, stop=1))})
""")
    printed = script.run("--seed", "7", "--param", "depth=4", "-a", "n=[2,32,3]")
    assert "case 3 (1, 2) None True 7 4 a" in printed
    frame = pandas.DataFrame(script.rows())
    sweep = frame[frame["benchmark"] == "sweep"]
    assert list(sweep["axes.n"]) == list(sweep["work.items"]) == [2, 2, 32, 3, 3]
    assert list(sweep["metrics.late"]) == [4, 4, 64, 6, 6]
    assert set(frame["axes.text"].dropna()) == {"a:b", "c,d"} and len(frame) == 5 + 8
    assert script.rows()[0].context.program == "my bench.py"
    assert "--param depth" in script.run("--param", "depth=deep", status=2)


def test_a_contender_that_tunes_itself_outlives_a_wrong_one(script):
    script.write("""
@gb.benchmark(host=True)
def both(s):
    tuned = []
    s.compare({"wrong": {"body": int, "verify": bool},
               "tuning": lambda: tuned or tuned.append(gb.measure_host(int, stop=1))})
""")
    script.run(status=1)
    assert {row.name: row.status for row in script.rows()} == {"wrong": "failed", "tuning": "ok"}


def test_each_fault_fails_one_case(script):
    script.write("""
import ctypes
class OutOfMemoryError(Exception): pass
def no_room(): raise OutOfMemoryError("2 TiB")
def wrong(): assert 1 == 2, "off by\\none"

@gb.benchmark(host=True, kill_after_seconds=1.5,
              what="raises crashes hangs exits wrong skips fails full contender gpu fine".split())
def faults(s, what):
    if what == "contender":
        return s.compare({"bad": lambda: {}["key"], "good": int})
    if what == "gpu":
        return s.measure(int)
    body = {"raises": lambda: 1 / 0, "crashes": lambda: ctypes.string_at(0), "exits": sys.exit,
            "hangs": lambda: time.sleep(60), "skips": lambda: s.skip("not today"),
            "fails": lambda: s.fail("no good"), "full": no_room}.get(what, int)
    s.measure_host(body, verify=wrong if what == "wrong" else None)
""")
    script.run(status=1)
    expected = [
        ("failed", "error", "ZeroDivisionError: division by zero (my bench.py:"),
        ("failed", "crashed", "signal 11"),
        ("failed", "timed_out", "after 1.5 s"),
        ("failed", "error", "SystemExit"),
        ("failed", "wrong_output", "verify failed before sampling: off by one"),
        ("skipped", None, "not today"),
        ("failed", "error", "no good"),
        ("skipped", None, "2 TiB"),
        ("failed", "error", "KeyError: 'key'"),
        ("ok", None, ""),
        ("failed", "error", "a host benchmark has no GPU"),
        ("ok", None, ""),
    ]
    for row, (status, failure, reason) in zip(script.rows(), expected, strict=True):
        assert (row.status, row.failure) == (status, failure) and reason in row.reason


def test_a_worker_is_a_sound_interpreter(script):
    script.write(
        """
import logging, random, subprocess, threading
print("at the top")

@gb.benchmark(host=True)
def works(s):
    assert ready == [os.getpid()] and "GPUBENCH_WORKER_SOCKET" not in os.environ
    assert "pool" not in globals() or pool.submit(abs, -1).result(10) == 1
    thread = threading.Thread(target=lambda: logging.warning(__import__("colorsys").__name__))
    thread.start()
    thread.join()
    if os.fork() == 0:
        os._exit(0)
    print("drew", random.random())
    s.measure_host(int)
ready = []
""",
        "gb.main(setup=lambda: ready.append(os.getpid()))",
    )
    lines = script.run("--processes", "3").splitlines()
    assert len(script.rows()[0].process_medians) == 3
    assert len({line for line in lines if line.startswith("drew")}) == 3
    assert lines.count("WARNING:root:colorsys") == 3
    assert lines.count("at the top") == (4 if script.head else 1)
    assert script.run("--in-process").count("at the top") == 1


def test_ctrl_c_keeps_the_rows_and_resuming_notices_an_edit(script):
    helper = script.folder / "kernels.py"
    helper.write_text("body = int\n")
    script.write("""
import kernels

@gb.benchmark(host=True, n=[1, 2, 3])
def sweep(s, n):
    print("ran", n)
    if n == 2 and not os.path.exists("reached"):
        open("reached", "w").close()
        time.sleep(60)
    s.measure_host(kernels.body)
""")
    process = script.start()
    while not (script.folder / "reached").exists():
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[0]
    assert process.returncode == 130 and len(script.rows()) == 1

    for file in (script.path, helper):
        text = file.read_text()
        file.write_text(text + "# Edited.\n")
        assert "cannot resume" in script.run("--resume", status=2)
        file.write_text(text)
    printed = script.run("--resume")
    assert "ran 1" not in printed and [row.axes.n for row in script.rows()] == [1, 2, 3]
    assert "part of the program" in script.run("--csv", script.path.name, status=2)


def test_a_script_that_changes_its_cases_is_refused(tmp_path):
    script = Script(tmp_path, THREAD)
    script.write("gb.benchmark(lambda s, n: s.measure_host(int), host=True, n=os.getpid())")
    assert "other cases" in script.run(status=2)


def test_without_a_gpu_the_host_benchmarks_run(script, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script.write("""
@gb.benchmark
def on_gpu(s): s.measure(int)

@gb.benchmark(host=True)
def on_host(s): s.measure_host(int)
""")
    assert "running only the host benchmarks" in script.run()
    assert [row.benchmark for row in script.rows()] == ["on_host"]
    script.run("-b", "on_gpu", status=3)
