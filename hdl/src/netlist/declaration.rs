//! What an imported source has declared, and the spellings by which a path finds it.

use std::sync::Arc;

use super::data_type::DataType;
use super::module::Module;
use crate::names::flat;

/// What an imported source says of a signal, a memory or an instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Declaration {
    /// The blocks around it inside its module, outermost first. Its name starts with these, each
    /// before a dot. Any other dot is part of an escaped identifier.
    pub blocks: Vec<String>,
    /// Its type, unless it is plain bits that count from zero.
    pub data_type: Option<Arc<DataType>>,
    /// The one of the module's clocks of which it is a name.
    pub clock: Option<usize>,
}

impl Declaration {
    /// What is left of its `name` after the blocks.
    pub fn last_part<'a>(&self, name: &'a str) -> &'a str {
        let start = self.blocks.iter().map(|block| block.len() + 1).sum();
        name.get(start..).unwrap_or(name)
    }

    /// What follows its `name` in `path`, where any part may be written as an escaped identifier.
    fn strip<'p>(&self, name: &str, path: &'p str) -> Option<&'p str> {
        let strip = |path: &'p str, part: &str| {
            let escaped = || Some(path.strip_prefix('\\')?.strip_prefix(part)?.trim_start());
            path.strip_prefix(part).or_else(escaped)
        };
        let below = |path, block: &String| strip(path, block)?.strip_prefix('.');
        strip(self.blocks.iter().try_fold(path, below)?, self.last_part(name))
    }
}

impl Module {
    /// Whether traces show the signal `name`. Of an imported module they show what its source declares.
    pub fn shows(&self, name: &str) -> bool {
        self.declarations.is_empty() || self.declarations.contains_key(name)
    }

    /// Finds the one of `named` that `path` starts with. `accept` is given that, and the rest of the path.
    ///
    /// A declared name may also be spelled with Verilog's escapes, or [`flat`]. Names of the source go
    /// before those that were made up, and their own spelling before the others.
    pub fn lookup<'n, 'p, T, R>(
        &self,
        path: &'p str,
        named: impl IntoIterator<Item = (&'n String, T)>,
        accept: impl Fn(&'n String, T, &'p str) -> Option<R>,
    ) -> Option<R> {
        let ranked = named.into_iter().filter_map(|(name, item)| {
            let (exact, declaration) = (path.strip_prefix(name), self.declarations.get(name));
            let rest = exact
                .or_else(|| declaration?.strip(name, path))
                .or_else(|| path.strip_prefix(&*flat(declaration.and(Some(name))?)))?;
            Some(((declaration.is_none(), exact.is_none(), rest.len()), accept(name, item, rest)?))
        });
        ranked.min_by_key(|&(rank, _)| rank).map(|(_, found)| found)
    }

    /// The index of the child that a dotted `path` leads into, and the path below that.
    pub fn child_at<'p>(&self, path: &'p str) -> Option<(usize, &'p str)> {
        let children = self.instances.iter().map(|child| &child.name).zip(0..);
        let child =
            self.lookup(path, children, |_, slot, rest| Some((slot, rest.strip_prefix('.')?)));
        child.filter(|_| !self.declarations.contains_key(path))
    }

    /// The index of the memory `name`.
    pub fn memory_named(&self, name: &str) -> Option<usize> {
        let memories = self.memories.iter().map(|memory| &memory.name).zip(0..);
        self.lookup(name, memories, |_, index, rest| rest.is_empty().then_some(index))
    }
}
