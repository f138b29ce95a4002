//! One build, from an empty design to a verified netlist.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe, Location};

use super::context::{CONTEXT, Context, with_site};
use super::finish::Finished;
use super::refuse::IS_BUILDING;
use super::scope::Scope;
use crate::check;
use crate::error::Error;
use crate::names::Namespace;
use crate::netlist::{Module, Netlist};

impl Netlist {
    /// Runs `describe`, and returns the hardware that it described as the top module `name`.
    ///
    /// The default clock domain has the clock `clk` and the synchronous, active-high reset `rst`.
    /// Each becomes a pin only if something uses it.
    ///
    /// What is legal but most likely wrong goes to standard error and into [`warnings`](Self::warnings).
    ///
    /// # Errors
    ///
    /// The first fault: a mismatch of shapes or pipelines, an undriven or doubly driven signal, a
    /// combinational loop, an unsynchronized clock crossing, a register without the reset that it
    /// asks for, or a size past the [limits](crate::limits).
    #[track_caller]
    pub fn build(name: &str, describe: impl FnOnce()) -> Result<Self, Error> {
        let site = Location::caller();
        let outer = CONTEXT.replace(Some(Context {
            scopes: vec![Scope::new(name.to_owned(), site, 0)],
            clocks: ["clk".to_owned()].into(),
            ..Context::default()
        }));
        IS_BUILDING.set(true);
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            describe();
            with_site(site, |context, _| context.finish())
        }));
        IS_BUILDING.set(outer.is_some());
        let context = CONTEXT.replace(outer).expect("this build installed a context");
        match result.map_err(|payload| payload.downcast::<Error>()) {
            Ok(top) => Self::assemble(context, top),
            Err(Ok(mut error)) => {
                let scopes = context.scopes.into_iter().skip(1).rev();
                error.modules =
                    scopes.map(|scope| (scope.module.name, scope.origin.call)).collect();
                Err(*error)
            }
            Err(Err(payload)) => panic::resume_unwind(payload),
        }
    }

    #[track_caller]
    fn assemble(mut context: Context, finished: Finished) -> Result<Self, Error> {
        let Finished { module: top, clocks, summary, origin } = finished;
        context.origins.extend(origin.map(|origin| (context.definitions.len(), origin)));
        let mut names = Namespace::default();
        names.claim(&top.name);
        let renamed = |module: Module| Module { name: names.claim(&module.name), ..module };
        let modules = context.definitions.into_iter().map(renamed).chain([top]).collect();
        let netlist = Self::new(modules);
        netlist.verify()?;

        let found = check::warnings(&netlist, &context.origins, &summary, &clocks);
        for warning in context.missing_resets.into_values().chain(found) {
            // Not `eprintln!`, which a passing test hides, and which panics on a closed pipe.
            let _ = writeln!(io::stderr(), "warning: {warning}");
            context.warnings.insert(warning);
        }
        Ok(Self { warnings: context.warnings.into_iter().collect(), ..netlist })
    }
}
