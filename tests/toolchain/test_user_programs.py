import sys

import psutil
import pytest

from jouletune import BenchError
from jouletune.toolchain.user_programs import run_program

STARTS_A_CHILD = """
import subprocess, sys
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
with open("child", "w") as file:
    file.write(str(child.pid))
child.wait()
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_program_that_times_out_takes_its_children_with_it(tmp_path):
    with pytest.raises(BenchError, match="did not finish within 2 s"):
        run_program([sys.executable, "-S", "-c", STARTS_A_CHILD], tmp_path, 2)
    child = int((tmp_path / "child").read_text())
    if not has_ended(child):
        psutil.wait_procs([psutil.Process(child)], timeout=2)
    assert has_ended(child)
