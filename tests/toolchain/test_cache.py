"""What is measured is what was built. Each image here carries marks, which say which files went into it."""

import errno
import json
import os
import random
import re
import shutil
import subprocess

import pytest

import jouletune
from jouletune import InputError
from jouletune.toolchain import builder, compilers

from ..common import edit, write

KEEP = '__asm__ volatile("" : : "r"({}));'


@pytest.fixture(scope="module")
def gcc_folder():
    """Found before the cache, which may hold it, is moved."""
    try:
        return compilers.find_gcc("msp430-elf-gcc", None).parent
    except InputError:
        return None


@pytest.fixture(params=["clang", "gcc"])
def compiler(request, gcc_folder, monkeypatch):
    if request.param == "gcc":
        if gcc_folder is None:
            pytest.skip("msp430-elf-gcc is not installed")
        monkeypatch.setenv("PATH", str(gcc_folder), prepend=os.pathsep)
    return request.param


@pytest.fixture(autouse=True)
def compile_the_platform_once(monkeypatch, tools_run, tmp_path, made={}):  # noqa: B006
    """These tests build dozens of times, and change only the workload."""
    compile_source = builder._compile

    def compile_or_copy(plan, source, output, folder, *action):
        if source.owner == "workload" or action:
            return compile_source(plan, source, output, folder, *action)
        key = (plan.compiler.is_gcc, source.path, str(plan.macros))
        if key not in made:
            compile_source(plan, source, output, folder)
            made[key] = (folder / output).read_bytes()
        (folder / output).write_bytes(made[key])
        return builder._Outcome("", builder.Reads())

    monkeypatch.setattr(builder, "_compile", compile_or_copy)


def marks(workload, compiler="clang"):
    image = jouletune.build(str(workload), compiler=compiler)
    return sorted(re.findall(r"<<(\w+)>>", b"".join(part for _, part in image.segments).decode("latin-1")))


@pytest.fixture
def marked(workload):
    """Has the workload keep `mark`, which `files` or `code` define. `keys` go to the top of its TOML file."""

    def prepare(files, code="extern const char mark[];", keys=""):
        write(workload, files)
        edit(workload / "work.c", "current = job;", f"current = job;\n{code}\n{KEEP.format('mark')}")
        edit(workload / "workload.toml", "mcu =", f"{keys}\nmcu =")
        edit(workload / "workload.toml", '"*.c"', '"*.[cS]"')
        return workload

    return prepare


ASSEMBLY = '.section .rodata.mark,"a"\n.global mark\nmark:\n'
FROM_HEADER = '#include "{}"\nstatic const char mark[] = MARK;'
GENERATE = 'generate = { script = "make.py", output = "made.h" }'


def header(mark):
    return f'#define MARK "<<{mark}>>"\n'


def generator(expression):
    return (
        "import os, subprocess, sys\nfrom pathlib import Path\nHERE = Path(__file__).resolve().parent\n"
        f"def generate(options):\n    return '#define MARK \"<<%s>>\"' % ({expression})\n"
    )


@pytest.mark.parametrize("way", ["header", "generator", "full path"])
def test_two_projects_with_one_workload_get_their_own_images(marked, tmp_path, way):
    if way == "generator":
        script = generator("(HERE.parent / 'config.h').read_text().split('<<')[1][0]")
        first = marked({"make.py": script}, FROM_HEADER.format("made.h"), GENERATE)
    else:
        first = marked({}, FROM_HEADER.format("../config.h"))
    write(first.parent, {"config.h": header("a")})
    if way == "full path":
        write(first, {"own.h": header("a"), "../config.h": f'#include "{first / "own.h"}"\n'})
    assert marks(first) == ["a"]
    second = shutil.copytree(first.parent, tmp_path / "second") / first.name
    write(first, {"own.h": header("b")}) if way == "full path" else write(
        second, {"../config.h": header("b")}
    )
    assert marks(second) == ["b"]


def test_a_moved_workload_is_not_built_again(marked, tools_run, tmp_path):
    workload = marked({"../config.h": header("a")}, FROM_HEADER.format("../config.h"))
    marks(workload)
    tools_run.clear()
    assert marks(workload.parent.rename(tmp_path / "moved") / workload.name) == ["a"]
    assert not tools_run


def test_what_the_assembler_includes_counts(marked, compiler, tools_run):
    files = {
        "a.S": ASSEMBLY + '.include "outer.inc"\n',
        "outer.inc": '.ascii "<<a>>"\n.incbin "../a b.bin"\n',
    }
    inline = r'#define EMBED(name) __asm__(".pushsection .rodata.two,\"a\"\n" '
    inline += r'"two: .incbin \"" #name "\"\n.popsection")'
    files |= {"../a b.bin": "<<b>>", "c.bin": "<<c>>"}
    workload = marked(files, f"extern const char mark[], two[];\n{inline}\nEMBED(c.bin);{KEEP.format('two')}")
    assert marks(workload, compiler) == ["a", "b", "c"]
    tools_run.clear()
    assert (marks(workload, compiler), tools_run) == (["a", "b", "c"], [])
    for name, text, expected in [
        ("../a b.bin", "<<d>>", "acd"),
        ("c.bin", "<<e>>", "ade"),
        ("outer.inc", '.ascii "<<f>>"\n', "ef"),
    ]:
        write(workload, {name: text})
        assert marks(workload, compiler) == list(expected)


def test_a_name_that_a_macro_makes_is_never_stale(marked):
    source = ASSEMBLY + '.macro embed name\n.incbin "\\name"\n.endm\nembed a.bin\n'
    workload = marked({"a.S": source})
    for mark in "ab":
        write(workload, {"a.bin": f"<<{mark}>>"})
        assert marks(workload) == [mark]


def test_what_the_linker_reads_or_seeks_counts(marked, compiler, tools_run, tmp_path):
    libraries, zig = tmp_path / "my libraries", compilers.find_zig()
    write(libraries, {"flags": f'"-L{libraries / "early"}" "-L{libraries}"', "more.ld": "INPUT(-lone)"})
    (libraries / "early").mkdir()

    def make(name, symbol, mark):
        write(libraries, {"a.s": ASSEMBLY.replace("mark", symbol) + f'.ascii "<<{mark}>>"\n'})
        assembler = [zig, "clang", "--target=msp430"] if compiler == "clang" else ["msp430-elf-gcc"]
        subprocess.run([*assembler, "-c", "a.s"], cwd=libraries, check=True)
        if name.endswith(".a"):
            subprocess.run([zig, "ar", "rc", name, "a.o"], cwd=libraries, check=True)
        else:
            (libraries / "a.o").replace(libraries / name)

    flags = [f"@{libraries / 'flags'}", str(libraries / "own.o"), str(libraries / "more.ld")]
    keys = f"compilers.{compiler}.link_flags = {json.dumps(flags)}"
    workload = marked({}, f"extern const char mark[], two[];{KEEP.format('two')}", keys)
    make("own.o", "mark", "a")
    make("libone.a", "two", "b")
    make("libtwo.a", "two", "f")
    assert marks(workload, compiler) == ["a", "b"]
    tools_run.clear()
    assert (marks(workload, compiler), tools_run) == (["a", "b"], [])
    for change, expected in [
        (("own.o", "mark", "c"), "bc"),
        (("libone.a", "two", "d"), "cd"),
        (("early/libone.a", "two", "e"), "ce"),
    ]:
        make(*change)
        assert marks(workload, compiler) == list(expected)
    write(libraries, {"more.ld": "INPUT(-ltwo)"})
    assert marks(workload, compiler) == ["c", "f"]


@pytest.mark.parametrize(
    "expression",
    [
        "'b' if (HERE / 'data/new').exists() else 'a'",
        "'ab'[len(list(HERE.glob('data/*'))) - 1]",
        "os.environ.get('WORKLOAD_MARK', 'a')",
        "subprocess.getoutput('cat data/old')",
        "'b' if __import__('importlib.util').util.find_spec('optional') else 'a'",
    ],
)
def test_what_a_generator_asks_about_counts(marked, monkeypatch, expression):
    workload = marked(
        {"make.py": generator(expression), "data/old": "a"}, FROM_HEADER.format("made.h"), GENERATE
    )
    assert marks(workload) == ["a"]
    write(workload, {"data/new": "", "data/old": "b", "optional.py": ""})
    monkeypatch.setenv("WORKLOAD_MARK", "b")
    assert marks(workload) == ["b"]


@pytest.mark.long
def test_random_edits_additions_and_removals_give_the_image_of_a_fresh_build(
    marked, compiler, monkeypatch, tmp_path, tools_run
):
    code = (
        '#include "sub/a.h"\n#include "made.h"\n#if __has_include("maybe.h")\n#include "maybe.h"\n#else\n'
        '#define MAYBE ""\n#endif\nstatic const char own[] = A B MAYBE MARK; extern const char mark[];'
    ) + KEEP.format("own")
    contents = {
        "sub/a.h": '#define A "<<{}>>"\n#include "b.h"\n',
        "b.h": '#define B "<<{}>>"\n',
        "maybe.h": '#define MAYBE "<<{}>>"\n',
        "c.inc": '.ascii "<<{}>>"\n',
        "helper.py": 'MARK = "{}"\n',
    }
    files = {f"../last/{name}": text.format("last") for name, text in contents.items() if name != "maybe.h"}
    files |= {"a.S": ASSEMBLY + '.include "c.inc"\n', "make.py": generator("__import__('helper').MARK")}
    workload = marked(files | {"../first/empty": ""}, code, f'include = ["../last", "../first"]\n{GENERATE}')
    places = [(f"{folder}/{name}", text) for folder in (".", "../first") for name, text in contents.items()]
    places += [("sub/b.h", contents["b.h"]), ("notes.txt", "{}")]
    chance, seen = random.Random(compiler), set()
    marks(workload, compiler)
    for step in range(10):
        name, text = chance.choice(places)
        if (workload / name).exists() and chance.random() < 0.5:
            (workload / name).unlink()
        else:
            write(workload, {name: text.format(f"step{step}")})
        cached = jouletune.build(str(workload), compiler=compiler)
        with monkeypatch.context() as fresh:
            fresh.setenv("JOULETUNE_CACHE", str(tmp_path / f"fresh{step}"))
            assert cached.sha256 == jouletune.build(str(workload), compiler=compiler).sha256, (step, name)
        seen.add(cached.sha256)
        tools_run.clear()
        jouletune.build(str(workload), compiler=compiler)
        assert not tools_run, "it was not cached at all"
    assert len(seen) > 3


def test_a_damaged_record_is_built_again(marked, tmp_path):
    workload = marked({"a.h": header("first")}, FROM_HEADER.format("a.h"))
    marks(workload)
    (record,) = (tmp_path / "a cache").glob("images/*.json")
    without_files = json.dumps(json.loads(record.read_bytes()) | {"files": []})
    for index, damage in enumerate([without_files, "[]", '{"seal": 1, "fol', "[" * 100_000]):
        record.write_text(damage, encoding="utf-8")
        write(workload, {"a.h": header(index)})
        assert marks(workload) == [str(index)]


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, errno.EAGAIN])
def test_a_lock_that_fails_or_is_never_freed_stops_no_build(workload, monkeypatch, code):
    def flock(*_):
        raise OSError(code, "no lock")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    monkeypatch.setattr(builder, "LOCK_WAIT_S", 0.1)
    assert jouletune.build(str(workload)).variant == "sum"
