//! Writes to a timer's compare registers, after which the peripherals are not always rescheduled.

use fastrand::Rng;
use jouletune_simulator::time::Time;
use jouletune_simulator::{Chip, Limits, Options, Segment, Stop};

use crate::programs::{LAYOUTS, Layout, bytes};
use crate::{powered, run, seeds};

const MOV_TO_ADDRESS: u16 = 0x40B2;
const TIMER_B: (u16, u32) = (0x3C0, 0xFFF8);

/// A loop that rewrites the compare values of a timer with interrupts, pins and the DMA behind it.
fn rewriting_program(rng: &mut Rng, layout: &Layout) -> Vec<Segment> {
    let is_timer_b = layout.is_extended && !layout.has_fram && rng.bool();
    let (timer, vector) = if is_timer_b { TIMER_B } else { layout.timer };
    let (count, vector_register) =
        (timer + 0x10, if is_timer_b { timer + 0x2E } else { layout.registers[4] });
    // The handler sums up when it ran, and why.
    let mut words = vec![0x5214, count, 0x5215, vector_register, 0x5506, 0x1300];
    let start = 0xE000 + 2 * words.len() as u16;
    words.extend([0x4031, layout.stack_top]);
    let mut settings = vec![(layout.watchdog, 0x5A80)];
    if layout.has_fram {
        settings.extend([(0x140, 0xA510), (0x130, 0)]);
    }
    if layout.is_extended {
        // The directions and functions of the timers' pins on P1 and P4, but for those of clocks.
        let pins = if layout.has_fram { [0x03, 0] } else { [0x3E, 0x7F00] };
        for (direction, pins) in [0x204, 0x224].into_iter().zip(pins) {
            settings.extend([(direction, pins), (direction + 6, rng.u16(..) & pins)]);
        }
        // The DMA logs the count at each match of channel 0 or 2.
        let trigger = if is_timer_b { 5 } else { 1 } + rng.u16(..2);
        settings.extend([(0x500, trigger), (0x512, count), (0x516, layout.data), (0x51A, 64)]);
        settings.push((0x510, 0x4C00 | rng.u16(..2) << 4));
    }
    for channel in [2, 4, 6] {
        // Its latch's loading, its output mode and its interrupt.
        settings.push((timer + channel, rng.u16(..) & if is_timer_b { 0x6F0 } else { 0xF0 }));
        settings.push((count + channel, rng.u16(..256)));
    }
    settings.push((timer, 0x200 | rng.u16(1..4) << 4 | (rng.u16(..) & 0x42)));
    words.extend(settings.iter().flat_map(|&(address, value)| [MOV_TO_ADDRESS, value, address]));
    words.push(0xD232);
    let again = 0xE000 + 2 * words.len() as u16;
    for _ in 0..rng.u8(1..5) {
        // add #step, r7; mov r7, r8; and #mask, r8; mov r8, &compare
        let mask = [0xFF, 0xFF, 0x1C0, 0xC0][rng.usize(..4)];
        words.extend([0x5037, rng.u16(..), 0x4708, 0xF038, mask]);
        if rng.u8(..4) == 0 {
            words.extend([0x5218, count]);
        }
        words.extend([0x4882, count + 2 * rng.u16(1..4)]);
        words.extend(std::iter::repeat_n(0x4303, rng.usize(..30)));
    }
    words.extend([0x4030, again]);
    vec![(0xE000, bytes(&words)), (vector - 2, bytes(&[0xE000; 2])), (0xFFFE, bytes(&[start]))]
}

fn edges_of(chip: &mut Chip) -> Vec<(Time, usize, u8, bool)> {
    let changes = chip.take_pin_changes().into_iter();
    changes.map(|change| (change.time, change.pin.port, change.pin.bit, change.high)).collect()
}

#[test]
fn rewriting_a_compare_value_equals_rescheduling_after_every_instruction() {
    const CYCLES: u64 = 6000;
    for layout in &LAYOUTS[..3] {
        let (mut calm, mut edges) = (0, 0);
        for seed in seeds(100) {
            let program = rewriting_program(&mut Rng::with_seed(seed), layout);
            let [mut free, mut halting] =
                [(); 2].map(|()| powered(layout, &program, &Options::default()));
            free.watch_pins(false);
            halting.watch_pins(false);
            for cycles in 1..CYCLES {
                let limits = Limits { cycles, ..Limits::default() };
                assert_eq!(halting.run(limits), Ok(Stop::Cycles));
            }
            let [found, expected] =
                [&mut free, &mut halting].map(|chip| (run(chip, layout, CYCLES), edges_of(chip)));
            assert_eq!(found, expected, "{} with seed {seed}", layout.model);
            calm += u64::from(free.events < free.board().register_writes);
            edges += found.1.len();
        }
        assert!(edges > 500 || !layout.is_extended, "only {edges} edges reached the pins");
        assert!(calm > seeds(100).end / 5, "only {calm} programs had fewer events than writes");
    }
}
