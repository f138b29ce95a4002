//! The order of a state dict's modules, from their sizes and the numbers in their names.

use anyhow::{Result, bail};

use super::Module;

/// The search for an order gives up after placing this many modules.
const PATIENCE: usize = 20_000;

/// The one order in which the sizes fit and the names count upwards, or else the one in which the
/// sizes fit.
pub fn in_order(modules: Vec<Module>) -> Result<Vec<Module>> {
    let mut orders = [true, false].into_iter().map(|by_names| Search::run(&modules, by_names));
    let found = orders.find(|found| found.as_ref().is_none_or(|all| !all.is_empty()));
    let names = |order: &[usize]| {
        Vec::from_iter(order.iter().map(|&at| format!("{:?}", modules[at].name))).join(", ")
    };
    match found.as_ref().map(Option::as_deref) {
        Some(Some([order])) => {
            let mut modules = Vec::from_iter(modules.into_iter().map(Some));
            Ok(order.iter().filter_map(|&at| modules[at].take()).collect())
        }
        Some(Some([first, second])) => bail!(
            "the layers fit in several orders, such as ({}) and ({}); number their names, as in \
             \"0.weight\", or use ONNX",
            names(first),
            names(second)
        ),
        _ => {
            let describe = |module: &Module| {
                format!("{:?} takes {} and gives {}", module.name, module.takes(), module.gives())
            };
            let sizes = Vec::from_iter(modules.iter().map(describe)).join(", ");
            bail!("the layers fit in no one order ({sizes}); number their names, or use ONNX")
        }
    }
}

/// A depth-first search for orders.
struct Search<'a> {
    modules: &'a [Module],
    /// For each module, those that its name puts after it.
    later: Vec<Vec<usize>>,
    /// For each module, how many of those that must come before it are not yet placed, or 1 once it is.
    waiting: Vec<usize>,
    path: Vec<usize>,
    found: Vec<Vec<usize>>,
    steps: usize,
}

impl<'a> Search<'a> {
    /// Up to two orders that fit, or nothing if it gave up.
    fn run(modules: &'a [Module], by_names: bool) -> Option<Vec<Vec<usize>>> {
        let (count, mut waiting) = (modules.len(), vec![0; modules.len()]);
        let later = Vec::from_iter(modules.iter().map(|module| {
            let follows = |&at: &usize| by_names && precedes(&module.name, &modules[at].name);
            Vec::from_iter((0..count).filter(follows))
        }));
        later.iter().flatten().for_each(|&at| waiting[at] += 1);
        let mut search = Self { modules, later, waiting, path: vec![], found: vec![], steps: 0 };
        search.extend();
        (search.steps < PATIENCE).then_some(search.found)
    }

    fn extend(&mut self) {
        if self.path.len() == self.modules.len() {
            self.found.push(self.path.clone());
        }
        let last = self.path.last().map(|&at| &self.modules[at]);
        for (at, next) in self.modules.iter().enumerate() {
            // No model normalises twice in a row.
            let feeds = |last: &Module| {
                last.gives() == next.takes() && (last.is_dense() || next.is_dense())
            };
            if self.found.len() > 1 || self.steps >= PATIENCE {
                return;
            }
            if self.waiting[at] == 0 && last.is_none_or(feeds) {
                self.steps += 1;
                self.path.push(at);
                self.waiting[at] = 1;
                self.later[at].iter().for_each(|&later| self.waiting[later] -= 1);
                self.extend();
                self.later[at].iter().for_each(|&later| self.waiting[later] += 1);
                self.waiting[at] = 0;
                self.path.pop();
            }
        }
    }
}

/// Whether the names first differ in a number, which is lower in `a`: `fc2` precedes `fc10`, and
/// `dense` precedes `dense_1`. Names that first differ in a word say nothing.
fn precedes(a: &str, b: &str) -> bool {
    let number = |run: &[u8]| str::from_utf8(run).ok()?.parse::<u128>().ok();
    let mut own = runs(a);
    let difference = runs(b).map(|b| (own.next(), b)).find(|&(a, b)| a != Some(b));
    let Some((a, Some(b))) = difference.map(|(a, b)| (a, number(b))) else { return false };
    a.is_none_or(|a| number(a).is_some_and(|a| a < b))
}

/// The words and the numbers of `name`.
fn runs(name: &str) -> impl Iterator<Item = &[u8]> {
    let parts = name.as_bytes().split(u8::is_ascii_punctuation);
    parts.flat_map(|part| part.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()))
}
