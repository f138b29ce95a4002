//! The state of the rewriter. Its methods are in the files beside this one, by the kind of construct.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::facts::Facts;
use super::listing::Listing;
use super::tasks::Sites;
use crate::verilog::inputs::Reader;
use crate::verilog::memory_files::MemoryFiles;
use crate::verilog::syntax::{
    ArgumentWidths, Interfaces, Names, Parameters, Scopes, Token, Tokens,
};
use crate::yosys::SourceLine;

/// The start of the names of generated blocks.
pub const GENERATED: &str = "cyclane_own_";

#[derive(Default)]
pub struct Rewriter<'a> {
    pub reader: Reader,
    pub out: Listing,
    pub scopes: Scopes<'a>,
    pub context: Context,
    /// The variables of the loops around the present statement. Yosys unrolls them to constants.
    pub loop_variables: Vec<&'a str>,
    pub facts: Facts<'a>,
    pub fills: Fills<'a>,
    /// The arrays of this module whose ranges must stay as they are written.
    pub immovable: Names<'a>,
    /// Those that slang can take for memories, and those of them whose `=` is now written as `<=`.
    pub memories: Names<'a>,
    pub written_last: Names<'a>,
    /// Those of the routines in packages, and outside all modules.
    pub shared_widths: ArgumentWidths<'a>,
    /// Those of the module and of each generate block around the present node.
    pub helpers: Vec<Helpers<'a>>,
    /// The values for parameters that are still to be written, each with its width. The next is last.
    pub settings: Vec<(Tokens<'a>, String)>,
    pub memory_files: MemoryFiles,
    pub findings: Findings,
    pub sites: Sites<'a>,
    pub module: &'a str,
}

/// What the present node is part of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Context {
    #[default]
    Items,
    Always,
    Initial,
    Function,
    Task,
}

/// The declarations that the casts of one block need, each with its name and its first use.
pub type Helpers<'a> = IndexMap<String, (String, &'a Token<'a>)>;

/// Where the loops that fill large memories can be moved to.
#[derive(Default)]
pub struct Fills<'a> {
    /// The generate loops for the end of the present block. There they change no other block's name.
    pub moved: Listing,
    /// The constant conditions under which the present node is reached, from the start of that block.
    /// `None` if it takes more than those.
    pub conditions: Option<Vec<String>>,
    /// The names that the present process reads.
    pub read: Names<'a>,
    /// The arrays of this module that have been given initial values.
    pub filled: Names<'a>,
}

/// What is learnt of the design on the way.
#[derive(Default)]
pub struct Findings {
    /// The arrays of whose initial contents Yosys may be given only one word.
    pub abridged: HashSet<String>,
    pub packages: Vec<String>,
    /// What is left out, each with its module.
    pub warnings: Vec<(String, String)>,
    /// For each module, the nets and the names that its instances and continuous assignments have.
    pub connected: HashMap<String, HashSet<String>>,
    /// For each module, one of its instances.
    pub instances: HashMap<String, SourceLine>,
    /// Whether it has a real number. Then all values of parameters are checked for lost decimals.
    pub has_reals: bool,
    /// Those of each module.
    pub parameters: HashMap<String, Parameters>,
    /// Whether some clocked processes wait longer after their edges than others.
    pub has_mixed_delays: bool,
    pub interfaces: Interfaces,
    /// The escaped identifiers that hold a dot.
    pub dotted_names: HashSet<String>,
    /// The arrays whose ranges are written rising, each with its module.
    pub sorted_arrays: HashSet<(String, String)>,
    /// What clocked processes assign with `=`, each with its module.
    pub blocking_registers: HashSet<(String, String)>,
    /// What other processes assign with `<=`, each with its module.
    pub nonblocking_latches: HashSet<(String, String)>,
    pub own_names: usize,
    /// The lines of the tasks and assertions that Yosys is given, as messages name them.
    pub task_lines: HashSet<String>,
    /// For each module, what it declares outside its processes. slang tells neither lines nor signs.
    pub declared: HashMap<String, HashMap<String, Declaration>>,
    /// The loops in `initial` blocks.
    pub initial_loops: Vec<SourceLine>,
    /// The first keyword at which slang would break down without naming a line, with its place.
    pub beyond_slang: Option<String>,
}

pub struct Declaration {
    pub place: SourceLine,
    pub is_signed: bool,
}

/// The name under which a net of Yosys's is declared: `sum` for `lane[2].sum[0]`.
pub fn own_name(net: &str) -> &str {
    net.rsplit('.').next().and_then(|last| last.split('[').next()).unwrap_or(net)
}

impl Findings {
    /// Whether `net` of `module` is driven or read continuously, and so is no mere variable.
    pub fn is_connected(&self, module: &str, net: &str) -> bool {
        self.connected.get(module).is_some_and(|all| all.contains(own_name(net)))
    }

    /// A name for a generated block.
    pub fn fresh_name(&mut self) -> String {
        self.own_names += 1;
        format!("{GENERATED}{}", self.own_names)
    }
}
