//! Sizes past which building refuses a design.

/// Bits in one signal.
pub const WIDTH: usize = 65_536;
/// Bits in one product.
pub const PRODUCT_WIDTH: usize = 4_096;
/// Words in one memory.
pub const MEMORY_WORDS: usize = 1 << 26;
/// Bits in one memory.
pub const MEMORY_BITS: u64 = 1 << 33;
/// Levels of modules inside modules.
pub const HIERARCHY_DEPTH: usize = 128;
/// Conditions around one assignment, counting each `else_when` before it.
pub const CONDITION_DEPTH: usize = 1_024;
/// Bits of all the words on one module's apparent loops, with those inside its instances.
pub const LOOP_BITS: usize = 1 << 26;
/// Stages in one pipeline.
pub const STAGES: usize = 65_536;
/// Clocks in one design.
pub const CLOCKS: usize = 256;
/// Outputs of all the PLLs in one design. Those with equal edges count as one of its [`CLOCKS`].
pub const PLL_CLOCKS: usize = 65_536;
/// How many times as fast, or as slow, as its reference the clock of a PLL may be.
pub const PLL_RATIO: u64 = 65_536;
/// Bytes of imported Verilog, with its includes and macros filled in.
pub const VERILOG_BYTES: usize = 1 << 27;
/// Levels of macros and includes in imported Verilog.
pub const MACRO_DEPTH: usize = 200;
/// Levels of statements, and of brackets, in imported Verilog. A chain of `else if` is one level.
pub const VERILOG_DEPTH: usize = 1_000;
/// Levels of file lists inside file lists.
pub const FILE_LIST_DEPTH: usize = 64;
/// Words in the file lists of one import.
pub const FILE_LIST_WORDS: usize = 100_000;
/// Iterations of the loops in one imported `#[hdl_gen]` body.
pub const LOOP_ROUNDS: usize = 1 << 20;
