//! The widgets of rust-hdl that are written in Verilog. Each is known by that text, which also has
//! a memory's contents, and becomes part of the module that holds it.

use cyclane_hdl::limits::MEMORY_WORDS;
use cyclane_hdl::netlist::Statement;
use cyclane_hdl::{Bits, Memory, Signal, bit, constant, frontend, mux, refuse, width_for};
use rust_hdl_core::ast::Verilog;

use super::literal::from_verilog;
use super::lower::ModuleWriter;
use super::tree::{FieldId, LogicBlock, flat_name};

#[derive(Clone, Copy)]
enum Widget {
    /// With the name of its clock.
    Register(&'static str),
    Ram,
    SyncRom,
    Rom,
    Tristate,
    RegisteredTristate,
    OpenDrain,
}

/// What each widget's Verilog says, less its declarations and contents.
const WIDGETS: [(Widget, &str); 8] = [
    (Widget::Register("clock"), "always @(posedge clock) q <= d"),
    (Widget::Register("clk"), "always @(posedge clk) q <= d"),
    (
        Widget::Ram,
        "always @(posedge read_clock) read_data <= mem[read_address] \
         always @(posedge write_clock) if (write_enable) mem[write_address] <= write_data",
    ),
    (Widget::SyncRom, "always @(posedge clock) data <= mem[address]"),
    (Widget::Rom, "always @* case (address) endcase"),
    (Widget::Tristate, "assign bus = write_enable ? write_data : z always @(*) read_data = bus"),
    (
        Widget::RegisteredTristate,
        "assign bus = write_enable ? dff_out : z assign read_data = dff_in \
         always @(posedge clock) dff_in <= bus always @(posedge clock) dff_out <= write_data",
    ),
    (
        Widget::OpenDrain,
        "assign bus = control$drive_low ? 0 : z always @(*) control$line_state = bus",
    ),
];

/// A widget's Verilog, taken apart.
struct WidgetText<'a> {
    kind: Widget,
    /// The addresses and words of a memory, as literals.
    words: Vec<(&'a str, &'a str)>,
}

impl<'a> WidgetText<'a> {
    fn read(text: &'a str) -> Option<Self> {
        let (mut logic, mut words) = (Vec::new(), Vec::new());
        for line in text.lines().map(|line| line.trim().trim_end_matches(';')) {
            match line.split_once(" = ").filter(|(_, value)| from_verilog(value, 1).is_some()) {
                Some(("q", _)) => {}
                Some((place, word)) => {
                    let stored = || place.strip_prefix("mem[")?.strip_suffix(']');
                    words.push((place.strip_suffix(": data").or_else(stored)?, word));
                }
                None if line.starts_with("reg") => {}
                None => logic.extend(line.split_whitespace()),
            }
        }
        logic.retain(|word| !["initial", "begin", "end"].contains(word));
        let logic = || logic.iter().map(|&word| if word.ends_with("'bz") { "z" } else { word });
        let &(kind, _) = WIDGETS.iter().find(|(_, known)| known.split_whitespace().eq(logic()))?;
        Some(Self { kind, words })
    }

    /// The words up to the last one given, and the word that stands for all others.
    fn contents(&self, part: &LogicBlock, width: usize) -> (Vec<Signal>, Signal) {
        let word = |text| constant(from_verilog(text, width).unwrap_or_else(|| Bits::zero(width)));
        let default = self.words.iter().rfind(|(address, _)| *address == "default");
        let default = word(default.map_or("", |&(_, word)| word));
        let mut contents = Vec::new();
        for &(address, value) in self.words.iter().filter(|(address, _)| *address != "default") {
            let index = from_verilog(address, 4 * address.len()).and_then(|bits| bits.to_u64());
            let Some(index) = index.filter(|&index| index < MEMORY_WORDS as u64) else {
                too_large(part, &format!("a word at {address}"))
            };
            contents.resize(contents.len().max(index as usize + 1), default);
            contents[index as usize] = word(value);
        }
        (contents, default)
    }
}

fn too_large(part: &LogicBlock, what: &str) -> ! {
    part.refuse(&format!("has {what}, but a memory has at most {MEMORY_WORDS} words"))
}

impl ModuleWriter<'_, '_> {
    pub fn primitive(&mut self, part: &LogicBlock) {
        let text = match &part.code {
            Verilog::Custom(text) => WidgetText::read(text),
            Verilog::Wrapper(wrapper) => WidgetText::read(&wrapper.code),
            Verilog::Empty => {
                part.refuse("describes no hardware; put `#[hdl_gen]` on its `update`")
            }
            _ => None,
        };
        let Some(text) = text else {
            part.refuse("is hand-written Verilog, or a black box; write it in `#[hdl_gen]`, or with the builder");
        };
        let design = self.design;
        let (port, name) = (|name| design.field(part, name), flat_name(&part.name));
        let (result, value) = match text.kind {
            Widget::Register(clock) => {
                let register = self.register(port(clock), port("q"), self.input(port("d")));
                self.registers.insert(port("d"), register);
                return self.keep(port("q"), register, &name);
            }
            Widget::Ram => {
                let memory = self.block_ram(part, &text, port("read_address"), port("read_data"));
                let [address, data, enable] = ["write_address", "write_data", "write_enable"]
                    .map(|name| self.input(port(name)));
                let [read, write] = ["read_clock", "write_clock"]
                    .map(|name| self.importer.clocks.domain(port(name)));
                let word = read.run(|| memory.read(self.input(port("read_address"))));
                write.run(|| memory.write(address, data, enable));
                ("read_data", word)
            }
            Widget::SyncRom => {
                let memory = self.block_ram(part, &text, port("address"), port("data"));
                let domain = self.importer.clocks.domain(port("clock"));
                ("data", domain.run(|| memory.read(self.input(port("address")))))
            }
            Widget::Rom => {
                ("data", self.rom(part, &text, self.input(port("address")), port("data")))
            }
            Widget::Tristate => {
                let driver = (self.input(port("write_data")), self.input(port("write_enable")));
                self.drivers.insert(port("bus"), driver);
                ("read_data", self.input(port("bus")))
            }
            Widget::RegisteredTristate => {
                let (clock, read_data) = (port("clock"), port("read_data"));
                let sent = self.register(clock, read_data, self.input(port("write_data")));
                let sent = self.name(sent, &format!("{name}_write_data")).0;
                self.drivers.insert(port("bus"), (sent, self.input(port("write_enable"))));
                ("read_data", self.register(clock, read_data, self.input(port("bus"))))
            }
            Widget::OpenDrain => {
                self.drivers.insert(port("bus"), (bit(), self.input(port("control$drive_low"))));
                ("control$line_state", self.input(port("bus")))
            }
        };
        self.keep(
            port(result),
            value,
            &format!("{name}_{}", result.trim_start_matches("control$")),
        );
    }

    /// A register that starts as `like` is now, and samples `next`.
    fn register(&self, clock: FieldId, like: FieldId, next: Signal) -> Signal {
        let initial = self.design.fields[like].present_value();
        let register = frontend::register(self.importer.clocks.domain(clock), initial);
        frontend::set_next(register, vec![Statement::Assign(frontend::node(next))]);
        register
    }

    /// With `1 << address_bits` words like the signal `data`, of which `contents` are the first.
    fn memory(
        &mut self,
        part: &LogicBlock,
        data: FieldId,
        address_bits: usize,
        contents: Vec<Signal>,
    ) -> Memory {
        let like = self.design.fields[data].zero();
        if address_bits > MEMORY_WORDS.ilog2() as usize {
            too_large(part, &format!("{address_bits} address bits"));
        }
        let contents = contents.into_iter().map(|word| word.cast(like.shape().signed));
        let memory = Memory::new(like, 1 << address_bits).with_contents(contents);
        memory.named(&self.names.claim(&flat_name(&part.name)))
    }

    fn block_ram(
        &mut self,
        part: &LogicBlock,
        text: &WidgetText,
        address: FieldId,
        data: FieldId,
    ) -> Memory {
        let fields = &self.design.fields;
        if !fields[data].value.is_zero() {
            refuse(format!(
                "{} does not start as zero, as a block RAM's output does; import a block that has \
                 not run, with words whose `Default` is zero",
                fields[data]
            ));
        }
        let (contents, _) = text.contents(part, fields[data].shape.width);
        self.memory(part, data, fields[address].shape.width, contents)
    }

    /// A ROM without a clock, which holds no more words than it needs.
    fn rom(
        &mut self,
        part: &LogicBlock,
        text: &WidgetText,
        address: Signal,
        data: FieldId,
    ) -> Signal {
        let shape = self.design.fields[data].shape;
        let (mut contents, default) = text.contents(part, shape.width);
        let used = width_for(contents.len().saturating_sub(1));
        contents.resize(1 << used, default);
        let word = self.memory(part, data, used, contents).read_async(address.low(used));
        if used == address.width() {
            return word;
        }
        mux(address.bits(used..).any(), default.cast(shape.signed), word)
    }
}
