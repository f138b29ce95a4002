//! What can go wrong.

use std::fmt;

use cyclane_accel::OutOfRange;
use cyclane_accel::job::Failure;
use cyclane_ip::cpu::Cause;

/// Bad input. A runtime gives it as the cause of a [`Failure::Input`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A setting, a range or its work-groups are not allowed.
    #[error("{0}")]
    Range(#[from] OutOfRange),
    /// The builder refused the hardware.
    #[error(transparent)]
    Hardware(#[from] cyclane_hdl::Error),
    /// The compiler or the linker does not run.
    #[error("cannot run `{program}` ({cause}); install it, or name another in {variable}")]
    Tool { program: String, variable: &'static str, cause: std::io::Error },
    /// The source has errors, which the compiler's messages name by line.
    #[error("the program does not compile:\n{0}")]
    Compile(String),
    /// The source uses OpenCL C that this runtime lacks.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The bytes are not what [`Program::image`](super::Program::image) gives.
    #[error("this is no image of a program: {0}")]
    Image(String),
    /// The program has no kernel of that name.
    #[error("the program has no kernel `{name}`; it has `{}`", known.join("`, `"))]
    NoKernel { name: String, known: Vec<String> },
    /// The arguments do not suit the kernel.
    #[error("{0}")]
    Arguments(String),
    /// A memory is too small.
    #[error("{memory} has {available} bytes free, and {needed} are needed")]
    OutOfMemory { memory: &'static str, needed: u64, available: u64 },
    /// The method needs host cores, and the system has none.
    #[error("the method `{}` needs a host, and this system has no host cores", .0.name())]
    NoHost(super::Method),
    /// A work-item did something that ends the run.
    #[error("{place}: {fault}")]
    Kernel { fault: KernelFault, place: Box<Location> },
    /// A kernel changed the bytes that follow a buffer.
    #[error("the kernel wrote past the end of `{name}`, which has {bytes} bytes, at byte {offset}")]
    Overrun { name: String, bytes: u32, offset: u32 },
    /// The compiler's files could not be written or read.
    #[error("cannot use a temporary folder: {0}")]
    Files(#[from] std::io::Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::input(error)
    }
}

/// What a work-item did.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KernelFault {
    /// Its core trapped.
    #[error("{}{}", trap(*.cause, *.value), .near.as_ref().map_or(String::new(), |at| format!(" ({at})")))]
    Trap {
        /// Why.
        cause: Cause,
        /// The address or the instruction at fault.
        value: u32,
        /// Where that address lies, if it is near a buffer.
        near: Option<String>,
    },
    /// No work-group ended within the runtime's [`patience`](super::Runtime::patience), in cycles.
    #[error("the kernel seems never to end, as no work-group has in {0} cycles")]
    NeverEnds(u64),
    /// It waits at a barrier that others of its group have passed by.
    #[error("only some work-items of the group reach this barrier")]
    Barrier,
}

fn trap(cause: Cause, value: u32) -> String {
    let value = format!("{value:#010x}");
    match cause {
        Cause::StoreFault => {
            format!("a write to {value}, outside the memory that the kernel may write")
        }
        Cause::LoadFault => format!("a read of {value}, outside every memory"),
        Cause::MisalignedStore => format!("a misaligned write to {value}"),
        Cause::MisalignedLoad => format!("a misaligned read of {value}"),
        Cause::MisalignedJump | Cause::FetchFault => {
            format!("a jump to {value}, which holds no code")
        }
        Cause::IllegalInstruction => format!("a trap, by the illegal instruction {value}"),
        other => format!("a trap ({other:?})"),
    }
}

/// Where a [`KernelFault`] happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file and the line, as `blur.cl:12`, unless the runtime's own code was running.
    pub line: Option<String>,
    /// The address of the instruction.
    pub pc: u32,
    /// The work-item's global ID.
    pub item: [u32; 2],
    /// Its core, as `unit 0`.
    pub core: String,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, pc, item: [x, y], core } = self;
        line.iter().try_for_each(|line| write!(f, "{line}, "))?;
        write!(f, "work-item ({x}, {y}) on {core}, pc {pc:#010x}")
    }
}
