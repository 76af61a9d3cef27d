"""Dask's troubles, on clusters that these tests start on the loopback interface."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

import jouletune
from jouletune import BenchError
from jouletune.measure import cluster
from jouletune.measure.workers import run_on
from jouletune.runs import read_run

distributed = pytest.importorskip("distributed")


@pytest.fixture
def start():
    """Starts a scheduler and its workers in this process."""
    brief = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "2s"})
    with brief, ExitStack() as stack:
        options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        yield lambda workers: stack.enter_context(
            distributed.LocalCluster(n_workers=workers, processes=False, **options)
        )


def run(address, tasks, store=print):
    with cluster.chosen_executor(None, address) as executor:
        run_on(executor, tasks, store)


def test_a_scheduler_without_workers_is_not_waited_on(start, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_WAIT_S", 0.1)
    with pytest.raises(BenchError, match=r"no workers for 0.1 s. Start one with: dask worker tcp://127"):
        run(start(0).scheduler_address, [list])


def test_a_lost_scheduler_keeps_the_rows_so_far(start, tmp_path, quick_config, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_WAIT_S", 2)
    local, config = start(1), quick_config(repeats=30)

    def close(done, total):
        if done == 1:
            local.sync(local.scheduler.close)

    with pytest.raises(BenchError, match="scheduler was lost"):
        jouletune.sweep(config, tmp_path / "run", scheduler=local.scheduler_address, progress=close)
    assert len(read_run(tmp_path / "run").measurements) >= 2


@pytest.mark.parametrize("own_executor", [False, True])
def test_a_worker_with_another_jouletune_measures_nothing(start, monkeypatch, own_executor):
    def release():
        return "0.0.9" if "Dask" in threading.current_thread().name else "0.1.0"

    monkeypatch.setattr(cluster, "release", release)
    local = start(1)
    with ExitStack() as stack:
        given = stack.enter_context(local.get_client()).get_executor() if own_executor else None
        executor = stack.enter_context(
            cluster.chosen_executor(given, None if given else local.scheduler_address)
        )
        with pytest.raises(BenchError, match=r"This is jouletune 0\.1\.0, and a Dask worker has 0\.0\.9"):
            run_on(executor, [lambda: [1 / 0]], print)


def test_a_task_that_kills_its_workers_ends_in_a_short_error(monkeypatch):
    monkeypatch.setattr(cluster, "cpu_count", lambda: 1)
    with pytest.raises(BenchError, match="Every Dask worker died"):
        run("local", [lambda: os._exit(1)])


def test_a_task_that_dask_gives_up_ends_in_a_short_error(start):
    local = start(1)
    local.scheduler.allowed_failures = 0

    def lose_the_worker():
        worker = distributed.get_worker()
        worker.loop.add_callback(worker.batched_stream.abort)
        time.sleep(1)

    with pytest.raises(BenchError, match="ended each Dask worker that tried it"):
        run(local.scheduler_address, [lose_the_worker])


# It has no main guard, and waits in mid-sweep.
SCRIPT = """
import sys
import jouletune
from jouletune.measure import cluster

def wait(done, total):
    if done == 2:
        print(done, flush=True)
        sys.stdin.read()

cluster.cpu_count = lambda: 1
try:
    jouletune.sweep({config!r}, "run", scheduler="local", progress=wait)
except KeyboardInterrupt:
    pass
"""


@pytest.mark.long
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_local_cluster_needs_no_main_guard_and_ends_quietly_at_ctrl_c(tmp_path, quick_config):
    (tmp_path / "script.py").write_text(SCRIPT.format(config=quick_config(repeats=20)), encoding="utf-8")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen(
        [sys.executable, "script.py"], cwd=tmp_path, text=True, start_new_session=True, **pipes
    )
    signal.signal(signal.SIGINT, before)
    assert process.stdout.readline() == "2\n"
    os.killpg(process.pid, signal.SIGINT)
    process.wait(60)
    # The workers hold standard error too, so it ends only when they have.
    assert process.communicate(timeout=60)[1] == ""
    assert len(read_run(tmp_path / "run").measurements) == 2
