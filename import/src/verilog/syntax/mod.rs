//! Verilog as tokens and statements, with what each construct declares, reads and changes.

mod declarations;
mod effects;
mod macros;
mod parser;
mod preprocess;
mod scopes;
mod tokens;
mod types;
mod widths;

pub use self::{declarations::*, effects::*, parser::*, preprocess::*};
pub use self::{scopes::*, tokens::*, types::*, widths::*};
