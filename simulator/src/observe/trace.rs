//! A line of text for every instruction.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Step;
use crate::Flow;

pub struct Trace {
    file: BufWriter<File>,
    windows_only: bool,
    lines_left: u64,
    error: Option<io::Error>,
}

impl Trace {
    pub fn create(path: &Path, windows_only: bool, most_lines: u64) -> io::Result<Self> {
        let mut file = BufWriter::new(File::create(path)?);
        writeln!(file, "{:>12}  address  cycles  instruction", "cycle")?;
        Ok(Self { file, windows_only, lines_left: most_lines, error: None })
    }

    pub(super) fn covers(&self, in_window: bool) -> bool {
        self.lines_left > 0 && (in_window || !self.windows_only)
    }

    pub(super) fn record(&mut self, step: &Step, disassembly: &str) {
        let text = match step.flow {
            Flow::Interrupt => "(interrupt)",
            Flow::Held => "(DMA)",
            Flow::Stalled => "(flash busy)",
            _ => disassembly,
        };
        let Step { start_cycle, pc, counts, .. } = step;
        self.lines_left -= 1;
        if let Err(error) =
            writeln!(self.file, "{start_cycle:>12}  0x{pc:05x}  {:>6}  {text}", counts.cycles)
        {
            (self.error, self.lines_left) = (Some(error), 0);
        }
    }

    /// Close the file. Returns whether the trace stayed under its limit of lines.
    pub fn finish(mut self) -> io::Result<bool> {
        self.error.map_or_else(|| self.file.flush(), Err).map(|()| self.lines_left > 0)
    }
}
