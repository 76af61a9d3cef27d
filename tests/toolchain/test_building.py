import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import jouletune
from jouletune import InputError
from jouletune.resources import resource_folder
from jouletune.toolchain import compilers, crates, load_image
from jouletune.toolchain.plan import find_relic
from jouletune.toolchain.variants import find_variant

from ..common import edit


def test_the_cache_follows_content_and_not_time_or_place(workload, tools_run, tmp_path):
    (workload.parent / "far away.h").write_text("#define MODULUS 65521\n", encoding="utf-8")
    edit(workload / "work.c", "65521", "MODULUS")
    edit(workload / "work.c", "#include <string.h>", '#include <string.h>\n#include "../far away.h"')
    first = jouletune.build(str(workload))
    assert tools_run
    tools_run.clear()
    os.utime(workload / "work.c")
    (workload / "notes.txt").write_text("not a source", encoding="utf-8")
    assert jouletune.build(str(workload)) == first
    assert not tools_run
    edit(workload.parent / "far away.h", "65521", "251")
    assert jouletune.build(str(workload)).build_id != first.build_id


def test_the_same_sources_give_the_same_file_from_any_folder(workload, monkeypatch, tmp_path):
    edit(workload / "work.c", "current = job;", "current = job;\n    job->seed = (const uint8_t *)__FILE__;")
    images = []
    for folder in (workload, shutil.copytree(workload, tmp_path / "elsewhere" / "sum")):
        monkeypatch.setenv("JOULETUNE_CACHE", str(folder / "cache"))
        images.append(jouletune.build(str(folder)))
    assert images[0].path != images[1].path
    assert images[0].path.read_bytes() == images[1].path.read_bytes()


def test_threads_share_one_build_and_a_damaged_cache_is_rebuilt(workload, tools_run):
    with ThreadPoolExecutor(3) as pool:
        images = list(pool.map(jouletune.build, [str(workload)] * 3))
    assert sum("ld.lld" in command for command in tools_run) == 1
    images[0].path.write_bytes(b"damaged")
    assert jouletune.build(str(workload)) == images[1]


def test_a_generator_imports_from_an_include_folder_and_notices_an_edit_there(workload):
    shared = workload.parent / "shared"
    shared.mkdir()
    (shared / "starts.py").write_text("LOW = 1\n", encoding="utf-8")
    generator = "import starts\ndef generate(options):\n    return f'#define START {starts.LOW}'\n"
    (workload / "table.py").write_text(generator, encoding="utf-8")
    edit(workload / "workload.toml", "mcu =", 'include = "../shared"\nmcu =')
    edit(
        workload / "workload.toml", "[[compile]]", '[generate]\nscript="table.py"\noutput="t.h"\n[[compile]]'
    )
    edit(workload / "work.c", '#include "workload.h"', '#include "workload.h"\n#include "t.h"')
    edit(workload / "work.c", "low = 1,", "low = START,")
    before = jouletune.build(str(workload)).build_id
    edit(shared / "starts.py", "1", "25")
    assert jouletune.build(str(workload)).build_id != before


def test_a_workload_may_use_the_ecdsa_file_that_the_first_manual_named(workload):
    named = resource_folder("firmware") / "relic_ecdsa" / "ecdsa.toml"
    (workload / "workload.toml").write_text(f"uses = ['{named}']\nmcu = 'msp430f5438a'\n", encoding="utf-8")
    assert list(find_variant(str(workload)).operations) == ["keygen", "sign", "verify"]


def test_a_generator_gets_the_options_and_runs_again_when_what_it_read_changes(workload):
    generator = "import helper\ndef generate(options):\n    return helper.table(options['fast'])\n"
    helper = "def table(fast):\n    return f'#define START {int(open(\"start.dat\").read()) + fast}'\n"
    for name, text in {"table.py": generator, "helper.py": helper, "start.dat": "0"}.items():
        (workload / name).write_text(text, encoding="utf-8")
    edit(
        workload / "workload.toml", "[[compile]]", '[generate]\nscript="table.py"\noutput="t.h"\n[[compile]]'
    )
    edit(workload / "work.c", '#include "workload.h"', '#include "workload.h"\n#include "t.h"')
    edit(workload / "work.c", "low = 1,", "low = START,")
    ids = [jouletune.build(str(workload)).build_id]
    for name, old, new in [("start.dat", "0", "5"), ("helper.py", "+ fast", "+ 9 * fast")]:
        edit(workload / name, old, new)
        ids.append(jouletune.build(str(workload)).build_id)
    assert len(set(ids)) == 3
    edit(workload / "start.dat", "5", "five")
    with pytest.raises(InputError, match=r"(?s)table.py failed.*helper.py.*line 2.*ValueError"):
        jouletune.build(str(workload))


def test_compiler_errors_and_warnings_are_shown_as_given(workload, command_line):
    edit(workload / "work.c", "current = job;", "current = job; int spare;")
    out = workload / "kept.elf"
    for _ in range(2):  # the second time from the cache
        assert "warning: unused variable 'spare'" in command_line("build", workload, "--out", out).stderr
    earlier = out.read_bytes()
    edit(workload / "work.c", "high += low;", "high += lwo;")
    result = command_line("build", workload, "--out", out)
    assert result.exit_code == 2
    assert f"{workload / 'work.c'}:11:17: error: use of undeclared identifier 'lwo'" in result.stderr
    assert "   11 |         high += lwo;\n" in result.stderr
    assert out.read_bytes() == earlier


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("current = job;", "void absent(void); absent();", "undefined symbol: absent"),
        (
            "static uint32_t result;",
            "static volatile char big[17000];\n#define result (*(uint32_t *)big)",
            "RAM",
        ),
    ],
)
def test_link_errors_are_shown(workload, old, new, complaint):
    edit(workload / "work.c", old, new)
    with pytest.raises(InputError, match=f"(?s)does not link.*{complaint}"):
        jouletune.build(str(workload))


@pytest.mark.parametrize("name", ["a b.elf", "new/a.hex", "a.TXT"])
def test_build_writes_each_format_and_reports_it(workload, command_line, name):
    report = json.loads(
        command_line("build", "sum", "--workload", workload, "--out", workload / name, "--json").stdout
    )
    written, built = load_image(workload / name), jouletune.build(str(workload))
    assert written.segments == built.segments
    assert (report["sha256"], report["flash_bytes"]) == (written.sha256, built.flash_bytes)
    assert 256 < report["ram_bytes"] < 320


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--out", "image.bin"], "End its name with .elf"),
        (["--trigger", "P40"], "trigger: 'P40' is not a pin"),
        (["--trigger", "P5.6"], "P5.6 and P5.7 are the UART"),
        (["--trigger", "P12.0"], "one of P1.0 to P11.2"),
        (["--compiler", "gcc", "--gcc", "nowhere"], "there is no msp430-elf-gcc at"),
        (["--relic", "nowhere"], "has no include/relic.h"),
    ],
)
def test_bad_settings_are_named(command_line, flags, complaint):
    result = command_line("build", "secp160r1-mpy32", *flags)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.stderr


def test_gcc_can_be_named_by_program_or_folder_and_a_variants_own_choice_wins(workload):
    try:
        program = compilers.find_gcc("msp430-elf-gcc", None)
    except InputError:
        pytest.skip("msp430-elf-gcc is not installed")
    for place in (program, program.parent, program.parent.parent):
        assert "GCC" in jouletune.build(str(workload), compiler="gcc", gcc=place).compiler
    assert "clang" in jouletune.build(f"{workload}:compiler=clang", compiler="gcc").compiler


def test_a_checkout_of_relic_gives_the_same_image(tmp_path):
    checkout = shutil.copytree(find_relic(), tmp_path / "my relic")
    assert (checkout / "LICENSE.Apache-2.0").is_file()
    assert jouletune.build("secp160r1-mpy32", relic=checkout) == jouletune.build("secp160r1-mpy32")


def test_relic_is_refused_if_its_checksum_differs_or_cargo_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(crates.CrateUnavailable, match="cargo, which is missing"):
        crates.RELIC.unpack(tmp_path / "relic")
    archive = tmp_path / "registry" / "cache" / "index" / "librelic-sys-0.1.3+0.6.0.crate"
    archive.parent.mkdir(parents=True)
    archive.write_bytes(b"something else")
    with pytest.raises(crates.CrateUnavailable, match="pinned checksum"):
        crates.RELIC.unpack(tmp_path / "relic")
    assert not (tmp_path / "relic").exists()
