//! One build, from an empty design to a verified netlist.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe, Location};

use super::context::{CONTEXT, Context, with_site};
use super::finish::Finished;
use super::refuse::IS_BUILDING;
use super::scope::Scope;
use crate::check::{self, Origins};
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
            ..Context::default()
        }));
        IS_BUILDING.set(true);
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            describe();
            super::tristate::resolve_all();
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
        let mut names = Namespace::default();
        names.claim(&top.name);
        context.origins.insert(context.definitions.len(), origin);
        let all = context.definitions.into_iter().chain([top]).collect();
        let (mut modules, origins) = in_use(all, context.origins);
        let children = modules.len() - 1;
        modules[..children].iter_mut().for_each(|module| module.name = names.claim(&module.name));
        let netlist = Self::new(modules);
        netlist.verify()?;

        let found = check::warnings(&netlist, &origins, &summary, &clocks);
        for warning in context.missing_resets.into_values().chain(found) {
            // Not `eprintln!`, which a passing test hides, and which panics on a closed pipe.
            let _ = writeln!(io::stderr(), "warning: {warning}");
            context.warnings.insert(warning);
        }
        Ok(Self { warnings: context.warnings.into_iter().collect(), ..netlist })
    }
}

/// The last of `modules` and those below it, without the definitions that others have replaced. Of
/// the `origins` it keeps those with an author's lines.
fn in_use(modules: Vec<Module>, mut origins: Origins) -> (Vec<Module>, Origins) {
    let mut is_used = vec![false; modules.len()];
    is_used[modules.len() - 1] = true;
    for (index, module) in modules.iter().enumerate().rev() {
        if is_used[index] {
            module.instances.iter().for_each(|child| is_used[child.module] = true);
        }
    }
    let (mut kept, mut authored, mut places) = (Vec::new(), Origins::new(), Vec::new());
    for (index, mut module) in modules.into_iter().enumerate() {
        places.push(kept.len());
        if is_used[index] {
            module.instances.iter_mut().for_each(|child| child.module = places[child.module]);
            let origin = origins.remove(&index).filter(|origin| !origin.is_imported);
            authored.extend(origin.map(|origin| (kept.len(), origin)));
            kept.push(module);
        }
    }
    (kept, authored)
}
