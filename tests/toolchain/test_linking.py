"""What a link takes in, what it leaves out, and images that outgrow a memory."""

import re
import subprocess

import pytest

import jouletune
from jouletune import InputError
from jouletune.toolchain.compilers import find_gcc, find_zig

from ..common import edit

# Each part adds its number a thousand times, in 6,000 bytes of code.
PARTS = r"""
volatile unsigned sum;
#define PART(n) static void part##n(void) { __asm__(".rept 1000\n add #" #n ", &sum\n .endr"); }
"""


def add_code(workload, parts):
    numbers = range(100, 100 + parts)
    calls = ", ".join(f"part{n}" for n in numbers)
    (workload / "parts.c").write_text(
        f"{PARTS}{' '.join(f'PART({n})' for n in numbers)}\n"
        f"static void (*const volatile parts[])(void) = {{{calls}}};\n"
        f"int adds_up(void) {{ sum = 0; for (int i = 0; i < {parts}; i++) parts[i]();\n"
        f"    return sum == {1000 * sum(numbers) % 2**16}u; }}\n",
        encoding="utf-8",
    )
    edit(workload / "work.c", "current = job;", "int adds_up(void); current = job; if (!adds_up()) return 6;")


def profile(spec):
    result = jouletune.profile(str(spec), operation="run")
    assert not result.warnings
    return result


def test_no_library_source_is_compiled_until_it_is_used(workload, tools_run):
    def library_sources():
        words = (word for command in tools_run for word in command)
        return {found[1] for word in words if (found := re.fullmatch(r"library-\d+-(\w+)\.o", word))}

    jouletune.build(str(workload))
    assert library_sources() == set()
    edit(workload / "work.c", '#include "workload.h"', '#include <string.h>\n#include "workload.h"')
    edit(workload / "work.c", "current = job;", "current = job; job->length = strlen((char *)job->data);")
    jouletune.build(str(workload))
    assert library_sources() == {"strlen"}


def test_objects_and_archives_are_linked_and_watched(workload):
    def make(name, text):
        compiler = [find_zig(), "clang", "--target=msp430", "-c", "-xc", "-", "-o", name]
        subprocess.run(compiler, input=text.encode(), cwd=workload, check=True)

    make("outer.o", "int inner(void); int outer(void) { return inner() + 1; }")
    edit(workload / "workload.toml", '"*.c"', '"libinner.a", "*.c", "outer.o"')
    edit(workload / "work.c", "current = job;", "int outer(void); current = job; if (outer() != 8) return 6;")
    for value in (7, 9):
        make("inner.o", f"int inner(void) {{ return {value}; }}")
        subprocess.run([find_zig(), "ar", "rcs", "libinner.a", "inner.o"], cwd=workload, check=True)
        if value == 7:
            profile(workload)
    with pytest.raises(jouletune.JouletuneError, match="reported a failure"):
        profile(workload)


def test_a_library_table_gives_only_what_is_missing(workload):
    (workload / "more").mkdir()
    (workload / "more" / "unused.c").write_text("#error never compiled\n", encoding="utf-8")
    edit(workload / "workload.toml", "[[compile]]", '[[library]]\nsources = "more/*.c"\n[[compile]]')
    edit(workload / "work.c", "current = job;", "int extra(void); current = job; job->length -= extra();")
    build_ids = set()
    for name, value in (("other", 0), ("extra", 1)):  # a new file that is searched first is noticed
        (workload / "more" / f"{name}.c").write_text(
            f"int extra(void) {{ return {value}; }}", encoding="utf-8"
        )
        build_ids.add(jouletune.build(str(workload)).build_id)
    assert len(build_ids) == 2


def test_inputs_and_results_of_several_kilobytes(workload):
    edit(workload / "workload.toml", "= 256", "= 12000")
    (workload / "work.c").write_text(
        '#include "workload.h"\nstatic void work(void) {}\n'
        "enum status workload_run(struct job *job) {\n"
        "measure(work); job->data[11999]++; return STATUS_OK; }\n",
        encoding="utf-8",
    )
    # Every byte needs escaping, so these frames are the longest that can be.
    (workload / "check.py").write_text(
        "def make_input(*_): return b'\\xc0' * 12000\n"
        "def check(operation, given, result, options): assert result == given[:-1] + b'\\xc1'\n",
        encoding="utf-8",
    )
    assert profile(workload).windows == 1


def test_too_much_code_for_clang_gets_two_lines(workload):
    add_code(workload, 8)
    with pytest.raises(InputError) as refusal:
        jouletune.build(str(workload))
    how_much, what_to_do = str(refusal.value).splitlines()
    assert re.search(r"needs [\d,]+ B more flash than lies below 64 KB", how_much)
    assert "compiler=gcc" in what_to_do


@pytest.mark.long
def test_gcc_fills_the_flash_on_both_sides_of_64_kb(workload):
    try:
        find_gcc("msp430-elf-gcc", None)
    except InputError:
        pytest.skip("msp430-elf-gcc is not installed")
    add_code(workload, 42)
    spec = f"{workload}:compiler=gcc"
    assert jouletune.build(spec).flash_bytes > 250_000
    profile(spec)
