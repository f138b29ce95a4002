//! Registers that ask for a reset in a domain that was given none.
//!
//! A user's own register is an error. Those inside a pipeline or a library block work from their
//! power-up values, and give one warning for each call.

use super::context::Context;
use super::refuse::refuse_at;

impl Context {
    /// Reports each such register of the present module that has `uses`. Names must be final.
    pub(super) fn report_missing_resets(&mut self, uses: &[usize]) {
        let scope = self.scopes.last().expect("the top is never left");
        let block = self.scopes.iter().rev().take_while(|scope| scope.origin.is_shipped).last();
        for &id in scope.missing_resets.iter().filter(|id| uses[id.index()] > 0) {
            let Some(register) = scope.module.register(id) else { continue };
            let (name, clock) = (scope.describe(id), register.edge.clock);
            let message = |register: String| {
                format!(
                    "{register} asks for a reset, but its domain on clock `{}` has none; give it one \
                     with `reset_pin`, `reset_by` or `synchronize_reset`, or say `without_reset` if \
                     the power-up values are enough",
                    self.clocks.names[clock]
                )
            };
            let (site, register) = match block {
                Some(block) => (block.origin.call, format!("{name} in `{}`", block.module.name)),
                None if scope.pipeline_registers.contains_key(&id) => {
                    (scope.origin.site(id), format!("the pipeline's valid bit {name}"))
                }
                None => refuse_at(scope.origin.site(id), message(name)),
            };
            let warning = || format!("{site}: {}", message(register));
            self.missing_resets.entry((site, clock)).or_insert_with(warning);
        }
    }
}
