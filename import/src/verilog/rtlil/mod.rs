//! Changes to a design between a reader and Yosys's passes, while it still has its processes.
//!
//! They work on RTLIL, the text form of Yosys's designs.

mod cases;
mod drivers;
mod instances;
mod paths;
mod shared_nets;
mod signals;
mod text;

pub use self::cases::bound_cases;
pub use self::drivers::{
    SHARED, detach_shared_variables, drop_repeated_connections, expose_latches, let_float,
};
pub use self::instances::{merge_equal_modules, order_ports};
pub use self::paths::{MAY_HOLD, bound_paths};
pub use self::shared_nets::separate_drivers;
pub use self::text::{Module, Rtlil};
