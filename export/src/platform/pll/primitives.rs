//! Each family's PLL: what it can do, and how Verilog instantiates it.
//!
//! Its own names hold a `$`, which no port's does. Every kind takes its feedback from a clock
//! network, so that its outputs are in phase with the reference.

use super::Portable;
use super::dividers::{Dividers, Limits};
use crate::platform::device::{Family, Vendor, VendorPart};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PllKind {
    /// AMD's, with the digit of its generation.
    Mmcm(u8),
    Altpll,
    AlteraPll,
    Ehxplll,
}

/// Names with their Verilog: the parameters of an instance, or its connections.
type Settings = Vec<(String, String)>;

impl PllKind {
    pub fn of_family(family: Family) -> Self {
        match family {
            Family::Series7 => Self::Mmcm(2),
            Family::UltraScale => Self::Mmcm(3),
            Family::UltraScalePlus => Self::Mmcm(4),
            Family::CycloneV => Self::AlteraPll,
            Family::Ecp5 => Self::Ehxplll,
        }
    }

    pub fn of_part(part: &VendorPart) -> Option<Self> {
        if part.vendor == Vendor::Intel {
            return match part.family {
                "Cyclone V" | "Arria V" | "Arria V GZ" | "Stratix V" => Some(Self::AlteraPll),
                "Cyclone IV E" | "Cyclone IV GX" | "Cyclone 10 LP" | "MAX 10" => Some(Self::Altpll),
                _ => None,
            };
        }
        // After `xc`: letters for the family, the size, and a `p` for UltraScale+.
        let number = part.number[2..].to_ascii_lowercase();
        let (family, size) = number.split_at(number.find(|c: char| c.is_ascii_digit())?);
        let is_plus = size.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('p');
        Some(Self::of_family(match family {
            "" if size.starts_with('7') => Family::Series7,
            "ku" | "vu" if !is_plus => Family::UltraScale,
            "ku" | "vu" | "au" | "zu" | "u" | "k" => Family::UltraScalePlus,
            _ => return None,
        }))
    }

    fn limits(self) -> Limits {
        let mmcm = Limits {
            detector: 10.0..=450.0,
            oscillator: 600.0..=1200.0,
            input_divider: 106,
            multiplier: 2..=64,
            is_fractional: true,
            output_divider: 128,
            delay: |_| 511,
            outputs: 7,
        };
        let intel = Limits {
            detector: 5.0..=325.0,
            oscillator: 600.0..=1300.0,
            input_divider: 512,
            multiplier: 1..=512,
            is_fractional: false,
            output_divider: 512,
            delay: |_| 2047,
            outputs: 5,
        };
        match self {
            Self::Mmcm(4) => Limits { oscillator: 800.0..=1600.0, multiplier: 2..=128, ..mmcm },
            Self::Mmcm(_) => mmcm,
            Self::Altpll => intel,
            Self::AlteraPll => Limits { outputs: 9, ..intel },
            // The fourth output is the feedback.
            Self::Ehxplll => Limits {
                detector: 10.0..=400.0,
                oscillator: 400.0..=800.0,
                input_divider: 128,
                multiplier: 1..=128,
                is_fractional: false,
                output_divider: 128,
                delay: |divider| 8 * (129 - divider) - 1,
                outputs: 3,
            },
        }
    }

    /// The items of a module that holds this PLL.
    pub(super) fn instances(self, pll: &Portable<'_>) -> Result<String, String> {
        let dividers = self.limits().solve(pll.mhz, &pll.waveforms)?;
        Ok(match self {
            Self::Mmcm(generation) => mmcm(generation, pll, &dividers),
            Self::Altpll => altpll(pll),
            Self::AlteraPll => altera_pll(pll),
            Self::Ehxplll => ehxplll(pll, &dividers),
        })
    }
}

macro_rules! settings {
    ($($name:literal: $($value:expr),+;)+) => {
        [$((format!($name), format!($($value),+))),+]
    };
}

fn instance(module: &str, parameters: &Settings, name: &str, pins: &Settings) -> String {
    let [parameters, pins] = [parameters, pins].map(|list| {
        Vec::from_iter(list.iter().map(|(name, value)| format!("\n        .{name}({value})")))
            .join(",")
    });
    format!("    {module} #({parameters}\n    ) {name} ({pins}\n    );\n")
}

fn mmcm(generation: u8, pll: &Portable<'_>, dividers: &Dividers) -> String {
    let mut parameters = Vec::from(settings! {
        "CLKIN1_PERIOD": "{:.3}", 1e3 / pll.mhz;
        "DIVCLK_DIVIDE": "{}", dividers.input;
        "CLKFBOUT_MULT_F": "{:.3}", dividers.eighths as f64 / 8.0;
    });
    let mut pins = Vec::from(settings! {
        "CLKIN1": "{}", pll.reference;
        "RST": "{}", pll.reset;
        "PWRDWN": "1'b0";
        "LOCKED": "{}", pll.locked;
        "CLKFBIN": "feedback$";
        "CLKFBOUT": "feedback$raw";
    });
    let buffer = |from: &str, to: &str| {
        format!("    wire {from}$raw;\n    BUFG {from}$buffer (.I({from}$raw), .O({to}));\n")
    };
    let mut text = "    wire feedback$;\n".to_owned() + &buffer("feedback", "feedback$");
    for (index, own) in dividers.outputs.iter().enumerate() {
        let (fraction, point) = if index == 0 { ("_F", ".0") } else { ("", "") };
        parameters.extend(settings! {
            "CLKOUT{index}_DIVIDE{fraction}": "{}{point}", own.divider;
            "CLKOUT{index}_PHASE": "{:.3}", 45.0 * own.delay as f64 / own.divider as f64;
        });
        pins.extend(settings! { "CLKOUT{index}": "output_{index}$raw"; });
        text += &buffer(&format!("output_{index}"), &pll.clocks[index]);
    }
    text + &instance(&format!("MMCME{generation}_BASE"), &parameters, pll.instance, &pins)
}

/// The picoseconds by which each output is late.
fn delays<'a>(pll: &'a Portable<'_>) -> impl Iterator<Item = f64> + 'a {
    pll.waveforms.iter().map(|own| 1e6 / pll.mhz * own.delay as f64 / own.reference as f64)
}

/// The outputs as one vector.
fn joined(pll: &Portable<'_>) -> String {
    Vec::from_iter(pll.clocks.iter().rev().map(String::as_str)).join(", ")
}

/// Quartus works out the dividers itself.
fn altpll(pll: &Portable<'_>) -> String {
    let mut parameters = Vec::from(settings! {
        "inclk0_input_frequency": "{:.0}", 1e6 / pll.mhz;
        "operation_mode": "\"NORMAL\"";
        "compensate_clock": "\"CLK0\"";
        "width_clock": "5";
    });
    for (index, (own, delay)) in pll.waveforms.iter().zip(delays(pll)).enumerate() {
        parameters.extend(settings! {
            "clk{index}_multiply_by": "{}", own.ratio().0;
            "clk{index}_divide_by": "{}", own.ratio().1;
            "clk{index}_phase_shift": "\"{delay:.0}\"";
        });
    }
    let pins = settings! {
        "inclk": "{{1'b0, {}}}", pll.reference;
        "areset": "{}", pll.reset;
        "clk": "clocks$";
        "locked": "{}", pll.locked;
    };
    let (outputs, top) = (joined(pll), pll.clocks.len() - 1);
    format!("    wire [4:0] clocks$;\n    assign {{{outputs}}} = clocks$[{top}:0];\n")
        + &instance("altpll", &parameters, pll.instance, &pins.into())
}

/// Quartus works out the dividers itself.
fn altera_pll(pll: &Portable<'_>) -> String {
    // From a period in whole femtoseconds, 12 MHz comes back as 12.00000005.
    let mhz = (pll.mhz * 1e4).round() / 1e4;
    let mut parameters = Vec::from(settings! {
        "reference_clock_frequency": "\"{mhz:.6} MHz\"";
        "operation_mode": "\"normal\"";
        "number_of_clocks": "{}", pll.clocks.len();
    });
    for (index, (own, delay)) in pll.waveforms.iter().zip(delays(pll)).enumerate() {
        // Quartus's own generator cuts the digits off, and does not round them.
        let hertz = (1e6 * mhz * own.reference as f64 / own.period as f64 + 1e-3).floor();
        parameters.extend(settings! {
            "output_clock_frequency{index}": "\"{:.6} MHz\"", hertz / 1e6;
            "phase_shift{index}": "\"{delay:.0} ps\"";
        });
    }
    let pins = settings! {
        "refclk": "{}", pll.reference;
        "rst": "{}", pll.reset;
        "fbclk": "1'b0";
        "outclk": "{{{}}}", joined(pll);
        "locked": "{}", pll.locked;
    };
    instance("altera_pll", &parameters, pll.instance, &pins.into())
}

fn ehxplll(pll: &Portable<'_>, dividers: &Dividers) -> String {
    let mut parameters = Vec::from(settings! {
        "CLKI_DIV": "{}", dividers.input;
        "CLKFB_DIV": "1";
        "FEEDBK_PATH": "\"CLKOS3\"";
        "PLLRST_ENA": "\"ENABLED\"";
    });
    let mut pins = Vec::from(settings! {
        "CLKI": "{}", pll.reference;
        "CLKFB": "feedback$";
        "RST": "{}", pll.reset;
        "STDBY": "1'b0";
        "LOCK": "{}", pll.locked;
    });
    let outputs = ["CLKOP", "CLKOS", "CLKOS2"].into_iter().zip(pll.clocks).zip(&dividers.outputs);
    let outputs = outputs.map(|((pin, net), own)| (pin, net.as_str(), own.divider, own.delay));
    for (pin, net, divider, delay) in
        outputs.chain([("CLKOS3", "feedback$", dividers.eighths / 8, 0)])
    {
        parameters.extend(settings! {
            "{pin}_ENABLE": "\"ENABLED\"";
            "{pin}_DIV": "{divider}";
            "{pin}_CPHASE": "{}", divider - 1 + delay / 8;
            "{pin}_FPHASE": "{}", delay % 8;
        });
        pins.extend(settings! { "{pin}": "{net}"; });
    }
    // The charge pump and the loop filter, as Project Trellis sets them.
    "    wire feedback$;\n    (* ICP_CURRENT = \"12\", LPF_RESISTOR = \"8\", MFG_ENABLE_FILTEROPAMP = \"1\", \
     MFG_GMCREF_SEL = \"2\" *)\n"
        .to_owned()
        + &instance("EHXPLLL", &parameters, pll.instance, &pins)
}
