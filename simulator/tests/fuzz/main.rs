//! Seeded fuzzing of the cores, here the MSP430's. `JOULETUNE_FUZZ_ROUNDS` multiplies the number of programs.

mod peripherals;
mod programs;
mod timers;

use fastrand::Rng;
use jouletune_simulator::board::activity::Counts;
use jouletune_simulator::board::timeline::Span;
use jouletune_simulator::time::{MILLISECOND, Time};
use jouletune_simulator::{Chip, Fault, Limits, Options, Reuse, Segment, Stop, Trigger};
use programs::{LAYOUTS, Layout, random_program};

fn seeds(count: u64) -> std::ops::Range<u64> {
    let rounds = std::env::var("JOULETUNE_FUZZ_ROUNDS").ok().and_then(|text| text.parse().ok());
    0..count * rounds.unwrap_or(1)
}

fn powered(layout: &Layout, segments: &[Segment], options: &Options) -> Chip {
    let mut chip = Chip::new(layout.model, segments, options).unwrap();
    chip.set_supply(3.0);
    chip
}

/// All that can be seen of a chip after a run.
#[derive(Debug, PartialEq)]
struct Outcome {
    stop: Result<Stop, Fault>,
    counts: Counts,
    registers: Vec<u32>,
    lowest_sp: u32,
    spans: Vec<Span>,
    warnings: Vec<String>,
    memory: Vec<u8>,
}

fn run(chip: &mut Chip, layout: &Layout, cycles: u64) -> Outcome {
    let time = chip.board().now() + 1000 * MILLISECOND;
    let stop = chip.run(Limits { cycles, time, byte: None });
    let mut registers = chip.registers();
    if stop.is_err() {
        // A fault stops the fast path where it may have left out flags that nothing reads.
        registers[2] &= !0x107;
    }
    let mut memory =
        chip.read(layout.data.into(), (layout.stack_top - layout.data).into()).unwrap();
    if let Some(base) = layout.multiplier {
        memory.extend(chip.read(base.into(), if layout.is_extended { 46 } else { 16 }).unwrap());
    }
    let board = chip.board();
    let (counts, lowest_sp) = (board.timeline.counts, board.lowest_sp);
    Outcome {
        stop,
        counts,
        registers,
        lowest_sp,
        spans: chip.take_spans(),
        warnings: chip.take_warnings(),
        memory,
    }
}

#[test]
fn the_fast_path_equals_single_stepping_at_every_stop() {
    for layout in LAYOUTS {
        let mut finished = 0;
        for seed in seeds(400) {
            let mut rng = Rng::with_seed(seed);
            let program = random_program(&mut rng, layout, false);
            let mut chips = [true, false]
                .map(|fast| powered(layout, &program, &Options { fast, ..Options::default() }));
            let mut cycles = 0;
            let ran_through = (0..12).all(|_| {
                cycles += rng.u64(1..8000);
                let [fast, plain] = chips.each_mut().map(|chip| run(chip, layout, cycles));
                assert_eq!(fast, plain, "{} with seed {seed}", layout.model);
                plain.stop == Ok(Stop::Cycles)
            });
            finished += u64::from(ran_through);
        }
        assert!(
            finished > seeds(400).end * 3 / 4,
            "only {finished} programs ran long enough to be translated"
        );
    }
}

#[test]
fn a_replayed_window_equals_one_that_is_run() {
    LAYOUTS.iter().filter(|layout| layout.is_extended).for_each(replay_windows);
}

fn replay_windows(layout: &Layout) {
    let reuse = Reuse::default();
    let options = Options { trigger: Some(Trigger::Pin("P4.0".to_owned())), ..Options::default() };
    let reusing = Options { reuse: Some(reuse.clone()), ..options.clone() };
    let seeds = seeds(if layout.has_fram { 40 } else { 150 });
    for seed in seeds.clone() {
        let mut rng = Rng::with_seed(seed);
        let mut program = random_program(&mut rng, layout, true);
        // One flipped bit at a time: a window must miss if it read that bit, and may hit if not.
        let mut registers = vec![0; 16];
        for _ in 0..6 {
            let [reused, afresh] = [&reusing, &options].map(|options| {
                let mut chip = powered(layout, &program, options);
                chip.set_registers(&registers).unwrap();
                run(&mut chip, layout, 30_000)
            });
            assert_eq!(reused, afresh, "{} with seed {seed}", layout.model);
            if rng.bool() {
                program[1].1[rng.usize(..0x100)] ^= 1 << rng.u8(..8);
            } else {
                registers[rng.usize(4..16)] ^= 1 << rng.u8(..16);
            }
        }
    }
    assert!(reuse.hits() > seeds.end, "only {} windows were replayed", reuse.hits());
}

/// Run in steps while the host does random things, and check that time stays whole.
fn survives(chip: &mut Chip, rng: &mut Rng, after_fault: impl Fn(&mut Chip, &mut Rng)) {
    chip.watch_pins(true);
    for _ in 0..30 {
        let time = chip.board().now() + Time::from(rng.u8(..)) * MILLISECOND / 16;
        let cycles = chip.board().timeline.counts.cycles + 3000;
        if chip.run(Limits { time, cycles, byte: None }).is_err() {
            after_fault(chip, rng);
        }
        match rng.u8(..24) {
            0 => chip.set_supply(rng.f64() * 4.0),
            1..4 => chip.set_supply(3.3),
            4 => chip.reset(),
            5..8 => chip.uart_write(&rng.u32(..).to_le_bytes()),
            8..11 => chip.drive_pin(&format!("P1.{}", rng.u8(..8)), Some(rng.bool())).unwrap(),
            _ => assert!(!chip.disassemble(rng.u32(..0x11000)).is_empty()),
        }
    }
    check_time_is_whole(chip);
}

fn check_time_is_whole(chip: &mut Chip) {
    let total_s = jouletune_simulator::time::to_seconds(chip.board().now());
    let spans = chip.take_spans();
    assert_eq!(
        spans.iter().map(|span| span.counts.cycles).sum::<u64>(),
        chip.board().timeline.counts.cycles
    );
    assert!(
        (spans.iter().map(|span| span.duration_s).sum::<f64>() - total_s).abs() <= 1e-9 * total_s
    );
}

#[test]
fn random_bytes_neither_panic_nor_hang() {
    for layout in &LAYOUTS[..3] {
        for seed in seeds(200) {
            let mut rng = Rng::with_seed(seed);
            let flash = std::iter::repeat_with(|| rng.u8(..)).take(0x2000).collect();
            let options = Options {
                trigger: Some(Trigger::Pin("P1.0".to_owned())),
                reuse: Some(Reuse::default()),
                ..Options::default()
            };
            let mut chip = powered(layout, &[(0xE000, flash)], &options);
            survives(&mut chip, &mut rng, |chip, rng| {
                let mut registers: Vec<u32> =
                    std::iter::repeat_with(|| rng.u32(..) >> rng.u8(12..24)).take(16).collect();
                registers[..3].copy_from_slice(&[
                    rng.u32(0xE000..0x10000),
                    layout.stack_top.into(),
                    0,
                ]);
                chip.set_registers(&registers).unwrap();
            });
        }
    }
}

#[test]
fn random_use_of_peripherals_neither_panics_nor_hangs() {
    const RETI: u16 = 0x1300;
    // It has the F233's CPU, and another ADC.
    let f2132 = Layout { model: "msp430f2132", multiplier: None, ..LAYOUTS[1] };
    for layout in LAYOUTS[..3].iter().chain([&f2132]) {
        let mut idle = powered(layout, &[], &Options::default());
        let is_peripheral = |address: &u16| {
            idle.read((*address).into(), 1).is_ok()
                && !idle.board().memory.is_ram((*address).into())
        };
        let addresses: Vec<u16> = (0..0xA00).step_by(2).filter(is_peripheral).collect();
        for seed in seeds(400) {
            let mut rng = Rng::with_seed(seed);
            // A few neighbours at a time, so that whole configurations come about.
            let around = [(); 3].map(|()| rng.usize(..addresses.len()));
            let mut words = vec![RETI, 0x4031, layout.stack_top, 0x40B2, 0x5A80, layout.watchdog];
            if layout.has_fram {
                // Unlock the pins, the clocks, the FRAM controller and the RTC.
                words.extend([0x4382, 0x130]);
                words.extend([0x160, 0x140, 0x4A0].map(|key| [0x40B2, 0xA500, key]).concat());
            }
            for _ in 0..60 {
                let address =
                    addresses[(around[rng.usize(..3)] + rng.usize(..16)) % addresses.len()];
                let value =
                    (rng.u16(..) >> rng.u8(..16)) | [0, 0, 0, 0xA500, 0x5A00][rng.usize(..5)];
                match rng.u8(..20) {
                    0 => words.extend([0xD032, rng.u16(..0x100)]),
                    1 => words.extend([0x4382, rng.u16(0x1000..)]),
                    2..5 => words.extend([0x4214, address]),
                    5..8 => words.extend([0x40F2, value, address + rng.u16(..2)]),
                    _ => words.extend([0x40B2, value, address]),
                }
            }
            words.extend([0x4030, 0xE00C]);
            let code = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let vectors = [[0x00, 0xE0].repeat(39), vec![0x02, 0xE0]].concat();
            let options = Options { source_hz: Some(4e6), ..Options::default() };
            let mut chip = powered(layout, &[(0xE000, code), (0xFFB0, vectors)], &options);
            survives(&mut chip, &mut rng, |chip, _| chip.reset());
        }
    }
}
