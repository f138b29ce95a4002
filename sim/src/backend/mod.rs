//! The back ends, which run a graph of kernels, and the state that they run it on.

mod compiled;
pub(crate) mod interpreter;
pub(crate) mod state;

use crate::engine::{Engine, Options};
use crate::error::{Error, warn};
use crate::plan::Plan;
use crate::schedule::graph::{Graph, Phase};
use compiled::Library;
use interpreter::Interpreter;
use state::State;

/// A way to run kernels. All that lasts between runs is in the [`State`], so any gives the same bits.
pub(crate) trait Backend: Sized {
    fn build(plan: &Plan, options: &Options) -> Result<Self, Error>;

    /// Runs one phase of `graph`, which is that of the plan that it was built for.
    fn run(&mut self, graph: &Graph, phase: Phase, state: &mut State);
}

/// The back end that the options choose. As a trait object it would cost each cycle one more indirect call.
pub(crate) enum AnyBackend {
    Interpreted(Interpreter),
    Compiled(Library),
}

impl AnyBackend {
    pub fn engine(&self) -> Engine {
        match self {
            Self::Interpreted(_) => Engine::Interpreted,
            Self::Compiled(_) => Engine::Compiled,
        }
    }
}

impl Backend for AnyBackend {
    fn build(plan: &Plan, options: &Options) -> Result<Self, Error> {
        let interpret = || Interpreter::build(plan, options).map(Self::Interpreted);
        let compile = || Library::build(plan, options).map(Self::Compiled);
        match options.engine {
            Engine::Interpreted => interpret(),
            Engine::Compiled => compile(),
            Engine::Auto => compile().or_else(|error| {
                warn(format_args!("{error}\ncyclane: interpreting instead, which is slower"));
                interpret()
            }),
        }
    }

    #[inline]
    fn run(&mut self, graph: &Graph, phase: Phase, state: &mut State) {
        match self {
            Self::Interpreted(backend) => backend.run(graph, phase, state),
            Self::Compiled(backend) => backend.run(graph, phase, state),
        }
    }
}
