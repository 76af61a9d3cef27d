//! The modules whose clocks RCC gates.

/// Declares each module with its name in ST's tables, and its place in RCC's gate registers.
macro_rules! modules {
    ($($register:literal: $($module:ident $name:literal $bit:literal),*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Module { $($($module = 32 * $register + $bit,)*)* }

        impl Module {
            pub const ALL: &[Self] = &[$($(Self::$module,)*)*];

            pub fn name(self) -> &'static str {
                match self { $($(Self::$module => $name,)*)* }
            }

            pub fn kernel_name(self) -> &'static str {
                match self { $($(Self::$module => concat!($name, "-kernel"),)*)* }
            }
        }
    };
}

// The registers are AHB1ENR, AHB2ENR, AHB3ENR, APB1ENR1, APB1ENR2 and APB2ENR.
modules! {
    0: Dma1 "dma1" 0, Dma2 "dma2" 1, Flash "flash" 8, Crc "crc" 12, Tsc "tsc" 16;
    1: GpioA "gpioa" 0, GpioB "gpiob" 1, GpioC "gpioc" 2, GpioD "gpiod" 3, GpioE "gpioe" 4,
        GpioF "gpiof" 5, GpioG "gpiog" 6, GpioH "gpioh" 7, OtgFs "otgfs" 12, Adc "adc" 13,
        Rng "rng" 18;
    2: Fmc "fmc" 0, Quadspi "quadspi" 8;
    3: Tim2 "tim2" 0, Tim3 "tim3" 1, Tim4 "tim4" 2, Tim5 "tim5" 3, Tim6 "tim6" 4, Tim7 "tim7" 5,
        Lcd "lcd" 9, Wwdg "wwdg" 11, Spi2 "spi2" 14, Spi3 "spi3" 15, Usart2 "usart2" 17,
        Usart3 "usart3" 18, Uart4 "uart4" 19, Uart5 "uart5" 20, I2c1 "i2c1" 21, I2c2 "i2c2" 22,
        I2c3 "i2c3" 23, Can1 "can1" 25, Pwr "pwr" 28, Dac1 "dac1" 29, Opamp "opamp" 30,
        Lptim1 "lptim1" 31;
    4: Lpuart1 "lpuart1" 0, Swpmi1 "swpmi1" 2, Lptim2 "lptim2" 5;
    5: Syscfg "syscfg" 0, Firewall "fw" 7, Sdmmc1 "sdmmc1" 10, Tim1 "tim1" 11, Spi1 "spi1" 12,
        Tim8 "tim8" 13, Usart1 "usart1" 14, Tim15 "tim15" 16, Tim16 "tim16" 17, Tim17 "tim17" 18,
        Sai1 "sai1" 21, Sai2 "sai2" 22, Dfsdm1 "dfsdm1" 24;
}

pub const GATE_REGISTERS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum BusName {
    Ahb,
    Apb1,
    Apb2,
}

impl Module {
    pub fn bus(self) -> BusName {
        match self as usize / 32 {
            0..3 => BusName::Ahb,
            3 | 4 => BusName::Apb1,
            _ => BusName::Apb2,
        }
    }

    /// Whether it is one of TIM1 to TIM17.
    pub fn is_timer(self) -> bool {
        self.name().starts_with("tim")
    }
}

/// A bit for each module, as RCC's registers have them.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ModuleSet(pub [u32; GATE_REGISTERS]);

impl ModuleSet {
    pub fn has(&self, module: Module) -> bool {
        self.0[module as usize / 32] >> (module as usize % 32) & 1 != 0
    }

    /// Returns whether it was in the set.
    pub fn set(&mut self, module: Module, is_in: bool) -> bool {
        let was_in = self.has(module);
        self.0[module as usize / 32] ^= u32::from(was_in != is_in) << (module as usize % 32);
        was_in
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
