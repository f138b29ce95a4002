//! The cells that Yosys maps to, and what each takes of a device.

use std::collections::BTreeMap;

use cyclane_import::yosys::Cell;

use crate::platform::Resources;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Logic in so many look-up tables.
    Lut(u64),
    /// A carry chain or a wide multiplexer, with so many look-up tables.
    Chain(u64),
    /// Memory in so many look-up tables.
    LutRam(u64),
    FlipFlop,
    /// So many sixths of a DSP block.
    Dsp(u64),
    /// So many block RAMs of the smallest size.
    BlockRam(u64),
    UltraRam,
    Constant,
    Unknown,
}

pub fn class(kind: &str) -> Class {
    use Class::*;
    match kind {
        "LUT1" | "LUT2" | "LUT3" | "LUT4" | "LUT5" | "LUT6" | "LUT6_2" | "INV" => Lut(1),
        "MISTRAL_NOT" | "MISTRAL_ALUT2" | "MISTRAL_ALUT3" | "MISTRAL_ALUT4" | "MISTRAL_ALUT5" => {
            Lut(1)
        }
        "MISTRAL_ALUT6" => Lut(2),
        "CARRY4" | "CARRY8" | "MUXF7" | "MUXF8" | "MUXF9" | "PFUMX" | "L6MUX21" => Chain(0),
        "MISTRAL_ALUT_ARITH" => Chain(1),
        "CCU2C" => Chain(2),
        "SRL16E" | "SRLC16E" | "SRLC32E" | "RAM32X1S" | "RAM64X1S" | "MISTRAL_MLAB" => LutRam(1),
        "RAM32X1D" | "RAM64X1D" | "RAM128X1S" => LutRam(2),
        "RAM32M" | "RAM64M" | "RAM128X1D" | "RAM256X1S" => LutRam(4),
        "TRELLIS_DPR16X4" => LutRam(6),
        "RAM32M16" | "RAM64M8" | "RAM256X1D" | "RAM512X1S" | "RAM32X16DR8" | "RAM64X8SW" => {
            LutRam(8)
        }
        "FDRE" | "FDSE" | "FDCE" | "FDPE" | "FDRE_1" | "FDSE_1" | "FDCE_1" | "FDPE_1" => FlipFlop,
        "MISTRAL_FF" | "TRELLIS_FF" => FlipFlop,
        "DSP48E1" | "DSP48E2" | "MULT18X18D" | "MISTRAL_MUL27X27" => Dsp(6),
        "MISTRAL_MUL18X18" => Dsp(3),
        "MISTRAL_MUL9X9" => Dsp(2),
        "RAMB18E1" | "RAMB18E2" | "MISTRAL_M10K" | "MISTRAL_M10K_TDP" | "DP16KD" | "PDPW16KD" => {
            BlockRam(1)
        }
        "RAMB36E1" | "RAMB36E2" => BlockRam(2),
        "URAM288" => UltraRam,
        "VCC" | "GND" | "VHI" | "VLO" => Constant,
        _ => Unknown,
    }
}

pub fn resources(cells: &BTreeMap<String, u64>) -> Resources {
    let mut sum = Resources::default();
    for (kind, count) in cells {
        match class(kind) {
            Class::Lut(luts) | Class::Chain(luts) | Class::LutRam(luts) => sum.lut += luts * count,
            Class::FlipFlop => sum.ff += count,
            Class::Dsp(sixths) => sum.dsp += sixths * count,
            Class::BlockRam(blocks) => sum.bram18 += blocks * count,
            Class::UltraRam => sum.uram += count,
            Class::Constant | Class::Unknown => {}
        }
    }
    Resources { dsp: sum.dsp.div_ceil(6), ..sum }
}

/// Whether the outputs of `cell` follow its input `port` within a cycle.
pub fn passes(cell: &Cell, port: &str) -> bool {
    let has = |register: &str| cell.parameters.flag(register);
    match class(&cell.kind) {
        Class::Lut(_) | Class::Chain(_) => true,
        Class::LutRam(_) => {
            port != "A1ADDR"
                && (port.contains("ADDR") || ["A", "RAD"].contains(&port) || is_address_bit(port))
        }
        Class::Dsp(_) => {
            let is_factor = ["A", "B", "D"].contains(&port) || is_address_bit(port);
            let is_held = has("PREG") || has(&format!("{port}REG")) || (is_factor && has("MREG"));
            (is_factor || ["C", "PCIN"].contains(&port)) && !is_held
        }
        _ => false,
    }
}

/// Whether `port` is one bit of an address or a factor, as `A3`, `B17` and `DPRA0` are.
fn is_address_bit(port: &str) -> bool {
    ["A", "B", "DPRA"].contains(&port.trim_end_matches(|c: char| c.is_ascii_digit()))
}
