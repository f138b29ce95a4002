//! A memory without its word's Rust type, so that the code for its ports is compiled only once.

use crate::builder::context::with;
use crate::builder::refuse::refuse_at;
use crate::builder::scope::MemoryRules;
use crate::builder::signal::ScopeId;
use crate::netlist::MemoryArray;

#[derive(Clone, Copy)]
pub(super) struct RawMemory {
    pub scope: ScopeId,
    /// An index into the module's memories.
    pub index: usize,
}

impl RawMemory {
    /// Runs `action` on the memory, which must belong to the present module.
    #[track_caller]
    pub fn with<R>(self, action: impl FnOnce(&mut MemoryArray, &mut MemoryRules) -> R) -> R {
        with(|context, site| {
            let scope = context.scope();
            if scope.id != self.scope {
                refuse_at(site, "this memory belongs to another module; add its ports there");
            }
            action(&mut scope.module.memories[self.index], &mut scope.memories[self.index])
        })
    }

    #[track_caller]
    pub fn name(self) -> String {
        self.with(|memory, _| memory.name.clone())
    }
}
