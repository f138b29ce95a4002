//! Legal, distinct Verilog identifiers for the author's names.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::pads::Pads;
use super::temporaries::temporaries;
use crate::names::{Namespace, flat};
use crate::netlist::{Meaning, Module, NodeId, Op, Unary};

/// The reserved words of SystemVerilog, since some tools read every file as that, with the built-in
/// class names that they treat alike.
const RESERVED: &str = "\
    accept_on alias always always_comb always_ff always_latch and assert assign assume automatic \
    before begin bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell \
    chandle checker class clocking cmos config const constraint context continue cover covergroup \
    coverpoint cross deassign default defparam design disable dist do edge else end endcase \
    endchecker endclass endclocking endconfig endfunction endgenerate endgroup endinterface \
    endmodule endpackage endprimitive endprogram endproperty endsequence endspecify endtable \
    endtask enum event eventually expect export extends extern final first_match for force foreach \
    forever fork forkjoin function generate genvar global highz0 highz1 if iff ifnone ignore_bins \
    illegal_bins implements implies import incdir include initial inout input inside instance int \
    integer interconnect interface intersect join join_any join_none large let liblist library \
    local localparam logic longint macromodule mailbox matches medium modport module nand negedge \
    nettype new nexttime nmos nor noshowcancelled not notif0 notif1 null or output package packed \
    parameter pmos posedge primitive priority process program property protected pull0 pull1 \
    pulldown pullup pulsestyle_ondetect pulsestyle_onevent pure rand randc randcase randsequence \
    rcmos real realtime ref reg reject_on release repeat restrict return rnmos rpmos rtran \
    rtranif0 rtranif1 s_always s_eventually s_nexttime s_until s_until_with scalared semaphore \
    sequence shortint shortreal showcancelled signed small soft solve specify specparam static std \
    string strong strong0 strong1 struct super supply0 supply1 sync_accept_on sync_reject_on table \
    tagged task this throughout time timeprecision timeunit tran tranif0 tranif1 tri tri0 tri1 \
    triand trior trireg type typedef union unique unique0 unsigned until until_with untyped use \
    uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while wildcard wire with \
    within wone wor wreal xnor xor";

/// Short enough for every tool, and for a file name.
pub(super) const LONGEST: usize = 120;

/// Whether `name` can stand in Verilog as it is.
pub fn is_identifier(name: &str) -> bool {
    legal(name) == name
}

pub(super) fn legal(name: &str) -> String {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split(' ').collect());
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let mut name: String = name.chars().take(LONGEST).map(plain).collect();
    if name.chars().next().is_none_or(|first| first.is_ascii_digit()) {
        name.insert(0, '_');
    }
    if WORDS.contains(name.as_str()) {
        name.push('_');
    }
    name
}

/// Every identifier of one module. Each list is in the order of the netlist's.
pub struct Identifiers {
    /// The module's own name.
    pub module: String,
    /// The clock inputs.
    pub clocks: Vec<String>,
    /// The other inputs.
    pub inputs: Vec<String>,
    /// The outputs.
    pub outputs: Vec<String>,
    /// The forwarded clocks.
    pub clock_outputs: Vec<String>,
    /// The memories.
    pub memories: Vec<String>,
    /// The instances.
    pub instances: Vec<String>,
    /// For each node that is declared, rather than written inline, its identifier.
    pub nodes: Vec<Option<String>>,
    /// For each state register, the constants that name its states.
    pub(super) states: HashMap<NodeId, Vec<String>>,
    /// Which ports belong to bidirectional pins.
    pub pads: Pads,
    /// The identifiers of the export's own functions and loop variables, by their usual names.
    helpers: HashMap<String, String>,
}

impl Identifiers {
    pub(super) fn new(module: &Module, name: String) -> Self {
        // Names that are legal go first, so that no corrected name displaces them.
        let mut taken = Namespace::default();
        taken.claim(&name);
        let mut given: HashMap<&String, String> = HashMap::new();
        let (plain, illegal): (Vec<_>, Vec<_>) =
            module.names().partition(|own| is_identifier(own) && **own != name);
        let ports = module.inputs.iter().chain(&module.outputs).map(|port| &port.name);
        let ports: HashSet<&String> = ports.chain(&module.clocks).collect();
        for own in plain.into_iter().chain(illegal) {
            let is_flat = !module.declarations.is_empty() && !ports.contains(own);
            given.insert(own, taken.claim(&legal(&if is_flat { flat(own) } else { own.into() })));
        }

        // A pin's level has its name, but in Verilog that belongs to the port.
        for pin in &module.tristates {
            let Some(outside) = &pin.outside else { continue };
            let names = [&module.inputs[pin.input].name, &module.outputs[outside.level].name];
            if let [Some(port), Some(level)] = given.get_disjoint_mut([&names[0], &names[1]]) {
                std::mem::swap(port, level);
            }
        }

        let of = |own: &String| given[own].clone();
        let mut nodes = Vec::from_iter(module.nodes.iter().map(|node| node.name.as_ref().map(of)));
        for (index, wish) in temporaries(module) {
            nodes[index] = Some(taken.claim(&legal(&wish)));
        }

        let (mut states, mut helpers) = (HashMap::new(), HashMap::new());
        let mut helper = |taken: &mut Namespace, wish: String| {
            helpers.entry(wish).or_insert_with_key(|wish| taken.claim(wish));
        };
        for (id, node) in module.indexed_nodes() {
            match (&node.op, &node.meaning) {
                (Op::Register(_), Meaning::States(names)) => {
                    let stem = nodes[id.index()].as_deref().unwrap_or_default();
                    let constant =
                        |state| taken.claim(&legal(&format!("{stem}_{state}").to_uppercase()));
                    states.insert(id, names.iter().map(constant).collect());
                }
                (Op::Unary(Unary::LeadingZeros, operand), _) => {
                    helper(&mut taken, format!("leading_zeros_{}", module[*operand].shape.width));
                }
                _ => {}
            }
        }
        let windows = (1..=17).map(|level| format!("window_{}", 1 << level));
        let plain = ["value", "zeros", "row", "word", "u_primitive"].map(str::to_owned);
        for wish in plain.into_iter().chain(windows) {
            helper(&mut taken, wish);
        }
        for memory in &module.memories {
            helper(&mut taken, format!("{}_clear", given[&memory.name]));
        }

        Self {
            module: name,
            clocks: module.clocks.iter().map(of).collect(),
            inputs: module.inputs.iter().map(|port| of(&port.name)).collect(),
            outputs: module.outputs.iter().map(|port| of(&port.name)).collect(),
            clock_outputs: module.clock_outputs.iter().map(|(name, _)| of(name)).collect(),
            memories: module.memories.iter().map(|memory| of(&memory.name)).collect(),
            instances: module.instances.iter().map(|instance| of(&instance.name)).collect(),
            nodes,
            states,
            pads: Pads::of(module),
            helpers,
        }
    }

    /// The identifier of one of the writer's own functions, variables or instances, by its usual name.
    pub fn helper(&self, usual: &str) -> &str {
        &self.helpers[usual]
    }
}
