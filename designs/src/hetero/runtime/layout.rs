//! Where the buffers, the `local` arguments and the stacks of one run lie.

use std::ops::Range as Span;

use crate::hetero::map::{DEVICE_MEMORY, GLOBAL, LOCAL, SWITCH_FRAME};
use crate::hetero::{
    Access, Argument, Buffer, Error, Kernel, Method, Parameter, ParameterKind, Range,
};

/// That of the widest vector.
const ALIGNMENT: u64 = 128;
/// The least bytes of a guard.
const GUARD_BYTES: u64 = 64;
/// The stack that the runtime needs under a kernel, and above one that waits at barriers.
const RUNTIME_STACK: u64 = 512;
const ITEM_STACK: u64 = SWITCH_FRAME as u64 + 64;

/// What a buffer of `bytes` takes, with its guard.
pub(super) fn room(bytes: u64) -> u64 {
    (bytes + GUARD_BYTES).next_multiple_of(ALIGNMENT)
}

/// A buffer, and where the kernel finds it.
pub(super) struct MappedBuffer {
    pub name: String,
    pub buffer: Buffer,
    pub address: u32,
}

impl MappedBuffer {
    pub fn room(&self) -> u32 {
        room(self.buffer.bytes.into()) as u32
    }

    /// A write-only buffer is cleared in place, which the host cannot do in the global memory.
    pub fn moves_in(&self) -> bool {
        let is_on_chip = u64::from(self.address) < GLOBAL.base + GLOBAL.size;
        self.address != self.buffer.address
            && (self.buffer.access != Access::WriteOnly || is_on_chip)
    }

    pub fn moves_out(&self) -> bool {
        self.address != self.buffer.address && self.buffer.access != Access::ReadOnly
    }
}

pub(super) struct Allocation {
    pub group: [usize; 2],
    pub groups: u32,
    /// Each once, however many parameters it is given to.
    pub buffers: Vec<MappedBuffer>,
    pub arguments: Vec<u64>,
    /// What stores may change.
    pub window: Span<u32>,
    /// The first core's stack, and the distance to the next one's.
    pub stack_top: u32,
    pub stack_stride: u32,
    /// The stack of each work-item, if they wait at barriers.
    pub item_stack: u32,
}

impl Allocation {
    /// Stacks lie in local memory if they fit, and else after the buffers. The device's buffers lie in
    /// the global memory if all fit, and else in its part of the DRAM.
    pub fn new(
        kernel: &Kernel,
        arguments: &[Argument],
        range: Range,
        method: Method,
        cores: usize,
        host_free: &Span<u32>,
    ) -> Result<Self, Error> {
        check(kernel, arguments)?;
        let group = range.group(kernel)?;
        let items = group[0] * group[1];

        let local_room = |argument: &Argument| match *argument {
            Argument::Local(bytes) => (bytes as u64).min(1 << 40).next_multiple_of(ALIGNMENT),
            _ => 0,
        };
        let local =
            u64::from(kernel.image.local_bytes) + arguments.iter().map(local_room).sum::<u64>();
        require("a core's local memory", local, LOCAL.size)?;
        let frames = u64::from(kernel.image.stack_bytes).next_multiple_of(16);
        let item_stack = if kernel.signature().has_barrier { frames + ITEM_STACK } else { 0 };
        let stack = RUNTIME_STACK + frames.max(item_stack * items as u64);
        let stack_stride =
            if local + stack <= LOCAL.size { 0 } else { stack.next_multiple_of(ALIGNMENT) };
        let stacks = stack_stride * cores as u64;

        let mut buffers: Vec<MappedBuffer> = Vec::new();
        for (argument, Parameter { name, .. }) in arguments.iter().zip(kernel.parameters()) {
            if let Argument::Buffer(buffer) = *argument
                && buffers.iter().all(|placed| placed.buffer != buffer)
            {
                buffers.push(MappedBuffer { name: name.clone(), buffer, address: buffer.address });
            }
        }
        let is_writable = |placed: &MappedBuffer| placed.buffer.access != Access::ReadOnly;
        buffers.sort_by_key(is_writable);
        let first_stack = if method == Method::Host {
            require("the host's memory", stacks, host_free.len() as u64)?;
            host_free.start
        } else {
            place_on_device(&mut buffers, stacks)?
        };

        let written = buffers.iter().filter(|placed| is_writable(placed));
        let spans = written.map(|placed| placed.address..placed.address + placed.buffer.bytes);
        let stacks = Some(first_stack..first_stack + stacks as u32).filter(|span| !span.is_empty());
        let window = spans.chain(stacks).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));

        let mut next_local = LOCAL.base + u64::from(kernel.image.local_bytes);
        let word = |argument: &Argument| match *argument {
            Argument::Scalar(_, bits) => bits,
            Argument::Buffer(buffer) => buffers
                .iter()
                .find(|placed| placed.buffer == buffer)
                .map_or(0, |placed| placed.address.into()),
            Argument::Local(_) => {
                next_local += local_room(argument);
                next_local - local_room(argument)
            }
        };
        let stack_top = match stack_stride {
            0 => LOCAL.base + LOCAL.size,
            stride => u64::from(first_stack) + stride,
        };
        Ok(Self {
            group,
            groups: (range.items() / items) as u32,
            arguments: arguments.iter().map(word).collect(),
            buffers,
            window: window.unwrap_or_default(),
            stack_top: stack_top as u32,
            stack_stride: stack_stride as u32,
            item_stack: item_stack as u32,
        })
    }

    /// `address` in terms of the nearest buffer, if that is within a mebibyte.
    pub fn describe(&self, address: u32) -> Option<String> {
        let offset = |placed: &MappedBuffer| i64::from(address) - i64::from(placed.address);
        let distance = |placed: &&MappedBuffer| {
            (-offset(placed)).max(offset(placed) - i64::from(placed.buffer.bytes))
        };
        let placed =
            self.buffers.iter().min_by_key(distance).filter(|placed| distance(placed) < 1 << 20)?;
        let kind = if placed.buffer.access == Access::ReadOnly { "is read-only and " } else { "" };
        let (name, bytes) = (&placed.name, placed.buffer.bytes);
        Some(format!("byte {} of `{name}`, which {kind}has {bytes}", offset(placed)))
    }
}

/// Gives `buffers` their addresses, and returns that of the `stacks` bytes after them.
fn place_on_device(buffers: &mut [MappedBuffer], stacks: u64) -> Result<u32, Error> {
    let needed = stacks + buffers.iter().map(|placed| u64::from(placed.room())).sum::<u64>();
    require("the device's memory", needed, DEVICE_MEMORY.len() as u64)?;
    let mut next = if needed <= GLOBAL.size { GLOBAL.base as u32 } else { DEVICE_MEMORY.start };
    for placed in buffers {
        placed.address = next;
        next += placed.room();
    }
    Ok(next)
}

pub(super) fn require(memory: &'static str, needed: u64, available: u64) -> Result<(), Error> {
    if needed <= available { Ok(()) } else { Err(Error::OutOfMemory { memory, needed, available }) }
}

fn check(kernel: &Kernel, arguments: &[Argument]) -> Result<(), Error> {
    let (name, wanted, given) = (kernel.name(), kernel.parameters().len(), arguments.len());
    if wanted != given {
        return Err(Error::Arguments(format!("`{name}` takes {wanted} arguments, not {given}")));
    }
    let describe = |kind, scalar: Option<_>| match (kind, scalar) {
        (ParameterKind::Scalar, Some(scalar)) => format!("`{scalar}`"),
        (ParameterKind::Local, _) => "a size in local memory".to_owned(),
        _ => "a buffer".to_owned(),
    };
    for (parameter, argument) in kernel.parameters().iter().zip(arguments) {
        let wanted = describe(parameter.kind, parameter.scalar);
        let given = match *argument {
            Argument::Scalar(scalar, _) => describe(ParameterKind::Scalar, Some(scalar)),
            Argument::Local(_) => describe(ParameterKind::Local, None),
            Argument::Buffer(_) => describe(ParameterKind::Global, None),
        };
        if wanted != given {
            let text = format!("`{}` of `{name}` takes {wanted}, not {given}", parameter.name);
            return Err(Error::Arguments(text));
        }
    }
    Ok(())
}
