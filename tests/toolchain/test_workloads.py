import json
import pickle
import shutil

import pytest

import jouletune
from jouletune import InputError
from jouletune.toolchain import WrongResult, find_variant, workload_variants

from ..common import edit


def test_the_papers_variants_are_listed(command_line):
    listed = {row["name"]: row for row in json.loads(command_line("variants", "--json").stdout)}
    for curve, bits in [("secp160r1", 80), ("nistp256", 128)]:
        for multiplier in ("software", "mpy32"):
            row = listed[f"{curve}-{multiplier}"]
            assert (row["curve"], row["security_bits"]) == (curve, bits)
            assert row["operations"] == ["keygen", "sign", "verify"]
    assert "nistp256-mpy32" in command_line("variants").stdout
    assert "O0, O1, O2, O3, Os" in command_line("variants", "--options").stdout


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("sum", "sum"),
        ("SUM:optimise=O2:fast=on", "sum"),
        (" sum : optimize = os : Fast=No ", "sum:fast=false:optimise=Os"),
        ("sum:run-from=ram:compiler=gcc", "sum:compiler=gcc:run_from=ram"),
    ],
)
def test_each_variant_has_one_name(workload, spec, name):
    assert find_variant(spec, [workload]).name == name
    assert find_variant(name, [workload]).name == name


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("secp160r1-mpy", "Did you mean 'secp160r1-mpy32'"),
        ("", "No variant is called"),
        ("x" * 5000, "No variant is called"),
        ("sum:optimise", "Give each option once"),
        ("sum:fast=true:fast=false", "Give each option once"),
        ("sum:optimis=O1", "Did you mean 'optimise'"),
        ("sum:optimise=O9", "Choose from: O0"),
        ("sum:fast=1;int x", "cannot be an option's value"),
        ("nistp256-mpy32:multiplier=software", "multiplier is always hardware"),
        ("nistp256-mpy32:Multiplier=software", "multiplier is always hardware"),
    ],
)
def test_a_bad_name_gets_a_remedy(workload, spec, complaint):
    with pytest.raises(InputError, match=complaint):
        find_variant(spec, [workload])


@pytest.mark.parametrize("name", ["optimize", "optimize_size"])
def test_an_option_of_ones_own_keeps_its_spelling(workload, name):
    edit(workload / "workload.toml", "fast =", f"{name} = [1, 2]\nfast =")
    variant = find_variant(f"sum:{name}=2:optimise=Os", [workload])
    assert (variant.options[name], variant.options["optimise"]) == ("2", "Os")


def test_variants_extend_the_top_level_and_the_files_they_use(workload):
    (workload / "shared.toml").write_text("options.rounds = 10\noperations.first = {}", encoding="utf-8")
    edit(workload / "workload.toml", "mcu =", 'uses = "shared.toml"\nmcu =')
    with (workload / "workload.toml").open("a", encoding="utf-8") as file:
        file.write(
            "[variants.a]\n[variants.b]\ndefaults.rounds = 12\nfixed.fast = false\noperations.more = {}"
        )
    a, b = workload_variants(workload)
    assert (a.options["rounds"], b.options["rounds"]) == ("10", "12")
    assert ("fast" in a.options, "fast" in b.options, b.typed_values()["fast"]) == (True, False, False)
    assert {name: operation.code for name, operation in b.operations.items()} == {
        "first": 0,
        "run": 1,
        "more": 2,
    }
    assert b.with_options({"rounds": 10}).name == "b:rounds=10"
    with pytest.raises(InputError, match="whole number"):
        b.with_options({"rounds": "many"})
    with pytest.raises(InputError, match="has several variants"):
        find_variant(str(workload))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("msp430f5438a", "msp430f5438", "mcu: there is no platform.*Choose from: .*msp430f5438a"),
        ('mcu = "msp430f5438a"', "", "mcu: this key is missing"),
        ("buffer_bytes", "bufer_bytes", "Did you mean 'buffer_bytes'"),
        ("= 256", "= 10000000", "buffer_bytes: should be less than"),
        ("[operations.run]", "", "it has no operation"),
        ("[operations.run]", "[operations.boot]", "the platform's own"),
        ("[operations.run]", "[operations]\na.code = 1\nb = {}", "the same code"),
        ("[operations.run]", 'uses = "workload.toml"', "leads back to itself"),
        ("[operations.run]", 'check = "absent.py"\n[operations.run]', "Cannot read.*absent.py"),
        ("[true, false]", "{ default = 3, values = [1, 2] }", "not among the values"),
        ('"*.c"]', '"*.cc"]', r"nothing matches '\*.cc'"),
        ('"*.c"]', '"*"]', "check.py is not a .c"),
        ('"*.c"]', '"*.c"]\nwhen.fats = true', "Did you mean 'fast'"),
        ('"*.c"]', '"*.c"]\nwhen.multiplier = "mpy32"', "Choose from: hardware, software"),
    ],
)
def test_a_bad_workload_file_names_the_key(workload, old, new, complaint):
    edit(workload / "workload.toml", old, new)
    with pytest.raises(InputError, match=complaint):
        jouletune.build(str(workload))


def test_two_workloads_cannot_share_a_variants_name(workload, tmp_path):
    with pytest.raises(InputError, match="both have a variant 'sum'"):
        find_variant("sum", [workload, shutil.copytree(workload, tmp_path / "sum")])


def test_a_pickled_variant_checks_results_without_its_folder(workload):
    pickled = pickle.dumps(find_variant(str(workload)))
    shutil.rmtree(workload)
    variant = pickle.loads(pickled)
    assert (
        variant.make_input("run", b"a") == variant.make_input("run", b"a") != variant.make_input("run", b"b")
    )
    assert variant.check("run", b"", b"\x01\0\0\0") == {"input": "", "result": "01000000"}
    with pytest.raises(WrongResult, match="expected 0x00000001, got 0x00000002"):
        variant.check("run", b"", b"\x02\0\0\0")


@pytest.mark.parametrize(
    ("script", "error", "complaint"),
    [
        ("def check(*_):\n    return False", WrongResult, "returned False"),
        ("def check(*_):\n    assert 0", WrongResult, "check.py, line 2"),
        ("def check(*_):\n    oops", InputError, "check.py, line 2: NameError"),
        ("def check(*_)", InputError, "SyntaxError"),
        ("", InputError, "must define check"),
        ("def make_input(*_):\n    return 'text'", InputError, "must give bytes"),
        ("def make_input(*_):\n    return bytes(257)", InputError, "Raise buffer_bytes"),
    ],
)
def test_a_wrong_result_is_told_from_a_broken_check(workload, script, error, complaint):
    (workload / "check.py").write_text(script, encoding="utf-8")
    variant = find_variant(str(workload))
    with pytest.raises(error, match=complaint):
        variant.check("run", variant.make_input("run", b""), b"")


def test_init_overwrites_nothing(tmp_path, command_line):
    (tmp_path / "work.c").write_text("mine", encoding="utf-8")
    for folder, complaint in [(tmp_path, "already has work.c"), (tmp_path / "work.c", "is a file")]:
        result = command_line("init", folder)
        assert (result.exit_code, complaint in result.stderr) == (2, True)
    assert [(path.name, path.read_text(encoding="utf-8")) for path in tmp_path.iterdir()] == [
        ("work.c", "mine")
    ]
