"""The instruction set as a table: for each step and opcode, the control flags and the next step.

The opcodes are those of Atmel's AVR Instruction Set Manual. One that it leaves undefined may do anything.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from amaranth import Value

from .control import Step
from .variants import CoreVariant

Flags = frozenset[tuple[str, str]]


def flags(**parts: str) -> Flags:
    """Names control flags, by their parts in `control.PARTS`."""
    return frozenset((part, name) for part, names in parts.items() for name in names.split())


@dataclass(frozen=True)
class Row:
    """What an opcode does in one step. Of the rows that match, the first counts."""

    opcode: str
    """Its bits from the highest, with "-" for any. Those left out at the end are any too."""
    flags: Flags
    then: Step = Step.FIRST
    step: Step = Step.FIRST
    operand: Callable[[Value, Value], Value] | None = None
    """An added instruction's own logic. From the opcode and Rr, it makes what the ALU takes as Rr."""

    @property
    def pattern(self) -> str:
        """Of the step above the opcode."""
        return f"{self.step.value:05b}" + self.opcode.replace(" ", "").ljust(16, "-")


_SUM = flags(fetch="sum_low sum_high")
_GO = flags(fetch="enable move_pc")
NEXT = _GO | _SUM | flags(fetch="advance")
"""Fetches the following word. Without it, the opcode stays on the program bus."""

WRITE = flags(registers="write")
COPY = flags(alu="left xor")
LOAD = flags(address="load") | COPY | WRITE
STORE = flags(address="store") | COPY
_ARITHMETIC = flags(alu="left add", status="half_carry result carry")
_SUBTRACT = _ARITHMETIC | flags(alu="invert")
_BORROW = _SUBTRACT | flags(alu="with_carry", status="chain")
_LOGIC = flags(alu="left", status="result") | WRITE
_PUSH = flags(address="stack down after store")
_POP = flags(address="stack up load")
_PUSH_LOW = _PUSH | flags(fetch="move_pc push_low")
_PUSH_HIGH = _PUSH | _GO | flags(fetch="push_high")


def _computing() -> Iterator[Row]:
    with_register = {
        "0000 01": _BORROW,  # CPC
        "0000 10": _BORROW | WRITE,  # SBC
        "0000 11": _ARITHMETIC | WRITE,  # ADD
        "0001 00": COPY | flags(sequence="skip_if_zero"),  # CPSE
        "0001 01": _SUBTRACT,  # CP
        "0001 10": _SUBTRACT | WRITE,  # SUB
        "0001 11": _ARITHMETIC | flags(alu="with_carry") | WRITE,  # ADC
        "0010 00": _LOGIC | flags(alu="both"),  # AND
        "0010 01": _LOGIC | flags(alu="xor"),  # EOR
        "0010 10": _LOGIC | flags(alu="xor both"),  # OR
        "0010 11": flags(alu="xor") | WRITE,  # MOV
    }
    with_constant = {
        "0011": _SUBTRACT,  # CPI
        "0100": _BORROW | WRITE,  # SBCI
        "0101": _SUBTRACT | WRITE,  # SUBI
        "0110": _LOGIC | flags(alu="xor both"),  # ORI
        "0111": _LOGIC | flags(alu="both"),  # ANDI
        "1110": flags(alu="xor") | WRITE,  # LDI
    }
    from_zero = flags(registers="second_is_first", alu="register add invert", status="result carry")
    shift = flags(alu="left shift", status="result carry")
    alone = {
        "0000": from_zero | flags(alu="one"),  # COM
        "0001": from_zero | flags(status="half_carry"),  # NEG
        "0010": flags(alu="left swap"),  # SWAP
        "0011": flags(alu="left add one", status="result"),  # INC
        "01-1": shift | flags(alu="with_carry"),  # ROR
        "01-0": shift,  # LSR
        "101-": flags(alu="left add invert one", status="result"),  # DEC
    }
    for opcode, action in with_register.items():
        yield Row(opcode, NEXT | action | flags(alu="register"))
    for opcode, action in with_constant.items():
        yield Row(opcode, NEXT | action | flags(registers="upper", alu="constant"))
    yield Row("1001 010- ---- 010-", NEXT | WRITE | shift | flags(alu="signed"))  # ASR
    for ending, action in alone.items():
        yield Row(f"1001 010- ---- {ending}", NEXT | WRITE | action)
    for opcode, sign in (("1001 0110", ""), ("1001 0111", "invert")):  # ADIW, SBIW
        half = flags(registers="word_pair write", alu=f"left add {sign}", status="result carry")
        yield Row(opcode, half | flags(alu="short_constant"), Step.SECOND)
        high = flags(registers="odd", alu="with_carry", status="chain")
        yield Row(opcode, NEXT | half | high, step=Step.SECOND)


def _pairs(variant: CoreVariant, end: Step) -> Iterator[Row]:
    if variant.slim:
        half = flags(registers="any_pair write", alu="register xor")
        yield Row("0000 0001", half, Step.SECOND)  # MOVW
        yield Row("0", NEXT | half | flags(registers="odd"), step=Step.SECOND)
        return
    yield Row("0000 0001", NEXT | flags(registers="any_pair write_sum", address="pointer"))  # MOVW
    for opcode, registers, kind in (
        ("1001 11", "", ""),  # MUL
        ("0000 0010", "upper", "left_signed right_signed"),  # MULS
        ("0000 0011 0--- 0", "upper middle", "left_signed"),  # MULSU
        ("0000 0011 0--- 1", "upper middle", "fractional"),  # FMUL
        ("0000 0011 1--- 0", "upper middle", "fractional left_signed right_signed"),  # FMULS
        ("0000 0011 1--- 1", "upper middle", "fractional left_signed"),  # FMULSU
    ):
        yield Row(opcode, NEXT | flags(registers=registers, multiplier=f"enable {kind}"), end)


def _transfers(variant: CoreVariant, end: Step) -> Iterator[Row]:
    yield Row("1001 000- ---- 0000", NEXT, Step.LOAD)  # LDS
    yield Row("1001 001- ---- 0000", NEXT, Step.STORE)  # STS
    for step, access in ((Step.LOAD, LOAD), (Step.STORE, STORE)):
        yield Row("", NEXT | access | flags(registers="held", address="word"), step=step)

    yield Row("1001 000- ---- 1-11", NEXT | LOAD | _POP, Step.WAIT)  # POP
    yield Row("1001 001- ---- 1-11", NEXT | STORE | _PUSH, end)  # PUSH

    table = flags(fetch="enable table", registers="pointer_z", address="pointer up")
    for bit, reach in (("0", flags()), ("1", flags(fetch="extended"))):  # LPM, ELPM
        yield Row(f"1001 00-- ---- 01{bit}0", table | reach, Step.TABLE)
        yield Row(f"1001 00-- ---- 01{bit}1", table | reach | flags(registers="write_sum"), Step.TABLE)
        yield Row(f"1001 0101 110{bit} 1000", table | reach | flags(registers="implied_r0"), Step.TABLE)
    yield Row("", NEXT | flags(registers="held write", alu="table xor"), end, Step.TABLE)

    # LD and ST. A register is written in each cycle of a load: first the data, then the pointer.
    for pointer, mode in (("z", "0-"), ("y", "10"), ("x", "11")):
        for ending, offset in (("-1", "up after"), ("1-", "down")):
            place = flags(registers=f"pointer_{pointer}", address=f"pointer {offset}")
            move = NEXT | place | flags(registers="write_sum")
            yield Row(f"1001 000- ---- {mode}{ending}", place | LOAD, Step.SECOND)
            if variant.fast:
                yield Row(f"1001 001- ---- {mode}{ending}", move | STORE)
            else:
                yield Row(f"1001 001- ---- {mode}{ending}", place | STORE, Step.SECOND)
            yield Row(f"1001 00-- ---- {mode}{ending}", move, step=Step.SECOND)
    for opcode, pointer, offset in (
        ("1001 00{}- ---- 1-00", "x", ""),
        ("10-0 --{}- ---- 1", "y", "displacement"),
        ("10-0 --{}- ---- 0", "z", "displacement"),
    ):
        place = NEXT | flags(registers=f"pointer_{pointer}", address=f"pointer {offset}")
        yield Row(opcode.format(0), place | LOAD, Step.WAIT)
        yield Row(opcode.format(1), place | STORE, end)

    yield Row("1011 0", NEXT | LOAD | flags(address="io"))  # IN
    yield Row("1011 1", NEXT | STORE | flags(address="io"))  # OUT


def _bits(end: Step) -> Iterator[Row]:
    test, clear, set_ = (flags(alu=f"left {function}") for function in ("both", "both invert", "both xor"))
    in_io = NEXT | flags(address="io_bit load", alu="mask")
    yield Row("1001 1000", in_io | clear | flags(address="store"), end)  # CBI
    yield Row("1001 1010", in_io | set_ | flags(address="store"), end)  # SBI
    yield Row("1001 1001", in_io | test | flags(sequence="skip_if_zero"))  # SBIC
    yield Row("1001 1011", in_io | test | flags(sequence="skip_if_set"))  # SBIS
    in_status = NEXT | flags(address="status load store", alu="status_mask")
    yield Row("1001 0100 0--- 1000", in_status | set_)  # BSET
    yield Row("1001 0100 1--- 1000", in_status | clear)  # BCLR
    in_register = NEXT | test | flags(alu="mask")
    yield Row("1111 100", in_register | flags(alu="copy_bit") | WRITE)  # BLD
    yield Row("1111 101", in_register | flags(status="transfer"))  # BST
    yield Row("1111 110", in_register | flags(sequence="skip_if_zero"))  # SBRC
    yield Row("1111 111", in_register | flags(sequence="skip_if_set"))  # SBRS


def _jumps(end: Step) -> Iterator[Row]:
    relative, indirect = _SUM | flags(fetch="relative"), flags(fetch="pointer", registers="pointer_z")
    yield Row("1111 0", NEXT | flags(sequence="branch"))  # BRBS, BRBC
    yield Row("1100", NEXT | relative, end)  # RJMP
    yield Row("1001 0100 ---- 1001", _GO | indirect, end)  # IJMP
    yield Row("1001 010- ---- 110-", NEXT, Step.JUMP)  # JMP
    yield Row("", _GO | flags(fetch="word"), Step.WAIT, Step.JUMP)

    # A call first moves the PC to the return address, without a fetch.
    begin_call = _PUSH_LOW | _SUM | flags(fetch="advance")
    for opcode, target in (("1101", relative), ("1001 0101 ---- 1001", indirect)):  # RCALL, ICALL
        yield Row(opcode, begin_call, Step.SECOND)
        yield Row(opcode, _PUSH_HIGH | target, end, Step.SECOND)
    yield Row("1001 010- ---- 111-", NEXT, Step.CALL)  # CALL
    yield Row("", begin_call, Step.CALL_END, Step.CALL)
    yield Row("", _PUSH_HIGH | flags(fetch="word"), end, Step.CALL_END)

    yield Row("1001 0101 0--0 1000", _POP, Step.SECOND)  # RET
    yield Row("1001 0101 0--1 1000", _POP | flags(status="enable"), Step.SECOND)  # RETI
    yield Row("1001 010- ---- ---0", _POP | flags(fetch="move_pc popped_high"), Step.RETURN, Step.SECOND)
    yield Row("", _GO | flags(fetch="popped_low sum_high"), end, Step.RETURN)

    # The vector replaces each half of the PC as that is pushed.
    enter = _PUSH_LOW | flags(fetch="vector sum_high", status="disable")
    yield Row("", enter, Step.VECTOR, Step.INTERRUPT)
    yield Row("", _PUSH_HIGH | flags(fetch="sum_low"), Step.WAIT_TWO, Step.VECTOR)


def _waits() -> Iterator[Row]:
    yield Row("1001 0101 1000 1000", NEXT | flags(sequence="sleep"))  # SLEEP
    yield Row("", flags(), Step.REFETCH, Step.ASLEEP)
    yield Row("", _SUM | flags(fetch="enable"), Step.WAIT_TWO, Step.REFETCH)
    yield Row("", flags(), Step.WAIT, Step.WAIT_TWO)
    yield Row("", flags(), step=Step.WAIT)
    for two_words in ("1001 00-- ---- 0000", "1001 010- ---- 11--"):
        yield Row(two_words, NEXT, Step.SKIP_OPERAND, Step.SKIP)


def microcode(variant: CoreVariant) -> list[Row]:
    """Lists a core's rows. What none matches only moves on: NOP, WDR, SPM, BREAK, or a skipped word."""
    # The ATmega128's timing is the fast one with an idle cycle at the end.
    end = Step.FIRST if variant.fast else Step.WAIT
    return [
        *_computing(),
        *_pairs(variant, end),
        *_transfers(variant, end),
        *_bits(end),
        *_jumps(end),
        *_waits(),
    ]
