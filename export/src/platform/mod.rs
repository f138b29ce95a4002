//! What surrounds a design: its device, its ports, their package pins, and the buses that they form.

mod device;
mod interfaces;
mod pins;
mod placement;
mod pll;

pub use self::{device::*, interfaces::*, pins::*, placement::*, pll::*};
