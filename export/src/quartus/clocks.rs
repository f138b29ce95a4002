//! How Quartus's constraints name clocks.

use crate::platform::PllKind;
use crate::project::Project;
use crate::timing::{Dialect, Object};

struct Sdc<'a>(&'a Project<'a>);

/// Every clock of the design.
pub fn constraints(project: &Project<'_>) -> String {
    let plls = if project.plls.is_empty() { "" } else { "derive_pll_clocks\n" };
    let generated = project.clocks.constraints(&Sdc(project));
    let gap = if generated.is_empty() { "" } else { "\n" };
    format!("{}{plls}{generated}{gap}derive_clock_uncertainty\n", project.pin_clocks())
}

impl Sdc<'_> {
    /// The pin at which `derive_pll_clocks` makes a clock, and after which it names that.
    fn pll_pin(&self, path: &[String], number: usize, pin: &str) -> String {
        let has_counters = PllKind::of_part(&self.0.intel.part) == Some(PllKind::AlteraPll);
        let inner = match (has_counters, pin.to_ascii_lowercase().starts_with("clk[")) {
            (true, true) => format!("*generic_pll{}~PLL_OUTPUT_COUNTER|divclk", number + 1),
            (true, false) => format!("general[{number}].gpll~PLL_OUTPUT_COUNTER|divclk"),
            (false, _) => format!("*|clk[{number}]"),
        };
        format!("{}|{inner}", path.join("|"))
    }
}

impl Dialect for Sdc<'_> {
    const EXCLUSIVE: &'static str = "-exclusive";
    const UNCHANGED: &'static str = "-divide_by 1";
    const NAMES_ALL: bool = true;

    fn object(&self, object: &Object) -> String {
        let pin = |name: String| format!("[get_pins -compatibility_mode {{{name}}}]");
        match object {
            Object::Port(name) => format!("[get_ports {{{name}}}]"),
            Object::Register(path, bit) => {
                // Quartus renames a register that has the name of a pin.
                let is_pin = matches!(&path[..], [name] if self.0.verilog.outputs().contains(name));
                let ending = if is_pin { "~reg0" } else { "" };
                format!("[get_registers {{{}{bit}{ending}}}]", path.join("|"))
            }
            Object::Wire(path) => pin(path.join("|") + "|combout"),
            Object::Primitive(path, own) => pin(format!("{}|{own}", path.join("|"))),
            Object::Pll(path, number, own) => pin(self.pll_pin(path, *number, own)),
        }
    }

    fn clock_at(&self, object: &Object) -> String {
        let name = match object {
            Object::Pll(path, number, pin) => self.pll_pin(path, *number, pin),
            Object::Port(name) => name.clone(),
            _ => unreachable!("all generated clocks have names"),
        };
        format!("[get_clocks {{{name}}}]")
    }

    fn periods(&self, pin: usize, count: f64) -> String {
        format!("{:.3}", count * self.0.periods[pin])
    }
}
