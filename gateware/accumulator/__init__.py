"""The FPGA meter: sums an ADC's samples over each trigger window. docs/protocols.md describes it."""
