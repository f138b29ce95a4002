//! Finding a memory of a finished design by its path, and replacing its initial contents.

use std::panic::Location;

use super::{Bits, MemoryArray, Module, Netlist};
use crate::error::Error;
use crate::names::{Namespace, listed};

impl Netlist {
    /// The memory at a dotted `path`, such as `u_ram.words`.
    #[track_caller]
    pub fn memory(&self, path: &str) -> Result<&MemoryArray, Error> {
        let (slots, index) = self.find_memory(path)?;
        let child = |parent: &Module, &slot: &usize| &self.modules[parent.instances[slot].module];
        Ok(&slots.iter().fold(self.top(), child).memories[index])
    }

    /// This design, with `words` at power-up in the memory at `path`, from the address `start` on.
    /// Other instances of the same module keep theirs.
    #[track_caller]
    pub fn with_contents(
        mut self,
        path: &str,
        start: usize,
        words: &[Bits],
    ) -> Result<Self, Error> {
        let (site, (slots, index)) = (Location::caller(), self.find_memory(path)?);
        let top = self.modules.len() - 1;
        let module = slots.into_iter().fold(top, |parent, slot| self.unshare(parent, slot));
        fill(&mut self.modules[module].memories[index], start, words)
            .map_err(|fault| Error::new(site, format!("`{path}` has {fault}")))?;
        Ok(self)
    }

    /// The instances on the way to a memory, and its index in the last.
    #[track_caller]
    fn find_memory(&self, path: &str) -> Result<(Vec<usize>, usize), Error> {
        let (mut module, mut rest, mut slots) = (self.top(), path, Vec::new());
        while let Some((slot, below)) = module.child_at(rest) {
            slots.push(slot);
            (module, rest) = (&self.modules[module.instances[slot].module], below);
        }
        let Some(index) = module.memory_named(rest) else {
            let message = format!("there is no memory `{path}`; there are {}", self.memory_paths());
            return Err(Error::new(Location::caller(), message));
        };
        Ok((slots, index))
    }

    /// Gives a child of `parent` a definition that no other instance has, and returns its index.
    fn unshare(&mut self, parent: usize, slot: usize) -> usize {
        let child = self.modules[parent].instances[slot].module;
        let instances = self.modules.iter().flat_map(|module| &module.instances);
        if instances.filter(|instance| instance.module == child).count() == 1 {
            return child;
        }
        let (mut copy, mut names) = (self.modules[child].clone(), Namespace::default());
        self.modules.iter().for_each(|module| drop(names.claim(&module.name)));
        copy.name = names.claim(&copy.name);
        for instance in self.modules.iter_mut().flat_map(|module| &mut module.instances) {
            instance.module += usize::from(instance.module >= parent);
        }
        self.modules[parent].instances[slot].module = parent;
        self.modules.insert(parent, copy);
        parent
    }

    /// The paths of a few memories, for a message.
    fn memory_paths(&self) -> String {
        const ENOUGH: usize = 100;
        let mut paths: Vec<Vec<String>> = Vec::new();
        for module in &self.modules {
            let below = module.instances.iter().flat_map(|child| {
                paths[child.module].iter().map(move |path| format!("{}.{path}", child.name))
            });
            let own = module.memories.iter().map(|memory| memory.name.clone());
            paths.push(own.chain(below).take(ENOUGH).collect());
        }
        listed(&paths[paths.len() - 1])
    }
}

fn fill(memory: &mut MemoryArray, start: usize, words: &[Bits]) -> Result<(), String> {
    let MemoryArray { width, depth, ref mut contents, .. } = *memory;
    let end = start.saturating_add(words.len());
    if end > depth {
        return Err(format!("{depth} words, and no word {}", end - 1));
    }
    contents.resize(contents.len().max(end), Bits::zero(width));
    for (address, word) in (start..).zip(words) {
        if (width..word.width()).any(|bit| word.bit(bit)) {
            return Err(format!("words of {width} bits, and word {address} would be {word:x}"));
        }
        contents[address] = Bits::new(width, word.limbs().iter().copied());
    }
    Ok(())
}
