//! The RISC-V core.

use cyclane_accel::prelude::*;
use cyclane_ip::cpu::{self, Control, Settings};

#[derive(clap::Args)]
#[group(skip)]
pub struct Cpu {}

impl Block for Cpu {
    const NAME: &str = "cpu";
    const ABOUT: &str = "An RV32IMF core with caches, on AXI4 (ip::cpu)";

    fn describe(&self) {
        let core = cpu::cpu(Settings::default(), input("control", Control::zero()));
        output("m_axi", core.bus);
        output("is_asleep", core.is_asleep);
    }
}
