"""Finds the contract of an image that jouletune did not build: it takes commands, or it runs by itself."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..columns import BOOT
from ..errors import InputError, suggest
from ..mcu import Mcu
from ..protocol.runner import input_seed
from ..sim.windows import ImageSurvey, SimulatedWindow, survey_image
from ..toolchain import Image, Variant, find_variant
from ..toolchain.intended_chip import check_built_for
from ..toolchain.stacks import guarding_data
from ..toolchain.variants import MCU_OPTION, WORKLOAD_FILE
from ..units import format_quantity
from .config import WAITS_FOR_COMMANDS, Config, FinishedImage, SweepSettings
from .own_builds import PlannedImage
from .programs import Program, operations_of, with_sound_window

_SAME_CLOCK = 0.01
_NEAR_CLOCK = 0.05
"""A loop locked to a watch crystal gives 1.049 MHz for 1 MHz."""


def program_of_image(planned: PlannedImage, image: Image, mcu: Mcu, config: Config) -> Program:
    check_built_for(image, mcu)
    entry = planned.entry
    image, stack_room_bytes = guarding_data(image)
    program = Program(
        planned.name,
        mcu,
        image,
        tuple(dict.fromkeys(entry.operations)),
        trigger=entry.trigger,
        function=entry.function,
        options=entry.options,
        task=entry.task,
        built_for_hz=entry.built_for,
        planned=planned,
        stack_room_bytes=stack_room_bytes,
    )
    variant = _workload_of(entry, image, config)
    return _commanded(program, entry, variant, config) if variant else _free_running(program, entry, config)


def _workload_of(entry: FinishedImage, image: Image, config: Config) -> Variant | None:
    """Finds the variant whose commands an image takes: the one named, or the one that its ELF file names."""
    if entry.workload:
        named = find_variant(entry.workload, config.sweep.workloads)
        base, *settings = (image.variant or "").split(":")
        options = dict(setting.partition("=")[::2] for setting in settings if base == named.base_name)
        options = {**options, **entry.options, **named.chosen}
        named = named.on_mcu(options.get(MCU_OPTION, named.mcu))
        return named.with_options({name: value for name, value in options.items() if name in named.options})
    if image.variant is None or not image.takes_commands:
        return None
    nearby = [folder for folder in (config.folder, entry.path.parent) if (folder / WORKLOAD_FILE).is_file()]
    try:
        return find_variant(image.variant, [*config.sweep.workloads, *nearby])
    except InputError:
        if entry.trigger or entry.function:
            return None  # a window of its start-up needs no command
        raise InputError(
            f"{entry.path.name} waits for the commands of '{image.variant}'. Name that workload's folder in "
            '[[sweep.images]], like workload = ".".'
        ) from None


def _commanded(program: Program, entry: FinishedImage, variant: Variant, config: Config) -> Program:
    sweep = config.sweep
    if sweep.lifetime:
        raise InputError(f"sweep.lifetime: {entry.path.name} {WAITS_FOR_COMMANDS}")
    if not (sweep.frequency or entry.built_for):
        raise InputError(
            f'sweep.frequency: {entry.path.name} takes its clock by command. List some, like ["8 MHz"].'
        )
    config.bench.check_target_port()
    variant.self_tests(input_seed(sweep.seed, 0))
    is_named = entry.operations != FinishedImage.model_fields["operations"].default
    for name in entry.operations:
        if is_named and name not in (*variant.operations, BOOT):
            known = suggest(name, variant.operations)
            raise InputError(f"sweep.images.operations: {variant.name} has no '{name}'. {known}")
    operations = operations_of(entry.operations if is_named else sweep.operations, variant)
    trigger = entry.trigger
    if not (trigger or entry.function or program.image.trigger):  # as in a HEX file
        trigger = variant.workload.last("trigger") or variant.platform.last("trigger")
    return with_sound_window(replace(program, variant=variant, operations=operations, trigger=trigger))


def _free_running(program: Program, entry: FinishedImage, config: Config) -> Program:
    mcu = program.mcu
    clock_hz, core_level, run_time_s = entry.clock, None, entry.run_time
    traits, clock_is_swept = config.bench.traits, config.bench.target.set_clock is not None
    lacks_timing = not clock_is_swept and not (clock_hz and run_time_s)
    source_hz, windows, rest = None, [], None
    if traits.needs_chip_model or (mcu.simulator and lacks_timing):
        survey, source_hz = _survey_at_stated_clock(program, entry, config)
        if entry.built_for and not (entry.clock or clock_is_swept or traits.needs_chip_model):
            _refuse_fixed_crystal(program, entry, survey, config)
        if clock_hz and not _is_same_clock(clock_hz, survey) and traits.needs_chip_model:
            raise InputError(
                f"sweep.images.clock: {entry.path.name} runs the simulated {mcu.name} at "
                f"{format_quantity(survey.frequency_hz, 'Hz', 4)}, not {format_quantity(clock_hz, 'Hz', 4)}. "
                "Leave the key out, or mend the firmware's clock set-up."
            )
        clock_hz = clock_hz or survey.frequency_hz
        core_level, windows = survey.core_level, survey.windows
        program = replace(program, has_tasks=survey.has_tasks, modules=survey.modules)
        if not clock_is_swept and math.isclose(clock_hz, survey.frequency_hz, rel_tol=_NEAR_CLOCK):
            rest = survey.rest
        # A board may be slower than its simulation, as with a crystal that the simulator does not have.
        run_time_s = run_time_s or survey.run_time_s * max(survey.frequency_hz / clock_hz, 1)
    clock_hz = clock_hz or entry.built_for
    if run_time_s is None:
        raise InputError('sweep.images.run_time: say how long the image needs after a reset, like "2 s".')
    if clock_is_swept and not (config.sweep.frequency or entry.built_for):
        raise InputError("sweep.frequency: this key is missing. List the clocks for your command to set.")
    if not clock_is_swept and clock_hz is None:
        raise InputError('sweep.images.clock: say which clock the image sets, like "8 MHz".')
    program = replace(
        program,
        warnings=() if clock_is_swept else _clock_warnings(program, clock_hz, config.sweep),
        clock_hz=None if clock_is_swept else clock_hz,
        core_level=core_level,
        run_time_s=run_time_s,
        source_hz=source_hz,
        rest=rest,
        first_windows=tuple(entry.operations),
        repeating=None if entry.repeating is None else tuple(entry.repeating),
    )
    if not windows and not _least_windows(entry, config):
        return replace(program, operations=())
    names = program.window_names([window.duration_s for window in windows])  # or refuses them now
    if clock_is_swept or not windows:
        return program
    return _with_clocks_of_windows(program, list(zip(names, windows, strict=False)))


def _with_clocks_of_windows(program: Program, windows: Sequence[tuple[str, SimulatedWindow]]) -> Program:
    """Notes the operations that run at another clock or core level than the first window."""
    first, own = windows[0][1], dict[str, SimulatedWindow]()
    warnings = dict.fromkeys(program.warnings)
    for name, window in windows:
        if not _is_same_setting(own.setdefault(name, window), window):
            warnings[
                f"The calls of {name} in {program.name} differ in their clock. Rows give the first's."
            ] = None
    others = {
        name: (window.frequency_hz, window.core_level)
        for name, window in own.items()
        if not _is_same_setting(first, window)
    }
    return replace(program, other_clocks=others, warnings=tuple(warnings))


def _is_same_setting(one: SimulatedWindow, other: SimulatedWindow) -> bool:
    is_close = math.isclose(one.frequency_hz, other.frequency_hz, rel_tol=_NEAR_CLOCK)
    return is_close and one.core_level == other.core_level


def _clock_warnings(program: Program, clock_hz: float | None, sweep: SweepSettings) -> tuple[str, ...]:
    """Says so where an image does not run at the clocks that were listed for it."""
    is_built = program.planned is not None and program.planned.entry.build is not None
    asked: Sequence[float] = []
    if program.built_for_hz:
        asked = [program.built_for_hz]
    elif is_built or (len(sweep.images) == 1 and not sweep.builds_firmware):
        asked = sweep.frequency
    if not clock_hz or all(math.isclose(hz, clock_hz, rel_tol=_NEAR_CLOCK) for hz in asked):
        return ()
    advice = (
        "Check its clock set-up." if program.built_for_hz else "To sweep that, give a build {frequency_hz}."
    )
    return (f"{program.name} runs at {format_quantity(clock_hz, 'Hz', 4)}, and its rows say so. {advice}",)


def _refuse_fixed_crystal(
    program: Program, entry: FinishedImage, survey: ImageSurvey, config: Config
) -> None:
    """Refuses builds for several clocks on a real board whose crystal or fuses, and not they, choose it."""
    if len(set(config.sweep.frequency)) <= 1:
        return
    halved = _survey(program, entry, config, survey.frequency_hz / 2)
    if not _is_same_clock(survey.frequency_hz, halved):
        raise InputError(
            "sweep.frequency: the board's crystal or fuses choose this clock, and a build cannot. "
            "List the board's clock alone, or give bench.target.set_clock."
        )


def _least_windows(entry: FinishedImage, config: Config) -> int:
    """Counts the windows that an image must close. One whose life is asked for need not have any."""
    return 0 if config.sweep.lifetime and not entry.names_a_window else len(entry.operations)


def _survey(program: Program, entry: FinishedImage, config: Config, source_hz: float | None) -> ImageSurvey:
    return survey_image(
        program.mcu,
        program.image,
        _least_windows(entry, config),
        entry.run_time or config.sweep.duration,
        trigger=entry.trigger,
        function=entry.function,
        source_hz=source_hz,
        board=config.bench.board,
    )


def _survey_at_stated_clock(
    program: Program, entry: FinishedImage, config: Config
) -> tuple[ImageSurvey, float | None]:
    """Simulates the image. Also returns the crystal that gives its stated clock, if it needs another."""
    least, stated_hz = _least_windows(entry, config), entry.clock or entry.built_for
    source_hz = stated_hz
    survey = _survey(program, entry, config, source_hz)
    if stated_hz and survey.frequency_hz and not _is_same_clock(stated_hz, survey):
        other_hz = stated_hz * stated_hz / survey.frequency_hz  # the firmware may divide it
        divided = _survey(program, entry, config, other_hz)
        if entry.clock or _is_same_clock(stated_hz, divided):
            survey, source_hz = divided, other_hz
    if survey.refusal and config.bench.traits.needs_chip_model:
        raise survey.refusal
    if len(survey.windows) < least and not (survey.has_crashed and survey.frequency_hz):
        raise InputError(
            f"{entry.path.name} closed {len(survey.windows)} of {least} windows in {survey.cycles:,} cycles. "
            f"Name the pin that it raises as 'trigger', or a 'function'. {survey.problem}".rstrip()
        )
    return survey, source_hz


def _is_same_clock(clock_hz: float, survey: ImageSurvey) -> bool:
    return math.isclose(clock_hz, survey.frequency_hz, rel_tol=_SAME_CLOCK)
