//! A kernel with its data, to run by one method after another.

use cyclane_accel::job::Failure;
use cyclane_hdl::Bus;

use super::{Access, Argument, Kernel, Method, Number, Profile, Range, Runtime};

/// What a [`Workload`] has for a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// The bytes of a buffer that each run makes anew.
    Buffer(Access, Vec<u8>),
    /// A number, or a size in local memory.
    Plain(Argument),
}

impl Input {
    /// A buffer that holds `values`.
    pub fn buffer<T: Number>(access: Access, values: &[T]) -> Self {
        Self::Buffer(access, T::to_bytes(values))
    }

    /// A number.
    pub fn number(value: impl Number) -> Self {
        Self::Plain(value.into())
    }
}

/// All that a run needs.
#[derive(Clone, Debug)]
pub struct Workload {
    /// What to run.
    pub kernel: Kernel,
    /// One for each of its parameters.
    pub values: Vec<Input>,
    /// Its work-items.
    pub range: Range,
}

/// What a run of a [`Workload`] gave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Execution {
    /// The bytes of each buffer that is not read-only, in the order of the parameters.
    pub outputs: Vec<Vec<u8>>,
    /// Its times and counts.
    pub profile: Profile,
}

impl Workload {
    /// Releases the buffers of `runtime`, makes its own, and [runs](Runtime::run).
    pub fn run<B: Bus>(
        &self,
        runtime: &mut Runtime<B>,
        method: Method,
    ) -> Result<Execution, Failure> {
        runtime.release_buffers();
        let argument = |value: &Input| match value {
            Input::Buffer(access, bytes) => runtime.buffer(*access, bytes).map(Argument::from),
            Input::Plain(argument) => Ok(*argument),
        };
        let arguments = self.values.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
        let profile = runtime.run(&self.kernel, &arguments, self.range, method)?;
        let outputs = arguments.into_iter().filter_map(|argument| match argument {
            Argument::Buffer(buffer) if buffer.access != Access::ReadOnly => {
                Some(runtime.read(buffer))
            }
            _ => None,
        });
        Ok(Execution { outputs: outputs.collect::<Result<_, _>>()?, profile })
    }
}
