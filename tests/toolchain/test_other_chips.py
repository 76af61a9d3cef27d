"""What a chip that jouletune does not ship needs: ARM's ELF files, wide ports, and a platform of its own."""

import struct
import subprocess

import pytest

from jouletune import InputError
from jouletune.mcu import Mcu, find_mcu
from jouletune.protocol.board import BAUD, Command
from jouletune.protocol.link import Doubt
from jouletune.resources import resource_folder
from jouletune.sim.session import Session
from jouletune.toolchain import ToolchainSettings, build_image, find_variant, load_image
from jouletune.toolchain.compilers import find_compiler
from jouletune.toolchain.intended_chip import check_built_for
from jouletune.toolchain.plan import plan_build

from ..common import edit

PROGRAM = """
volatile int counter = 5, zeros[4];
__attribute__((section(".ramfunc"), noinline)) void in_ram(void) { counter++; }
void reset(void) { void (*volatile far)(void) = in_ram; for (;;) far(); }
void unexpected(void) { for (;;) zeros[1]++; }
void ADC_IRQHandler(void) __attribute__((weak, alias("unexpected")));
__attribute__((section(".vectors"))) void *vectors[] = {(void *)0x20018000, reset, ADC_IRQHandler};
"""
LAYOUT = """
MEMORY { FLASH : ORIGIN = 0x08000000, LENGTH = 1M  RAM : ORIGIN = 0x20000000, LENGTH = 96K }
SECTIONS {
  .vectors : { KEEP(*(.vectors)) } > FLASH  .text : { *(.text*) } > FLASH
  .data : { *(.data*) } > RAM AT > FLASH  .ramfunc : { *(.ramfunc) } > RAM AT > FLASH
  .bss (NOLOAD) : { *(.bss*) } > RAM  ._user_heap_stack (NOLOAD) : { . += 1024; } > RAM
  /DISCARD/ : { *(.ARM.exidx*) }
}
"""


def compile_for(cpu, folder, source, *flags):
    command = [*find_compiler("clang", [], None).compile_command, "--target=thumb-none-eabi", f"-mcpu={cpu}"]
    subprocess.run([*command, *flags, "-Os", "-c", source, "-o", "arm.o"], cwd=folder, check=True)


def arm_image(cpu, folder):
    (folder / "arm.c").write_text(PROGRAM, encoding="utf-8")
    (folder / "arm.ld").write_text(LAYOUT, encoding="utf-8")
    compile_for(cpu, folder, "arm.c")
    link = find_compiler("clang", [], None).link_command
    subprocess.run([*link, "-e", "reset", "-T", "arm.ld", "arm.o", "-o", "arm.elf"], cwd=folder, check=True)
    return load_image(folder / "arm.elf")


def test_a_cortex_m_image_is_read_as_it_is_flashed(tmp_path):
    image = arm_image("cortex-m4", tmp_path)
    assert (image.machine, image.core, image.stack_top) == ("arm", "armv7e-m", 0x20018000)
    functions = {function.name: function for function in image.functions}
    assert sorted(functions) == ["in_ram", "reset", "unexpected"]
    start, flash = image.segments[0][0], b"".join(content for _, content in image.segments)
    assert start == 0x08000000 and image.segments[-1][0] < 0x08001000
    assert struct.unpack_from("<I", flash, 4)[0] == functions["reset"].address + 1
    assert image.function_at(0x20000004) == "in_ram"
    assert struct.pack("<I", 5) in flash
    assert 4 + 16 + functions["in_ram"].size == pytest.approx(image.ram_bytes, abs=3)


def test_code_for_a_greater_core_is_refused(tmp_path):
    keys = {"name": "m0", "machine": "arm", "elf": {"cores": ["armv6-m"]}}
    mcu = Mcu.model_validate(find_mcu("stm32l476").model_dump() | keys)
    check_built_for(arm_image("cortex-m0plus", tmp_path), mcu)
    with pytest.raises(InputError, match="built for an armv7-m core, and the m0 has an armv6-m"):
        check_built_for(arm_image("cortex-m3", tmp_path), mcu)


def test_a_jobs_data_is_aligned_for_any_type_on_a_cortex_m(tmp_path):
    platform = resource_folder("firmware") / "platform"
    (tmp_path / "string.h").write_text("void *memcpy(void *, const void *, __SIZE_TYPE__);", encoding="utf-8")
    (tmp_path / "check.c").write_text(
        '#include "commands.c"\n_Static_assert(_Alignof(request) == 8 && '
        '(offsetof(__typeof__(request), payload) + ARGUMENT_BYTES) % 8 == 0, "");',
        encoding="utf-8",
    )
    folders = (f"-I{folder}" for folder in (tmp_path, platform, platform / "msp430"))
    macros = ("-DBUFFER_BYTES=64", '-DBUILD_LABEL=""', "-DCLOCK_REGISTERS=16")
    compile_for("cortex-m4", tmp_path, "check.c", "-ffreestanding", *folders, *macros)


@pytest.fixture
def on_own_platform(workload):
    """The F5438A's platform under another name, which takes its multiplier from two clock registers."""
    folder = workload.parent / "chips" / "mine"
    folder.mkdir(parents=True)
    (folder / "platform.toml").write_text(
        'uses = ["${platform}/msp430f5438a/platform.toml"]\nport_pins = 16\nclock_registers = 2\n'
        '[[compile]]\nsources = "${platform}/msp430f5438a/hal.c"\n'
        'flags = ["-Os", "-Dhal_set_clock=multiply_clock"]\n[[compile]]\nsources = "clock.c"\n',
        encoding="utf-8",
    )
    (folder / "clock.c").write_text(
        '#include "hal.h"\nenum status multiply_clock(uint8_t, uint16_t);\n'
        "enum status hal_set_clock(uint8_t level, uint16_t setting) {\n"
        "    return multiply_clock(level, setting + clock_registers[0] - clock_registers[1]);\n}\n",
        encoding="utf-8",
    )
    edit(workload / "workload.toml", 'mcu = "msp430f5438a"', 'mcu = "mine"\nplatforms = "../chips"')
    return find_variant(str(workload))


@pytest.mark.parametrize(("pin", "parts"), [("PA8", "A 8"), ("pb13", "B 13"), ("P0.13", "0 13")])
def test_a_trigger_may_be_any_pin_of_a_wide_port(on_own_platform, pin, parts):
    macros = plan_build(on_own_platform, ToolchainSettings(trigger=pin)).macros
    assert f"{macros['TRIGGER_PORT']} {macros['TRIGGER_BIT']}" == parts


def test_a_narrow_port_has_no_ninth_pin(workload):
    with pytest.raises(InputError, match="ports have pins 0 to 7"):
        plan_build(find_variant(str(workload)), ToolchainSettings(trigger="P4.8"))


def test_a_platform_of_the_users_own_is_sent_its_clock_registers(on_own_platform):
    choices = [{"frequency": n * 32768, "registers": {"UP": 1000 + n, "DOWN": 1000}} for n in (32, 200)]
    keys = {"name": "mine", "clock": {"sent": ["UP", "DOWN"], "choices": choices}}
    mcu = Mcu.model_validate(find_mcu("msp430f5438a").model_dump() | keys)
    slow, fast = (mcu.setting(3.0, choice["frequency"]) for choice in choices)
    spans = []
    session = Session(mcu, build_image(on_own_platform), baud=BAUD, watch=spans.extend)
    with session.commanding(on_own_platform, fast, 3.0) as runner:
        operation = next(iter(on_own_platform.operations))
        runner.perform(operation, bytes(16))
        assert {span.frequency_hz for span in spans if span.trigger} == {200 * 32768}
        result = runner.board.read_result()
        runner.set_clock(slow)
        assert runner.board.read_result() == result
        runner.boot(fast)
        assert spans[-1].frequency_hz == 200 * 32768
        with pytest.raises(Doubt, match="has reset"):
            runner.board._ask(Command.SET_CLOCK, bytes(3))
