"""A recording as a tree of call stacks, and that tree summed by function."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from ...mcu.prices import module_of
from ...toolchain import Function
from .recording import Recording

UNKNOWN = "(no symbol)"
ASLEEP = "(asleep)"


@dataclass
class Stack:
    """One call stack. Its parent comes before it in the list."""

    function: str
    parent: int | None
    calls: int
    self_cycles: int
    self_energy_j: float
    ram_cycles: int
    self_stack_bytes: int
    """Below the function's return address."""
    cycles: int
    energy_j: float
    stack_bytes: int
    """These three include all that it called."""
    cache_misses: int = 0


def build_stacks(recording: Recording) -> list[Stack]:
    entries, names = recording.entries, _distinct_names(recording.image.functions)
    totals = Counter[str]()
    for entry in entries:
        totals.update(entry.counts)
    prices_j = {name: recording.energies_j[name] / total for name, total in totals.items() if total}
    stacks = []
    for entry in entries:
        energy_j = sum(count * prices_j[name] for name, count in entry.counts.items() if count)
        name = UNKNOWN if entry.function is None else names[entry.function]
        misses = entry.counts.get("cache_misses", 0)
        own = (entry.cycles, energy_j, entry.counts["ram_cycles"], entry.frame_bytes)
        inclusive = (entry.cycles, energy_j, entry.frame_bytes)
        stacks.append(Stack(name, entry.parent, entry.calls, *own, *inclusive, misses))
    for index, stack in reversed(list(enumerate(stacks))):
        if stack.parent is not None:
            stacks[stack.parent].cycles += stack.cycles
            stacks[stack.parent].energy_j += stack.energy_j
            if entries[stack.parent].stack == entries[index].stack:
                reached = entries[index].below_parent_bytes + stack.stack_bytes
                stacks[stack.parent].stack_bytes = max(stacks[stack.parent].stack_bytes, reached)
    apart_j = defaultdict[str, float](float)
    for name, energy_j in recording.energies_j.items():
        if name not in totals:
            module = module_of(name)
            apart_j[f"({module} on)" if module in recording.mcu.modules else ASLEEP] += energy_j
    for name, energy_j in apart_j.items():
        if energy_j:
            stacks.append(Stack(name, None, 0, 0, energy_j, 0, 0, 0, energy_j, 0))
    return stacks


def _distinct_names(functions: Sequence[Function]) -> list[str]:
    """Names each function, with its address where static functions of different files share a name."""
    count = Counter(function.name for function in functions)
    return [f.name if count[f.name] == 1 else f"{f.name}@{f.address:#x}" for f in functions]


def callers(stacks: Sequence[Stack], stack: Stack) -> Iterator[Stack]:
    """Yields a stack's callers, from the nearest outward."""
    while stack.parent is not None:
        stack = stacks[stack.parent]
        yield stack


def by_function(stacks: Sequence[Stack]) -> pd.DataFrame:
    """A row for each function, the dearest by its own energy first."""
    groups = defaultdict(list)
    for stack in stacks:
        groups[stack.function].append(stack)
    rows = []
    for name, group in groups.items():
        # A recursive call's cost is already in that of the call around it.
        outermost = [s for s in group if all(caller.function != name for caller in callers(stacks, s))]
        rows.append(
            {
                "function": name,
                "calls": sum(stack.calls for stack in group),
                "self_cycles": sum(stack.self_cycles for stack in group),
                "inclusive_cycles": sum(stack.cycles for stack in outermost),
                "self_energy_j": sum(stack.self_energy_j for stack in group),
                "inclusive_energy_j": sum(stack.energy_j for stack in outermost),
                "self_stack_bytes": max(stack.self_stack_bytes for stack in group),
                "inclusive_stack_bytes": max(stack.stack_bytes for stack in group),
                "ram_cycles": sum(stack.ram_cycles for stack in group),
                "cache_misses": sum(stack.cache_misses for stack in group),
            }
        )
    rows.sort(key=lambda row: (-row["self_energy_j"], row["function"]))  # type: ignore[operator]
    return pd.DataFrame(rows)
