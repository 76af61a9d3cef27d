"""check.py and generators: each with its own modules, read afresh, limited in time, and sent to workers."""

import json
import os
import pickle
import py_compile
import shutil
import subprocess
import sys

import psutil
import pytest

import jouletune
from jouletune import InputError
from jouletune.toolchain import WrongResult, find_variant

from ..common import edit, write

LAZY = "def make_input(*_):\n    import reference\n    return reference.GIVEN\n"


def given(variant):
    return variant.make_input("run", b"seed")


def sweep_of(*folders):
    return {"sweep": {"workloads": list(folders), "supply": "3 V", "frequency": "1 MHz", "repeats": 1}}


def test_each_workload_has_its_own_modules(workload, tmp_path):
    other = shutil.copytree(workload, tmp_path / "other")
    for folder, name in ((workload, "adler32"), (other, "crc32")):
        check = "def check(op, given, result, options):\n    import reference\n"
        check += "    assert int.from_bytes(result, 'little') == reference.expected(given)\n"
        write(folder, {"check.py": check, "reference.py": f"from zlib import {name} as expected\n"})
    find_variant(str(workload)).check("run", b"", b"\x01")
    with pytest.raises(WrongResult, match="line 3"):
        find_variant(str(other)).check("run", b"", b"\x01")
    assert "reference" not in sys.modules


def test_an_edited_module_is_read_afresh_even_beside_its_old_byte_code(workload):
    module = write(workload, {"check.py": LAZY, "reference.py": "GIVEN = b'a'"}) / "reference.py"
    py_compile.compile(module)
    before, saved = find_variant(str(workload)), module.stat()
    assert given(before) == b"a"
    write(workload, {"reference.py": "GIVEN = b'b'"})
    os.utime(module, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert (given(find_variant(str(workload))), given(before)) == (b"b", b"a")


def test_a_data_file_is_read_afresh(workload):
    script = (
        "import functools\n@functools.cache\ndef read(op): return open(f'{__file__}.{op}', 'rb').read()\n"
    )
    write(workload, {"check.py": script + "def make_input(op, *_): return read(op)"})
    for text in "ab":
        write(workload, {"check.py.run": text})
        assert given(find_variant(str(workload))) == text.encode()


PROJECT = {
    "check.py": """
import importlib, pathlib, sys
HERE = pathlib.Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "common"))
def make_input(*_):
    import far
    from package import inner
    named = importlib.import_module("named")
    return far.A + inner.B + named.C + (HERE / "vectors" / "d.bin").read_bytes()
""",
    "../common/far.py": "A = b'a'",
    "package/__init__.py": "",
    "package/inner.py": "from .deep import B",
    "package/deep.py": "B = b'b'",
    "named.py": "C = b'c'",
    "vectors/d.bin": "d",
}


def test_a_worker_that_lacks_the_files_gets_them(workload):
    sent = pickle.dumps(find_variant(str(write(workload, PROJECT))))
    shutil.rmtree(workload.parent)
    worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer).make_input('run', b''))"
    assert subprocess.check_output([sys.executable, "-c", worker], input=sent).strip() == b"b'abcd'"


def test_the_digest_follows_what_the_script_uses_and_not_its_place(workload, tmp_path):
    digests = [find_variant(str(write(workload, PROJECT))).checker.digest]
    moved = workload.parent.rename(tmp_path / "moved") / workload.name
    assert find_variant(str(write(moved, {"unused.py": "1"}))).checker.digest == digests[0]
    for name in ("../common/far.py", "package/deep.py", "vectors/d.bin"):
        digests.append(find_variant(str(write(moved, {name: PROJECT[name] + " "}))).checker.digest)
    assert len(set(digests)) == 4


def test_what_a_check_prints_stays_off_standard_output(workload, command_line, capfd):
    write(workload, {"check.py": "import os\ndef check(*_): print('hello'); os.write(1, b'no line end')"})
    write(workload, {"one.toml": '[sweep]\nworkloads=["."]\nsupply="3 V"\nfrequency="1 MHz"\nrepeats=1'})
    result = command_line("sweep", workload / "one.toml", "--out", workload / "run", "--json")
    assert json.loads(result.stdout)
    assert "hello\nno line end" in result.stderr
    assert not capfd.readouterr().out


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("sys.exit(0)", r"called sys.exit\(0\)"),
        ("os._exit(0)", "ended the script's process with status 0"),
        ("input()", "EOFError"),
        ("time.sleep(600)", "took over 2 s, the limit that JOULETUNE_SCRIPT_SECONDS sets"),
    ],
)
@pytest.mark.parametrize("script", ["check.py", "make.py"])
def test_a_script_that_ends_or_hangs_is_named(workload, monkeypatch, script, body, complaint):
    write(workload, {script: f"import os, sys, time\ndef generate(*_): {body}\nmake_input = generate"})
    if "sleep" in body:
        monkeypatch.setenv("JOULETUNE_SCRIPT_SECONDS", "2")
    edit(workload / "workload.toml", "mcu =", 'generate = { script = "make.py", output = "a.h" }\nmcu =')
    with pytest.raises(InputError, match=f"(?s){script}.*{complaint}"):
        given(find_variant(str(workload))) if script == "check.py" else jouletune.build(str(workload))


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_a_busy_script_and_its_children_end_with_a_killed_parent(workload):
    script = "import os, subprocess\nprint(os.getpid(), subprocess.Popen(['sleep', '100']).pid)\n7 ** 10**9\n"
    write(workload, {"check.py": script})
    program = "import sys, jouletune.toolchain as t; t.find_variant(sys.argv[1]).checker.digest"
    with subprocess.Popen([sys.executable, "-c", program, workload], stderr=subprocess.PIPE) as parent:
        started = [psutil.Process(int(pid)) for pid in parent.stderr.readline().split()]
        parent.kill()
    assert len(started) == 2
    _, left = psutil.wait_procs(started, timeout=3)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)


@pytest.mark.parametrize("folders", [("old/crc", "new/crc"), ("加密", "解密"), ("a_b", "A b")])
def test_two_workloads_of_one_name_are_refused_and_the_advice_works(tmp_path, folders):
    first, second = (tmp_path / name for name in folders)
    jouletune.init(first), jouletune.init(second)
    with pytest.raises(InputError, match="both have a variant") as refusal:
        jouletune.sweep(sweep_of(first, second), tmp_path / "run")
    advice = str(refusal.value).partition("put ")[2].partition(" at the top")[0]
    edit(second / "workload.toml", "mcu =", f"{advice}\nmcu =")
    assert find_variant(str(second)).name == f"{find_variant(str(first)).name}-2"


def test_a_folder_is_not_passed_over_for_a_shipped_variant_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jouletune.init("tag")
    with pytest.raises(InputError, match=r"Write \./tag"):
        find_variant("tag")
    assert find_variant("./tag").mcu == "msp430f5438a"


def test_two_checkouts_of_one_workload_compare_as_one_variant(workload, tmp_path):
    for folder in (workload, shutil.copytree(workload, tmp_path / "pull-request")):
        jouletune.sweep(sweep_of(folder), tmp_path / "runs" / folder.name)
    changes = jouletune.compare(tmp_path / "runs/sum", tmp_path / "runs/pull-request")
    assert changes.passed
    assert changes.points[["variant", "verdict"]].to_numpy().tolist() == [["pull-request", "unchanged"]]
    assert "sum is taken to be pull-request" in changes.notes[-1]
