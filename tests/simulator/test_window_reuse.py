import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from jouletune._simulator import ChipFault, Reuse

# It reads r4, the word at RAM and the multiplier's operand 1. It overwrites r5, r6 and RAM+2.
WORK = """
    mov #3000, r5 | mov r4, r6 | push r5
    again: add &RAM, r6 | sub #1, r5 | jne again
    pop r5 | mov r6, &OP2 | mov &RESLO, &RAM+2
"""
TIMER = "mov #1000, &TA0CCR0 | mov #0x10, &TA0CCTL0 | mov #0x210, &TA0CTL"


@pytest.fixture
def window(program):
    def make(reuse, before="nop", inside="nop", **options):
        opening = "mov #7, &RAM | mov #3, &MPY | bis.b #1, &P4DIR"
        source = f"{opening} | {before} | bis.b #1, &P4OUT | {WORK} | {inside} | bic.b #1, &P4OUT"
        return program(source, "on_ta0: add #1, &RAM | reti", reuse=reuse, **options)

    return make


def seen(run):
    chip = run.finish().chip
    return (
        chip.registers,
        chip.read(0x1C00, 0x4000),
        chip.take_spans(),
        chip.instructions,
        chip.window_lowest_sp,
    )


# One image for all cases, which the values in r10 to r13 steer.
STEERED = "mov r10, &UCSCTL5 | mov r11, &RAM | mov r12, &MPY | mov r13, &RAM+2 | mov r13, &OP2 | nop | nop"
USUAL = {"r4": 1, "r11": 7, "r12": 3}


@pytest.mark.parametrize(
    ("change", "hits"),
    [({}, 1), ({"r10": 2}, 1), ({"r5": 9, "r6": 9}, 1), ({"r4": 2}, 0), ({"r11": 8}, 0), ({"r12": 4}, 0)],
    ids=["nothing", "clock", "overwritten registers", "register", "memory", "multiplier"],
)
def test_a_window_hits_unless_what_it_read_differs(window, change, hits):
    # These registers are cleared again, since a long window is taken to read all that it leaves alone.
    before = STEERED + "".join(f" | mov #0, r{index}" for index in range(10, 14))
    reuse = Reuse()
    window(reuse, before).set(**USUAL).finish()
    reused, afresh = (
        window(memory, before, supply=2.5).set(**USUAL | change | {"r13": 5}) for memory in (reuse, None)
    )
    assert seen(reused) == seen(afresh)
    assert (reuse.hits, reuse.misses) == (hits, 2 - hits)


@pytest.mark.parametrize(
    ("before", "inside"),
    [
        (f"{TIMER} | eint", "nop"),
        (TIMER, "eint | nop | dint"),
        ("mov #0x220, &TA0CTL", "mov &TA0R, r7"),
        ("nop", "mov.b &P1IN, r7"),
    ],
    ids=["interrupts", "interrupts enabled inside", "timer read", "pin read"],
)
def test_what_depends_on_peripherals_is_run_afresh(window, before, inside):
    reuse = Reuse()
    before = f"mov r10, &UCSCTL5 | mov #0, r10 | {before}"
    window(reuse, before, inside).chip.run(0.05)
    runs = [window(memory, before, inside).set(r10=0x10) for memory in (reuse, None)]
    for run in runs:
        run.chip.drive_pin("P1.1", True)
        run.chip.run(0.05)
        run.chip.write(run.symbols["on_ta0"], bytes.fromhex("ff3f"))
        run.chip.run(0.05)
    assert runs[0].chip.registers == runs[1].chip.registers
    assert runs[0].chip.read(0x1C00, 0x4000) == runs[1].chip.read(0x1C00, 0x4000)
    assert runs[0].chip.take_spans() == runs[1].chip.take_spans()


def test_a_watchdog_that_falls_due_in_a_known_window_still_fires(window):
    reuse = Reuse()
    before = "mov r10, &WDTCTL | mov #0, r10"
    window(reuse, before).set(r10=0x5A80).finish()
    window(reuse, before).set(r10=0x5A0C).finish()
    assert reuse.hits == 1
    chip = window(reuse, before).set(r10=0x5A0D).chip
    chip.run(1, max_cycles=20_000)
    cut = next(span for span in chip.take_spans() if span.trigger)
    assert (cut.cycles, reuse.hits) == (pytest.approx(8192, abs=10), 1)


def test_a_known_window_can_be_cut_and_browned_out(window):
    reuse = Reuse()
    window(reuse).finish()
    run = window(reuse)
    assert run.chip.run(0.005) == "time"
    run.chip.set_supply(1.5)
    run.chip.run(0.005)
    assert (reuse.hits, sum(span.duration_s for span in run.windows())) == (0, pytest.approx(0.005, abs=3e-5))


def test_a_recording_goes_on_across_runs_but_not_across_a_write(window):
    for disturb, hits in [(False, 1), (True, 0)]:
        reuse = Reuse()
        run = window(reuse)
        run.chip.run(0.005)
        if disturb:
            run.chip.write(0x2000, b"\x55")
        run.finish()
        assert seen(window(reuse)) == seen(window(None))
        assert reuse.hits == hits


def test_another_program_or_stack_floor_does_not_hit(window):
    reuse = Reuse()
    window(reuse).finish()
    assert seen(window(reuse, inside="add #1, r6")) == seen(window(None, inside="add #1, r6"))
    with pytest.raises(ChipFault, match="stack"):
        window(reuse, stack_floor=0x3000).finish()
    assert reuse.hits == 0


def test_code_in_ram_is_part_of_the_key(window):
    reuse = Reuse()
    for opcode, added in [("1753", 1), ("2753", 2), ("1753", 1)]:  # add #1 or #2 to r7
        run = window(reuse, before="call #RAM+8 | mov #0, r7", inside="call #RAM+8")
        run.chip.write(0x2008, bytes.fromhex(opcode + "3041"))
        assert run.finish()[7] == added
    assert reuse.hits == 1


def test_threads_share_one_memory(window):
    reuse = Reuse()
    runs = [window(reuse).set(r4=index % 4) for index in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda run: run.chip.run(math.inf), runs)) == {"halted"}
    assert [run.word(0x2002) for run in runs] == [3 * (index % 4 + 21_000) for index in range(40)]
    assert reuse.hits + reuse.misses == 40 and reuse.hits >= 24


@pytest.mark.long_but("many")
@pytest.mark.parametrize(("words", "windows"), [(300, 4200), (8000, 4000)], ids=["many", "large"])
def test_the_oldest_windows_are_forgotten(program, words, windows):
    fill = f"mov #0x1C00, r5 | again: mov r4, 0(r5) | add #2, r5 | cmp #{0x1C00 + 2 * words}, r5 | jne again"
    reuse = Reuse()
    run = program(f"bis.b #1, &P4DIR | bis.b #1, &P4OUT | {fill} | bic.b #1, &P4OUT", reuse=reuse)
    for key in [*range(windows), windows - 1, 0]:
        assert run.set(r0=run.symbols["start"], r4=key, sr=0).finish().word(0x1C00) == key
    assert (reuse.hits, reuse.misses) == (1, windows + 1)


def test_a_critical_section_is_reused_unless_an_interrupt_waits(window):
    reuse = Reuse()
    before = "mov r10, &TA0CCTL0 | mov #0, r10"
    for control, hits in [(0x10, 0), (0x10, 1), (0x11, 1)]:
        runs = [window(memory, before, "eint | nop | dint").set(r10=control) for memory in (reuse, None)]
        assert seen(runs[0]) == seen(runs[1])
        assert (reuse.hits, runs[0].word("RAM")) == (hits, 7 + control % 2)


def test_a_register_that_only_translated_code_reads_is_part_of_the_key(program):
    # The first call translates the loop, and r7 is first read long after the window has opened.
    source = "bis.b #1, &P4DIR | call #sum | bis.b #1, &P4OUT | mov #2000, r5 | wait: sub #1, r5 | jne wait"
    routine = "again: add r7, r6 | sub #1, r5 | jne again | ret | sum: mov #100, r5 | mov #0, r6 | jmp again"
    reuse = Reuse()
    for value in (1, 2):
        run = program(f"{source} | call #sum | bic.b #1, &P4OUT", routine, reuse=reuse)
        assert run.set(r7=value).finish()[6] == 100 * value
