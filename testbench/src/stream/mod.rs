//! Models for the pins of a `Stream`: `NAME_valid`, `NAME_ready` and `NAME_data`.

mod scoreboard;
mod sink;
mod source;

pub use scoreboard::Scoreboard;
pub use sink::Sink;
pub use source::Source;
