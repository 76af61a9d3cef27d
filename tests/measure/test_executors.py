import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import psutil
import pytest

import jouletune
from jouletune.mcu import find_mcu
from jouletune.measure import batches
from jouletune.measure.workers import run_locally, run_on
from jouletune.runs import read_run


@pytest.fixture
def config(quick_config):
    return quick_config(frequency=[n * 1e6 for n in range(1, 13)], repeats=8)


def test_processes_give_the_same_rows_as_one(tmp_path, config):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        spread = jouletune.sweep(config, tmp_path / "processes", executor=processes)
    assert spread.measurements.equals(jouletune.sweep(config, tmp_path / "alone").measurements)


def test_helper_processes_give_the_same_rows_as_one(tmp_path, config, monkeypatch):
    alone = jouletune.sweep(config, tmp_path / "alone")
    monkeypatch.setattr(batches, "_WINDOWS_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    assert jouletune.sweep(config, tmp_path / "helped").measurements.equals(alone.measurements)


@pytest.mark.parametrize(
    ("task", "message"), [(partial(find_mcu, "none"), "No MCU is called"), (partial(os._exit, 1), "died")]
)
def test_a_helpers_error_or_death_ends_the_work_with_a_short_error(task, message):
    parent = os.getpid()

    class Trouble:
        """Waits where it was made, and is the task in any other process."""

        def __call__(self):
            assert os.getpid() == parent
            time.sleep(0.3)
            return []

        def __reduce__(self):
            return task.__reduce__()

    with pytest.raises(jouletune.JouletuneError, match=message):
        run_locally([Trouble(), Trouble()], print, helpers=1)


def test_the_items_before_an_error_are_stored():
    def task():
        yield from (1, 2)
        raise jouletune.BenchError("unplugged")

    stored = []
    with ThreadPoolExecutor() as threads, pytest.raises(jouletune.BenchError, match="unplugged"):
        run_on(threads, [task], stored.append)
    assert stored == [1, 2]


# It has no main guard, and waits in mid-sweep once a helper's batch has come back.
SCRIPT = """
import sys
import jouletune
from jouletune.measure import batches

def wait(done, total):
    if done == total - 1:
        print(done, flush=True)
        sys.stdin.read()

import loky
loky.cpu_count, batches._WINDOWS_WORTH_A_PROCESS = lambda: 2, 1
try:
    jouletune.sweep({config!r}, "run", progress=wait)
except KeyboardInterrupt:
    pass
"""


@pytest.mark.long_but("Ctrl-C")
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill -9"])
def test_a_stopped_sweep_keeps_its_rows_and_leaves_no_helper(tmp_path, quick_config, ending):
    (tmp_path / "script.py").write_text(SCRIPT.format(config=quick_config(repeats=2)), encoding="utf-8")
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "random.py").write_text("raise ImportError('the wrong one')", encoding="utf-8")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(
        [sys.executable, "../script.py"], cwd=tmp_path / "work", text=True, start_new_session=True, **pipes
    )
    signal.signal(signal.SIGINT, before)
    assert process.stdout.readline() == "3\n"
    assert psutil.Process(process.pid).children()
    if ending == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    process.wait()
    # The helpers hold standard error too, so it ends only when they have.
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert len(read_run(tmp_path / "work" / "run").measurements) == 3


@pytest.mark.long
def test_a_killed_dask_worker_loses_no_row(tmp_path, config):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill_after_the_first_row(done, total):
            if done == 1:
                os.kill(victim, 9)

        spread = jouletune.sweep(
            config, tmp_path / "dask", scheduler=cluster.scheduler_address, progress=kill_after_the_first_row
        )
        assert victim not in client.run(os.getpid, on_error="ignore").values()
    assert spread.measurements.equals(jouletune.sweep(config, tmp_path / "alone").measurements)
