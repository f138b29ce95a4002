//! The widgets of rust-hdl that are written in Verilog. Each is known by that text, which also has
//! a memory's contents, and becomes part of the module that holds it.

use cyclane_hdl::frontend;
use cyclane_hdl::netlist::Statement;
use cyclane_hdl::{Bits, Memory, Signal, bit, constant, limits, mux, refuse, width_for};
use rust_hdl_core::ast::Verilog;

use super::literal::from_verilog;
use super::lower::Module;
use super::walk::{FieldId, Part, flat_name};

#[derive(Clone, Copy)]
enum Kind {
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
const KINDS: [(Kind, &str); 8] = [
    (Kind::Register("clock"), "always @(posedge clock) q <= d"),
    (Kind::Register("clk"), "always @(posedge clk) q <= d"),
    (
        Kind::Ram,
        "always @(posedge read_clock) read_data <= mem[read_address] \
         always @(posedge write_clock) if (write_enable) mem[write_address] <= write_data",
    ),
    (Kind::SyncRom, "always @(posedge clock) data <= mem[address]"),
    (Kind::Rom, "always @* case (address) endcase"),
    (Kind::Tristate, "assign bus = write_enable ? write_data : z always @(*) read_data = bus"),
    (
        Kind::RegisteredTristate,
        "assign bus = write_enable ? dff_out : z assign read_data = dff_in \
         always @(posedge clock) dff_in <= bus always @(posedge clock) dff_out <= write_data",
    ),
    (
        Kind::OpenDrain,
        "assign bus = control$drive_low ? 0 : z always @(*) control$line_state = bus",
    ),
];

/// A widget's Verilog, taken apart.
struct Text<'a> {
    kind: Kind,
    /// The addresses and words of a memory, as literals.
    words: Vec<(&'a str, &'a str)>,
}

impl<'a> Text<'a> {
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
        let &(kind, _) = KINDS.iter().find(|(_, known)| known.split_whitespace().eq(logic()))?;
        Some(Self { kind, words })
    }

    /// The words up to the last one given, and the word that stands for all others.
    fn contents(&self, part: &Part, width: usize) -> (Vec<Signal>, Signal) {
        let word = |text| constant(from_verilog(text, width).unwrap_or_else(|| Bits::zero(width)));
        let default = self.words.iter().rfind(|(address, _)| *address == "default");
        let default = word(default.map_or("", |&(_, word)| word));
        let mut contents = Vec::new();
        for &(address, value) in self.words.iter().filter(|(address, _)| *address != "default") {
            let index = from_verilog(address, 4 * address.len()).and_then(|bits| bits.to_u64());
            let Some(index) = index.filter(|&index| index < limits::MEMORY_WORDS as u64) else {
                refuse(format!(
                    "`{}` has a word at {address}, but a memory has at most {} words",
                    part.path,
                    limits::MEMORY_WORDS
                ));
            };
            contents.resize(contents.len().max(index as usize + 1), default);
            contents[index as usize] = word(value);
        }
        (contents, default)
    }
}

impl Module<'_, '_> {
    pub fn primitive(&mut self, part: &Part, code: &Verilog) {
        let text = match code {
            Verilog::Custom(text) => Text::read(text),
            Verilog::Wrapper(wrapper) => Text::read(&wrapper.code),
            Verilog::Empty => refuse(format!(
                "`{}` describes no hardware; put `#[hdl_gen]` on its `update`",
                part.path
            )),
            _ => None,
        };
        let Some(text) = text else {
            refuse(format!(
                "`{}` is hand-written Verilog, or a black box; write it in `#[hdl_gen]`, or with \
                 the builder",
                part.path
            ));
        };
        let design = self.importer.design;
        let (port, name) = (|name| design.field(part, name), flat_name(&part.name));
        match text.kind {
            Kind::Register(clock) => {
                let register = self.register(port(clock), port("q"), self.input(port("d")));
                self.registers.insert(port("d"), register);
                self.keep(port("q"), register, &name);
            }
            Kind::Ram => {
                let memory = self.block_ram(part, &text, port("read_address"), port("read_data"));
                let [address, data, enable] = ["write_address", "write_data", "write_enable"]
                    .map(|name| self.input(port(name)));
                let [read, write] = ["read_clock", "write_clock"]
                    .map(|name| self.importer.clocks.domain(port(name)));
                let word = read.run(|| memory.read(self.input(port("read_address"))));
                write.run(|| memory.write(address, data, enable));
                self.keep(port("read_data"), word, &format!("{name}_read_data"));
            }
            Kind::SyncRom => {
                let memory = self.block_ram(part, &text, port("address"), port("data"));
                let domain = self.importer.clocks.domain(port("clock"));
                let word = domain.run(|| memory.read(self.input(port("address"))));
                self.keep(port("data"), word, &format!("{name}_data"));
            }
            Kind::Rom => {
                let word = self.rom(part, &text, self.input(port("address")), port("data"));
                self.keep(port("data"), word, &format!("{name}_data"));
            }
            Kind::Tristate => {
                let driver = (self.input(port("write_data")), self.input(port("write_enable")));
                self.drivers.insert(port("bus"), driver);
                self.keep(port("read_data"), self.input(port("bus")), &format!("{name}_read_data"));
            }
            Kind::RegisteredTristate => {
                let (clock, read_data) = (port("clock"), port("read_data"));
                let sent = self.register(clock, read_data, self.input(port("write_data")));
                let sent = self.name(sent, &format!("{name}_write_data")).0;
                self.drivers.insert(port("bus"), (sent, self.input(port("write_enable"))));
                let received = self.register(clock, read_data, self.input(port("bus")));
                self.keep(read_data, received, &format!("{name}_read_data"));
            }
            Kind::OpenDrain => {
                self.drivers.insert(port("bus"), (bit(), self.input(port("control$drive_low"))));
                let level = self.input(port("bus"));
                self.keep(port("control$line_state"), level, &format!("{name}_line_state"));
            }
        }
    }

    /// A register that starts as `like` is now, and samples `next`.
    fn register(&self, clock: FieldId, like: FieldId, next: Signal) -> Signal {
        let (domain, like) =
            (self.importer.clocks.domain(clock), &self.importer.design.fields[like]);
        let initial = constant(like.value.clone()).cast(like.shape.signed);
        let register = frontend::register(domain, initial);
        frontend::set_next(register, vec![Statement::Assign(frontend::node(next))]);
        register
    }

    fn memory(
        &mut self,
        part: &Part,
        data: FieldId,
        address_bits: usize,
        contents: Vec<Signal>,
    ) -> Memory {
        let like = self.importer.design.fields[data].zero();
        if address_bits > limits::MEMORY_WORDS.ilog2() as usize {
            refuse(format!(
                "`{}` has {address_bits} address bits, but a memory has at most {} words",
                part.path,
                limits::MEMORY_WORDS
            ));
        }
        let contents = contents.into_iter().map(|word| word.cast(like.shape().signed));
        let memory = Memory::new(like, 1 << address_bits).with_contents(contents);
        memory.named(&self.names.claim(&flat_name(&part.name)))
    }

    fn block_ram(&mut self, part: &Part, text: &Text, address: FieldId, data: FieldId) -> Memory {
        let fields = &self.importer.design.fields;
        if !fields[data].value.is_zero() {
            refuse(format!(
                "`{}` does not start as zero, as a block RAM's output does; import a block that has \
                 not run, with words whose `Default` is zero",
                fields[data].path
            ));
        }
        let (contents, _) = text.contents(part, fields[data].shape.width);
        self.memory(part, data, fields[address].shape.width, contents)
    }

    /// A ROM without a clock, which holds no more words than it needs.
    fn rom(&mut self, part: &Part, text: &Text, address: Signal, data: FieldId) -> Signal {
        let shape = self.importer.design.fields[data].shape;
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
