"""Runs generators side by side. A task that ran in another process returns its items together."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, as_completed
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from threading import Thread
from typing import TypeVar

import loky

from ..errors import BenchError, JouletuneError

_Item = TypeVar("_Item")
Task = Callable[[], Iterable[_Item]]
_Returned = tuple[list[_Item], JouletuneError | None]
_SAFE_PATH = "PYTHONSAFEPATH"
RUN_AGAIN = "The rows so far are safe: run the sweep again."


@contextmanager
def _reporting_death() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        raise BenchError(f"A worker process died. {RUN_AGAIN}") from None
    except CancelledError:
        raise BenchError(f"The executor cancelled the work. {RUN_AGAIN}") from None


def run_tasks(
    tasks: Sequence[Task[_Item]],
    store: Callable[[_Item], None],
    executor: Executor | None,
    *,
    most_helpers: int,
) -> None:
    """Runs the tasks on the executor, or else here and in as many more processes as there are free cores."""
    if executor:
        run_on(executor, tasks, store)
    elif tasks:
        run_locally(tasks, store, min(loky.cpu_count() - 1, len(tasks) - 1, most_helpers))


@_reporting_death()
def run_on(executor: Executor, tasks: Sequence[Task[_Item]], store: Callable[[_Item], None]) -> None:
    running = {executor.submit(_finish, task) for task in tasks}
    try:
        _store(as_completed(running), running, store)
    finally:
        for future in running:
            future.cancel()


@_reporting_death()
def run_locally(tasks: Sequence[Task[_Item]], store: Callable[[_Item], None], helpers: int) -> None:
    """Runs the tasks in this process and in `helpers` more, which are served between this one's items."""
    if not helpers:
        for task in tasks:
            for item in task():
                store(item)
        return
    waiting, running = deque(tasks), set[Future[_Returned[_Item]]]()
    with helper_pool(helpers) as pool:

        def serve_helpers() -> None:
            _store([future for future in running if future.done()], running, store)
            while waiting and len(running) < helpers:
                running.add(pool.submit(_finish, waiting.popleft()))

        while waiting:
            own_task = waiting.popleft()
            serve_helpers()
            for item in own_task():
                store(item)
                serve_helpers()
        _store(as_completed(running), running, store)


def _finish(task: Task[_Item]) -> _Returned[_Item]:
    """Runs a task to its end. The items before an error are as good as any, so they are returned with it."""
    items: list[_Item] = []
    try:
        items.extend(task())
    except JouletuneError as error:
        return items, error
    return items, None


def _store(
    finished: Iterable[Future[_Returned[_Item]]],
    running: set[Future[_Returned[_Item]]],
    store: Callable[[_Item], None],
) -> None:
    for future in finished:
        running.remove(future)
        items, error = future.result()
        for item in items:
            store(item)
        if error:
            raise error


@contextmanager
def helper_pool(count: int) -> Iterator[Executor]:
    """Starts processes that, unlike multiprocessing's, do not run the user's script again."""
    lifeline, own_end = Pipe(duplex=False)
    # A file of the user's called random.py must not stand in for Python's own as the processes start.
    is_safe = os.environ.get(_SAFE_PATH, "")
    os.environ[_SAFE_PATH] = "1"
    try:
        pool = loky.ProcessPoolExecutor(count, initializer=_prepare_helper, initargs=(lifeline, is_safe))
        pool.submit(int)
    finally:
        os.environ[_SAFE_PATH] = is_safe
    with lifeline, own_end:
        try:
            yield pool
        finally:
            pool.shutdown(kill_workers=True)


def _prepare_helper(lifeline: Connection, is_safe: str) -> None:
    """Leaves Ctrl-C and standard output to the parent, and ends with it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    os.environ[_SAFE_PATH] = is_safe
    Thread(target=_exit_when_closed, args=(lifeline,), daemon=True).start()


def _exit_when_closed(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)
