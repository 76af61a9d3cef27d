//! Random use of the STM32's and the AVRs' peripherals, while the host moves the supply and the pins.

use fastrand::Rng;
use jouletune_simulator::board::parts::Wiring;
use jouletune_simulator::board::timeline::RESET;
use jouletune_simulator::time::{MILLISECOND, Time};
use jouletune_simulator::{Chip, Limits, Options, Segment, Stop, Trigger};

use crate::programs::bytes;
use crate::{check_time_is_whole, seeds};

/// The ATmega328P's, with the fuses of an Arduino Uno.
const LONGEST_START: Time = 68 * MILLISECOND;

const FLASH: u32 = 0x0800_0000;
const SRAM: u32 = 0x2000_0000;
const RCC: u32 = 0x4002_1000;
const PWR: u32 = 0x4000_7000;
const RTC: u32 = 0x4000_2800;
const ADC: u32 = 0x5004_0000;
const SCR: u32 = 0xE000_ED10;
const ISER: u32 = 0xE000_E100;
// Thumb: each moves r1 to or from the address in r0.
const STORES: [u16; 3] = [0x6001, 0x8001, 0x7001];
const LOADS: [u16; 3] = [0x6801, 0x8801, 0x7801];
const WFE: u16 = 0xBF20;
const WFI: u16 = 0xBF30;

/// The STM32's modules: where their registers begin, and how many words they fill.
#[rustfmt::skip]
const MODULES: &[(u32, u32)] = &[
    (RCC, 6), (RCC, 38), (PWR, 10), (0x4002_2000, 6), (RTC, 21), (0x4000_3000, 5), (0x4000_2C00, 3),
    // TIM1, TIM2, TIM3, TIM6, TIM15, TIM16 and the LPTIMs.
    (0x4001_2C00, 21), (0x4000_0000, 20), (0x4000_0400, 20), (0x4000_1000, 12), (0x4001_4000, 21),
    (0x4001_4400, 21), (0x4000_7C00, 9), (0x4000_9400, 9),
    // USART2, LPUART1, SPI1 and I2C1.
    (0x4000_4400, 11), (0x4000_8000, 11), (0x4001_3000, 5), (0x4000_5400, 11),
    // Two ports, SYSCFG, EXTI, the ADC, CRC and both DMA controllers.
    (0x4800_0000, 12), (0x4800_0400, 12), (0x4001_0000, 10), (0x4001_0400, 14), (ADC, 5), (ADC, 45),
    (ADC + 0x300, 4), (0x4002_3000, 6), (0x4002_0000, 12), (0x4002_0000, 43), (0x4002_0400, 43),
    // SysTick and the SCB.
    (0xE000_E010, 3), (0xE000_ED04, 9),
];

/// MOVW and MOVT.
fn set_register(register: u16, value: u32) -> Vec<u16> {
    let halves = [(0xF240, value as u16), (0xF2C0, (value >> 16) as u16)];
    let encode = |(opcode, half): (u16, u16)| {
        [
            opcode | (half >> 11 & 1) << 10 | half >> 12,
            (half >> 8 & 7) << 12 | register << 8 | half & 0xFF,
        ]
    };
    halves.map(encode).concat()
}

fn access(opcode: u16, address: u32, value: u32) -> Vec<u16> {
    [set_register(0, address), set_register(1, value), vec![opcode]].concat()
}

fn store_all(writes: &[(u32, u32)]) -> Vec<u16> {
    writes.iter().flat_map(|&(address, value)| access(STORES[0], address, value)).collect()
}

/// An image whose one handler turns all interrupts off, since it clears no flag.
fn stm32_image(main: &[u16]) -> Vec<Segment> {
    let mut handler = store_all(&[0x80, 0x84, 0x88].map(|offset| (ISER + offset, u32::MAX)));
    handler.push(0x4770);
    let vectors = [&[SRAM + 0x1000, FLASH + 0x301][..], &[FLASH + 0x201; 96]].concat();
    let vectors = vectors.into_iter().flat_map(u32::to_le_bytes).collect();
    vec![(FLASH, vectors), (FLASH + 0x200, bytes(&handler)), (FLASH + 0x300, bytes(main))]
}

/// Opens every gate and lock, and gives the pins of ports A and B to the modules.
fn stm32_set_up(rng: &mut Rng) -> Vec<u16> {
    let mut writes =
        vec![(0x4002_2000, 0x604), (0x4002_2008, 0x4567_0123), (0x4002_2008, 0xCDEF_89AB)];
    writes.extend([0x48, 0x4C, 0x58, 0x5C, 0x60].map(|offset| (RCC + offset, u32::MAX)));
    writes.extend([
        (PWR, 0x300 | rng.u32(..5)),
        (RCC + 0x94, 1),
        (RCC + 0x90, 0x8205),
        (RCC, 0x161),
    ]);
    writes.extend([(RCC + 0x88, rng.u32(..)), (RTC + 0x24, 0xCA), (RTC + 0x24, 0x53)]);
    writes.extend([(ADC + 8, 1 << 28), (ADC + 8, 1 << 28 | 1), (0x4000_3000, 0x5555)]);
    writes.extend([(0x4000_440C, 16 + rng.u32(..500)), (0x4000_4400, 0xD), (0x4001_3000, 0x344)]);
    for port in [0x4800_0000, 0x4800_0400] {
        let mut functions =
            || (0..8).fold(0, |all, _| all << 4 | [1, 2, 4, 5, 7, 14][rng.usize(..6)]);
        writes.extend([
            (port, 0xAAAA_AAAA),
            (port + 0x20, functions()),
            (port + 0x24, functions()),
        ]);
    }
    store_all(&writes)
}

fn stm32_program(rng: &mut Rng) -> Vec<Segment> {
    // A few modules at a time, so that whole configurations come about.
    let modules = [(); 3].map(|()| MODULES[rng.usize(..MODULES.len())]);
    let register = |rng: &mut Rng| {
        let (base, words) = modules[rng.usize(..modules.len())];
        base + 4 * rng.u32(..words)
    };
    let mut words = stm32_set_up(rng);
    let again = FLASH + 0x301 + 2 * words.len() as u32;
    for _ in 0..100 {
        let value = match rng.u8(..12) {
            0 => register(rng),
            1 => SRAM + rng.u32(..0x100),
            2 => [0, u32::MAX, 0xAAAA, 0xCCCC, 0x1000_0005, 0x1000_0009][rng.usize(..6)],
            3..6 => rng.u32(..) & rng.u32(..) & rng.u32(..) | 1,
            _ => rng.u32(..) >> rng.u8(..32),
        };
        let (address, size) = (register(rng), [0, 0, 0, 0, 0, 0, 1, 2][rng.usize(..8)]);
        let address = address + (rng.u32(..4) & [0, 2, 3][size]);
        words.extend(match rng.u8(..100) {
            0 => {
                [store_all(&[(SCR, rng.u32(..) & 0x14)]), vec![[WFI, WFE][rng.usize(..2)]]].concat()
            }
            1..3 => store_all(&[0, 4, 8].map(|offset| (ISER + offset, u32::MAX))),
            3 => store_all(&[0, 4].map(|offset| (FLASH + 0x8000 + offset, value))),
            // subs r1, #1; bne
            4..8 => [set_register(1, rng.u32(1..100)), vec![0x3901, 0xD1FD]].concat(),
            8..25 => access(LOADS[size], address, 0),
            _ => access(STORES[size], address, value),
        });
    }
    words.extend(set_register(0, again));
    words.push(0x4700);
    stm32_image(&words)
}

/// Every vector returns at once.
fn avr_program(rng: &mut Rng, registers: &[u16]) -> Vec<Segment> {
    const START: u16 = 0x50;
    let put = |address: u16, value: u16| [0xE000 | (value >> 4) << 8 | value & 15, 0x9300, address];
    let mut words = vec![0x9518; START.into()];
    words[0] = 0xC000 | (START - 1);
    words.extend([put(0x5E, 0x07), put(0x5D, 0xFF)].concat());
    let around = [(); 3].map(|()| rng.usize(..registers.len()));
    for _ in 0..100 {
        let address = registers[(around[rng.usize(..3)] + rng.usize(..12)) % registers.len()];
        match rng.u8(..40) {
            // sei, cli, sleep and wdr
            0..4 => words.push([0x9478, 0x94F8, 0x9588, 0x95A8][rng.usize(..4)]),
            4..10 => words.extend([0x9100, address]),
            // Some registers take a value only just after another.
            10..14 => {
                words.extend([0x18, rng.u16(..0x100)].map(|value| put(address, value)).concat())
            }
            _ => words.extend(put(address, rng.u16(..0x100) >> [0, 0, 3, 6][rng.usize(..4)])),
        }
    }
    words.extend([0x940C, START]);
    vec![(0, bytes(&words))]
}

/// What the host does between two runs.
fn disturb(chip: &mut Chip, mut rng: Rng) {
    match rng.u8(..32) {
        0 => chip.set_supply(rng.f64() * 4.2),
        1..6 => chip.set_supply(3.3),
        6 => chip.reset(),
        7..12 => chip.uart_write(&rng.u32(..).to_le_bytes()),
        _ => {
            let pin = format!("P{}{}", ['B', 'B', 'C', 'D'][rng.usize(..4)], rng.u8(..7));
            chip.drive_pin(&pin, [None, Some(false), Some(true)][rng.usize(..3)]).unwrap();
        }
    }
}

/// The fast path and single steps agree after every run, and neither panics nor stands still.
/// Returns the registers written.
fn both_paths_survive(model: &str, seed: u64, program: &[Segment], rng: &mut Rng) -> u64 {
    let levels = vec![(0.0, Some(true)), (rng.f64() * 1e-4, Some(false))];
    let pins = vec![(format!("PB{}", rng.u8(..8)), (levels, Some(2e-4)))];
    let (wiring, watches) = (Wiring { pins, ..Wiring::default() }, rng.bool());
    let mut chips = [true, false].map(|fast| {
        let trigger = Some(Trigger::Pin("PB0".to_owned()));
        let options = Options { fast, trigger, source_hz: Some(8e6), ..Options::default() };
        let mut chip = Chip::new(model, program, &options).unwrap();
        chip.plug(wiring.clone()).unwrap();
        chip.set_supply(3.3);
        if watches {
            chip.watch_pins(true);
        }
        chip
    });
    for _ in 0..20 {
        let (wait, host) = (u128::from(rng.u8(1..)) * MILLISECOND / 256, rng.fork());
        let [fast, plain] = chips.each_mut().map(|chip| {
            let (start, cycles) = (chip.board().now(), chip.board().timeline.counts.cycles + 1000);
            let is_starting = chip.board().timeline.state().mode == RESET;
            let wait = if is_starting { wait + LONGEST_START } else { wait };
            let limits = Limits { time: start + wait, cycles, byte: None };
            let stop = chip.run_while(limits, &mut || false);
            let is_stuck = stop == Ok(Stop::Cancelled) && chip.board().now() == start;
            assert!(!is_stuck, "time stands still on the {model} with seed {seed}");
            let seen = (chip.board().timeline.counts, chip.board().now(), chip.registers());
            if stop.is_err() {
                chip.reset();
            }
            disturb(chip, host.clone());
            // A fault that the host causes has the PC of the last instruction that was stepped.
            (stop.map_err(|fault| fault.message), seen, chip.take_uart())
        });
        assert_eq!(fast, plain, "{model} with seed {seed}");
    }
    chips.iter_mut().for_each(check_time_is_whole);
    chips[0].board().register_writes
}

#[test]
fn random_use_of_the_stm32s_peripherals_is_the_same_on_both_paths() {
    let seeds = seeds(100);
    let each = seeds.clone().map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        both_paths_survive("stm32l476", seed, &stm32_program(rng), rng)
    });
    let writes: u64 = each.sum();
    assert!(writes > 200 * seeds.end, "only {writes} registers were written");
}

#[test]
fn random_use_of_the_avrs_peripherals_is_the_same_on_both_paths() {
    for (model, end) in [("atmega128", 0x9E), ("atmega328p", 0xC7)] {
        // All but the stack pointer and the status register.
        let registers: Vec<u16> = (0x20..0x5D).chain(0x60..end).collect();
        let seeds = seeds(100);
        let each = seeds.clone().map(|seed| {
            let rng = &mut Rng::with_seed(seed);
            both_paths_survive(model, seed, &avr_program(rng, &registers), rng)
        });
        let writes: u64 = each.sum();
        assert!(writes > 200 * seeds.end, "only {writes} of the {model}'s registers were written");
    }
}
