"""From a capture's channels to the current, the power and the trigger."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...options import either, option, positive_quantity
from ...units import format_quantity
from ..tables.finder import find_channel
from .clipping import IMPOSSIBLE, RangeWatch
from .model import SI_UNITS, Capture, Kind, SampleBlock
from .options import CaptureOptions
from .own_totals import OwnTotals

_VOLTAGES = (Kind.VOLTAGE, Kind.SUPPLY)
_STATISTIC = re.compile(r"(?<![a-z])(min|max|minimum|maximum|peak|std|stdev|stddev|p2p|limit)(?![a-z])", re.I)
# No shunt is sized to drop this much, so an input that reaches it watches a supply or a logic signal.
_RAIL_V = 1.0
_OPEN_INPUT_A = 1e-6


class ChannelRoles:
    """Which channel carries what. What the file and the options leave open is asked for."""

    def __init__(
        self, path: Path, capture: Capture, options: CaptureOptions, *, trigger_only: bool = False
    ) -> None:
        self._path, self._capture, self._options = path, capture, options
        self.notes: list[str] = []
        self.channels: dict[str, str] = {}  # role -> channel
        self.supply: float | None = None
        self._amperes_per_unit = 1 / options.gain
        if trigger_only or (options.trigger is not None and options.trigger_file is None):
            self.channels["trigger"] = self._trigger()
        # An analyser's export may hold decoded buses beside its inputs.
        kinds = set(capture.channels.values())
        seeks_edges = options.trigger and not (options.supply or options.nominal_supply or options.shunt)
        is_logic = kinds == {Kind.LOGIC} or (seeks_edges and kinds == {Kind.LOGIC, Kind.OTHER})
        if not trigger_only and not is_logic:
            self._connect_meter()
        if options.threshold is not None and "current" not in self.channels:
            raise InputError(
                f"{path} has no current for {option('threshold')} to watch. "
                f"Use {option('trigger')} or {option('windows')}."
            )
        self._count = self._own_count()
        self.own_totals = OwnTotals(self.channels, self._count)
        self._watches = {role: self._range_watch(role) for role in self.channels if role != "energy"}

    def clip_at_rails(self) -> bool:
        """After a pass: whether a channel saturated. The next pass then marks those samples."""
        rails = {role: rail for role, watch in self._watches.items() if (rail := watch.rail)}
        for role, rail in rails.items():
            name = self.channels[role]
            self._watches[role] = RangeWatch(np.nextafter(rail, 0))
            level = format_quantity(rail, SI_UNITS[self._capture.channels[name]], 4)
            self.notes.append(
                f"{name} is stuck at {level}, as an input is when it saturates. "
                f"If its range is wider, give that with {option('full_scale')}."
            )
        if rails:
            self.own_totals = OwnTotals(self.channels, self._count)
        return bool(rails)

    def samples(self) -> Iterator[SampleBlock]:
        """Yields blocks by role: those of current, power, supply, energy (a count) and trigger that exist."""
        # The trigger goes last: where channels have times of their own, the first one leads.
        roles = sorted(self.channels, key=lambda role: (role == "trigger", role == "supply"))
        names = [self.channels[role] for role in roles] + ([self._count] if self._count else [])
        for block in self._capture.read(list(dict.fromkeys(names))):
            series = {role: block.values[name] for role, name in self.channels.items()}
            series |= {role: watch.checked(series[role]) for role, watch in self._watches.items()}
            self.own_totals.add(series, block.values[self._count] if self._count else None)
            if "reference" in series:
                series["current"] = series["current"] - series.pop("reference")
            if "current" in series and self._amperes_per_unit != 1:
                series["current"] = series["current"] * self._amperes_per_unit
            elif "current" not in series and self._options.gain != 1:
                series |= {
                    role: series[role] / self._options.gain for role in ("power", "energy") if role in series
                }
            if "current" in series and "power" not in series and "supply" in series:
                series["power"] = series["current"] * series["supply"]
            yield SampleBlock(block.time, series, block.progress, block.inserted)

    def _range_watch(self, role: str) -> RangeWatch:
        capture, given = self._capture, self._options.full_scale
        is_measured = role in ("current", "reference") or (role == "power" and "current" not in self.channels)
        if not is_measured:
            return RangeWatch(IMPOSSIBLE)
        if given is not None:
            unit = SI_UNITS[capture.channels[self.channels[role]]]
            return RangeWatch(positive_quantity("full_scale", given, unit) * (1 - 1e-9))
        return RangeWatch(capture.full_scale_a or IMPOSSIBLE, seeks_rail=not capture.averaged)

    def _own_count(self) -> str | None:
        """The file's count of energy, unless the options change what is measured."""
        counts, options = self._unused(Kind.OWN_TOTAL), self._options
        is_changed = abs(options.gain) != 1 or (self.supply is not None and bool(self._unused(Kind.SUPPLY)))
        is_sampled = "energy" not in self.channels and {"current", "power"} & set(self.channels)
        return counts[0] if len(counts) == 1 and is_sampled and not is_changed else None

    def _connect_meter(self) -> None:
        """Chooses the channels, or the given supply, from which the energy is found."""
        options = self._options
        if options.voltage is not None:
            self.channels["supply"] = self._named(options.voltage, Kind.SUPPLY, Kind.VOLTAGE)
        self._connect_current()
        recorded, powers, counts = map(self._unused, (Kind.SUPPLY, Kind.POWER, Kind.ENERGY))
        if "current" not in self.channels or counts:
            # The meter has multiplied already, so the supply only describes the setting.
            if not {"power", "energy"} & set(self.channels):
                self.channels["energy" if counts else "power"] = self._only(counts or powers, "current")
            if len(recorded) == 1:
                self.channels.setdefault("supply", recorded[0])
            if options.supply is not None:
                self.notes.append(
                    f"The meter recorded energy or power, so {option('supply')} does not change it."
                )
        elif options.supply is not None:
            self.supply = options.supply
            if recorded:
                self.notes.append(f"{option('supply')} is used in place of the recorded {recorded[0]!r}.")
        elif "supply" in self.channels:
            return
        elif len(recorded) == 1 or (len(powers) == 1 and not recorded):
            if recorded:
                self.channels["supply"] = recorded[0]
            # A row of averages has a mean power that is not the product of the two means.
            if len(powers) == 1 and options.current is None and options.shunt is None and options.gain == 1:
                self.channels["power"] = powers[0]
        elif options.nominal_supply is not None:
            self.supply = options.nominal_supply
        else:
            spare = recorded or self._unused(Kind.VOLTAGE)
            offers = [f"{option('supply')} with its value", *(option("voltage", name) for name in spare)]
            raise InputError(f"{self._path}: the supply voltage is not known. Give {either(offers)}.")

    def _connect_current(self) -> None:
        """Chooses the current's channel, and its scale if that is a shunt's voltage."""
        options, kinds = self._options, self._capture.channels
        if options.current is not None:
            name, minus, reference = options.current.partition("-")
            if minus and find_channel(list(kinds), options.current) is None:
                self.channels["current"] = self._named(name.strip(), *_VOLTAGES)
                self.channels["reference"] = self._named(reference.strip(), *_VOLTAGES)
            else:
                name = self._named(options.current, *SI_UNITS)
                roles = {Kind.POWER: "power", Kind.ENERGY: "energy", Kind.OWN_TOTAL: "energy"}
                self.channels[roles.get(kinds[name], "current")] = name
        elif currents := self._unused(Kind.CURRENT):
            self.channels["current"] = self._only(currents, "current")
        elif not self._unused(Kind.POWER):
            found = self._unused(Kind.VOLTAGE) or self._unused(Kind.SUPPLY)
            if not found:
                unknown = self._unused(Kind.OTHER) + self._unused(Kind.OWN_TOTAL)
                offers = either(option("current", name) for name in unknown) if unknown else None
                raise InputError(
                    f"{self._path} has no current among its channels: {', '.join(map(repr, kinds)):.300}. "
                    + (f"Name it with {offers}." if offers else "Export the capture with its current.")
                )
            shunts = [name for name in found if "shunt" in name.lower()]
            unknown = self._unused(Kind.OTHER)
            if (
                unknown
                and not shunts
                and len(found) == 1
                and not self._could_be_shunts(self._first_peaks(found))
            ):
                offers = either(option("current", name) for name in found + unknown)
                raise InputError(
                    f"{self._path} does not say which channel has the current. Choose with {offers}."
                )
            self.channels["current"] = self._only(shunts or found, "shunt's voltage")
        chosen = self.channels.get("current")
        if chosen is not None and kinds[chosen] in _VOLTAGES:
            if options.shunt is None:
                also = "" if options.supply or "supply" in self.channels else f", and {option('supply')}"
                raise InputError(
                    f"{self._path}: {chosen!r} is a voltage, and the shunt that it was measured across is "
                    f"not known. Give its resistance with {option('shunt')}{also}."
                )
            self._amperes_per_unit /= options.shunt
        elif options.shunt is not None:
            self.notes.append(f"The meter recorded current or power, so {option('shunt')} is not used.")

    def _trigger(self) -> str:
        if self._options.trigger is not None:
            return self._named(self._options.trigger, *Kind)
        found = self._unused(Kind.LOGIC) or list(self._capture.channels)
        if len(found) != 1:
            offers = either(option("trigger", name) for name in found)
            raise InputError(f"{self._path} has several channels. Name the trigger with {offers}.")
        return found[0]

    def _unused(self, kind: Kind) -> list[str]:
        channels = self._capture.channels
        found = [name for name in channels if channels[name] is kind and name not in self.channels.values()]
        return [name for name in found if not _STATISTIC.search(name)] or found

    def _named(self, wanted: str, *kinds: Kind) -> str:
        channels = self._capture.channels
        fitting = [name for name in channels if channels[name] in kinds]
        name = find_channel(fitting, wanted)
        if name is None:
            problem = "cannot use the channel" if find_channel(list(channels), wanted) else "has no channel"
            raise InputError(
                f"{self._path} {problem} {wanted!r}. Choose from: {', '.join(fitting) or 'none'}."
            )
        return name

    def _only(self, found: list[str], role: str) -> str:
        """The one channel that can have this role. An instrument's first input is it if no other could be."""
        if len(found) == 1:
            return found[0]
        first, offers = self._capture.main_current, [option("current", name) for name in found]
        if first not in found and self._capture.numbered_inputs:
            peaks = self._first_peaks(found)
            unit = SI_UNITS[self._capture.channels[found[0]]]
            if unit == "V":
                possible = self._could_be_shunts(peaks)
            else:
                possible = [name for name in found if peaks[name] > _OPEN_INPUT_A] or found[:1]
            first = found[0] if possible == found[:1] else None
            offers = [
                f"{offer} (up to {format_quantity(peak, unit)})"
                for offer, peak in zip(offers, peaks.values(), strict=True)
            ]
        if first is None or first not in found:
            raise InputError(
                f"{self._path}: several channels could be the {role}. Choose with {either(offers)}."
            )
        others = either(name for name in found if name != first)
        self.notes.append(f"{first} is taken as the {role}; {option('current')} chooses {others}.")
        return first

    def _could_be_shunts(self, peaks: dict[str, float]) -> list[str]:
        return [name for name, peak in peaks.items() if 0 < peak < _RAIL_V * abs(self._options.gain)]

    def _first_peaks(self, names: list[str]) -> dict[str, float]:
        values = next((block.values for block in self._capture.read(names) if len(block.time)), {})
        sizes = {name: abs(values.get(name, np.empty(0))) for name in names}
        return {name: float(size[size < IMPOSSIBLE].max(initial=0)) for name, size in sizes.items()}
