"""A Dask cluster as an executor, whose troubles are short errors and never a wait without end."""

import asyncio
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from loky import cpu_count

from ..errors import BenchError, import_extra
from ..version import __version__
from .workers import RUN_AGAIN, helper_pool

WORKER_WAIT_S = 15.0
SCHEDULER_WAIT_S = 60.0
_CONNECT_WAIT_S = 10
_LOOPBACK = "127.0.0.1"
_LOST = f"The Dask scheduler was lost, or cancelled the work. {RUN_AGAIN}"


@cache
def release() -> str:
    """The version, with a hash of the code, which tells two checkouts of one version apart."""
    package = Path(__file__).parents[1]
    sources = sorted(
        sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest()
        for path in package.rglob("*.py")
        if (path.parent / "__init__.py").exists()  # a wheel holds the workloads' scripts too
    )
    return f"{__version__} ({sha256(b''.join(sources)).hexdigest()[:8]})"


@contextmanager
def chosen_executor(executor: Executor | None, scheduler: str | None) -> Iterator[Executor | None]:
    """The user's own executor, or the Dask cluster at `scheduler`. "local" starts one."""
    dask_executors = sys.modules.get("distributed.cfexecutor")
    with ExitStack() as stack:
        if scheduler is not None:
            dask = import_extra("distributed", "dask")
            stack.enter_context(_quiet_logs())
            starting: list[Future[None]] = []
            if scheduler == "local":
                scheduler, starting = stack.enter_context(_local_cluster(dask))
            client = stack.enter_context(_connect(dask, scheduler))
            executor = cluster = _Cluster(client.get_executor(pure=False))
            stack.enter_context(_watched(client, cluster, starting))
        elif executor and dask_executors and isinstance(executor, dask_executors.ClientExecutor):
            executor = _Cluster(executor)
        yield executor


def _connect(dask: Any, address: str) -> Any:
    try:
        return dask.Client(address, timeout=_CONNECT_WAIT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BenchError(f"Cannot reach a Dask scheduler at {address}: {error}. Check the address.") from None


class _Cluster(Executor):
    """Dask's executor, for workers of this release alone."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._outcomes: set[Future[Any]] = set()
        self._problem: str | None = None

    @property
    def is_busy(self) -> bool:
        return bool(self._outcomes)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        # Nested, so that Dask sends its code: a worker with another jouletune, or none, can still run it.
        def measure(wanted: str, task: bytes) -> tuple[str, object]:
            import pickle
            from importlib import import_module

            try:
                theirs = import_module("jouletune.measure.cluster").release()
            except (ImportError, AttributeError):
                return "an older one, or none", None
            return theirs, pickle.loads(task)() if theirs == wanted else None

        task = import_extra("cloudpickle", "dask").dumps(partial(function, *arguments, **keywords))
        outcome: Future[Any] = Future()
        self._outcomes.add(outcome)
        outcome.add_done_callback(self._outcomes.discard)
        if self._problem:
            raise BenchError(self._problem)
        try:
            sent = self._executor.submit(measure, release(), task)
        except (OSError, RuntimeError, import_extra("distributed.client", "dask").ClosedClientError):
            raise BenchError(_LOST) from None
        sent.add_done_callback(partial(_settle, outcome))
        outcome.add_done_callback(lambda _: outcome.cancelled() and sent.cancel())
        return outcome

    def give_up(self, problem: str) -> None:
        self._problem = problem
        for outcome in list(self._outcomes):
            with suppress(InvalidStateError):
                outcome.set_exception(BenchError(problem))


def _settle(outcome: Future[Any], sent: Future[tuple[str, object]]) -> None:
    with suppress(InvalidStateError):  # it was given up
        if sent.cancelled():
            outcome.set_exception(BenchError(_LOST))
        elif isinstance(sent.exception(), import_extra("distributed", "dask").KilledWorker):
            outcome.set_exception(BenchError(f"One batch ended each Dask worker that tried it. {RUN_AGAIN}"))
        elif error := sent.exception():
            problem = f"A Dask worker failed ({type(error).__name__}: {error!s:.200}). {RUN_AGAIN}"
            outcome.set_exception(BenchError(problem))
        elif (theirs := sent.result()[0]) != release():
            problem = f"This is jouletune {release()}, and a Dask worker has {theirs}."
            outcome.set_exception(
                BenchError(f"{problem} Install the same there, and start the worker again.")
            )
        else:
            outcome.set_result(sent.result()[1])


@contextmanager
def _watched(client: Any, cluster: _Cluster, starting: list[Future[None]]) -> Iterator[None]:
    """Gives the work up if the scheduler is silent or has no workers. Dask itself would wait for ever."""
    finished = threading.Event()

    def watch() -> None:
        last_seen = time.monotonic()
        while not finished.wait(0.5):
            try:
                workers = client.sync(client.scheduler.ncores, callback_timeout=SCHEDULER_WAIT_S)
            except Exception:  # a closing client raises many kinds
                cluster.give_up(_LOST)
                return
            if workers or not cluster.is_busy or not all(each.done() for each in starting):
                last_seen = time.monotonic()
            elif starting:
                cluster.give_up(f"Every Dask worker died. {RUN_AGAIN}")
            elif time.monotonic() - last_seen > WORKER_WAIT_S:
                cluster.give_up(
                    f"The Dask scheduler has had no workers for {WORKER_WAIT_S:g} s. "
                    f"Start one with: dask worker {client.scheduler.address}"
                )

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def _local_cluster(dask: Any) -> Iterator[tuple[str, list[Future[None]]]]:
    """Starts a cluster, and yields its address and a future for each worker.

    The workers are helper processes, since Dask's own would run the user's script again.
    """
    with ExitStack() as stack:
        scheduler = dask.LocalCluster(
            n_workers=0,
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        )
        address = stack.enter_context(scheduler).scheduler_address
        # A pool for each, since one death ends a whole pool.
        pools = [stack.enter_context(helper_pool(1)) for _ in range(cpu_count())]
        yield address, [pool.submit(_work_for, address) for pool in pools]


def _work_for(address: str) -> None:
    async def work() -> None:
        options = {"nthreads": 1, "host": _LOOPBACK, "memory_limit": 0, "dashboard_address": f"{_LOOPBACK}:0"}
        async with import_extra("distributed", "dask").Worker(address, **options) as worker:
            await worker.finished()

    logging.disable()
    asyncio.run(work())


@contextmanager
def _quiet_logs() -> Iterator[None]:
    """Dask logs a traceback for each trouble that the sweep reports in a line."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado", "asyncio")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        yield
