//! A kernel with its data, to run by one method after another.

use cyclane_hdl::Bus;

use super::{Access, Argument, Element, Error, Kernel, Method, Range, Report, Runtime};

/// What a [`Workload`] has for a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The bytes of a buffer that each run makes anew.
    Buffer(Access, Vec<u8>),
    /// A number, or a size in local memory.
    Plain(Argument),
}

impl Value {
    /// A buffer that holds `values`.
    pub fn buffer<T: Element>(access: Access, values: &[T]) -> Self {
        Self::Buffer(access, T::to_bytes(values))
    }

    /// A number.
    pub fn number(value: impl Element) -> Self {
        Self::Plain(value.into())
    }
}

/// All that a run needs.
#[derive(Clone, Debug)]
pub struct Workload {
    /// What to run.
    pub kernel: Kernel,
    /// One for each of its parameters.
    pub values: Vec<Value>,
    /// Its work-items.
    pub range: Range,
}

/// What a run of a [`Workload`] gave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The bytes of each buffer that is not read-only, in the order of the parameters.
    pub outputs: Vec<Vec<u8>>,
    /// Its times and counts.
    pub report: Report,
}

impl Workload {
    /// Releases the buffers of `runtime`, makes its own, and [runs](Runtime::run_watched).
    ///
    /// # Errors
    ///
    /// Those of [`Runtime::buffer`] and [`Runtime::run`].
    pub fn run<B: Bus>(
        &self,
        runtime: &mut Runtime<B>,
        method: Method,
        watch: impl FnMut(f64),
    ) -> Result<Outcome, Error> {
        runtime.release_buffers();
        let argument = |value: &Value| match value {
            Value::Buffer(access, bytes) => runtime.buffer(*access, bytes).map(Argument::from),
            Value::Plain(argument) => Ok(*argument),
        };
        let arguments = self.values.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
        let report = runtime.run_watched(&self.kernel, &arguments, self.range, method, watch)?;
        let outputs = arguments.into_iter().filter_map(|argument| match argument {
            Argument::Buffer(buffer) if buffer.access != Access::ReadOnly => {
                Some(runtime.read(buffer))
            }
            _ => None,
        });
        Ok(Outcome { outputs: outputs.collect::<Result<_, _>>()?, report })
    }
}
