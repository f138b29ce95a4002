//! The AXI4-Lite slave of a register map.

use std::collections::BTreeMap;

use cyclane_hdl::axi::{Axi4Lite, LiteReadData, LiteResponse, Resp, WriteWord};
use cyclane_hdl::prelude::*;
use cyclane_hdl::registers::{Access, Field, RegisterMap};
use cyclane_hdl::{Like, Visitor};

use crate::tree;

/// The hardware's side of a [`register_file`].
#[derive(Clone, Debug)]
#[must_use = "each status and each event needs to be `set`"]
pub struct RegisterFile {
    /// High while an event is set and enabled. It comes from a register.
    pub interrupt: Signal,
    outputs: Vec<(Field, Signal)>,
    inputs: Vec<(Field, Wire)>,
}

impl RegisterFile {
    /// The value of a setting, the pulse of a command, or whether an event is set.
    #[track_caller]
    pub fn get(&self, field: Field) -> Signal {
        find(&self.outputs, field, "setting, command or event")
    }

    /// Drives a status, or sets an event in each cycle in which `value` is 1. Each must be driven.
    #[track_caller]
    pub fn set(&self, field: Field, value: impl Like<Signal>) {
        find(&self.inputs, field, "status or event").set(value);
    }
}

#[track_caller]
fn find<T: Copy>(fields: &[(Field, T)], field: Field, kinds: &str) -> T {
    match fields.iter().find(|(own, _)| *own == field) {
        Some(&(_, found)) => found,
        None if field.count > 1 => refuse(format!("`{field}` is an array; choose with `at`")),
        None => refuse(format!("`{field}` is no {kinds} of this register map")),
    }
}

fn name(field: Field) -> String {
    field.to_string().to_lowercase()
}

impl Bundle for RegisterFile {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        let input_name = |field: Field| match field.access {
            Access::Event => format!("raise_{}", name(field)),
            _ => name(field),
        };
        Self {
            interrupt: visitor.field("interrupt", &self.interrupt),
            outputs: (self.outputs.iter())
                .map(|(field, value)| (*field, visitor.field(name(*field), value)))
                .collect(),
            inputs: (self.inputs.iter())
                .map(|(field, wire)| (*field, visitor.flipped(input_name(*field), wire)))
                .collect(),
        }
    }
}

/// The slave that holds the fields of `map`.
///
/// A read takes 2 cycles and a write 3, and every output comes from a register. Strobes choose the
/// bytes. An address with no field, or a write to one with only statuses, gets SLVERR. The slave
/// decodes 4 KiB, or its map if that is larger, and ignores the address bits above.
///
/// ```
/// use cyclane_hdl::prelude::*;
/// use cyclane_ip::axi::{Axi4Lite, register_file};
///
/// cyclane_hdl::register_map! {
///     mod timer {
///         LIMIT = setting(0x0, 32).initial(1000);
///         COUNT = status(0x4, 32);
///         EXPIRED = event(0x8);
///     }
/// }
///
/// # Netlist::build("timer", || {
/// let registers = register_file(timer::MAP, input("s_axi_control", Axi4Lite::of(12)));
/// let count = Reg::with_reset(unsigned(32));
/// let expires = count.ge(registers.get(timer::LIMIT));
/// count.set(mux(expires, 0, count + 1));
/// registers.set(timer::COUNT, count);
/// registers.set(timer::EXPIRED, expires);
/// output("irq", registers.interrupt);
/// # }).unwrap();
/// ```
#[module(name = format!("{}_registers", map.name))]
pub fn register_file(map: RegisterMap, bus: Axi4Lite) -> RegisterFile {
    let (aw, w, ar) = (bus.write.aw, bus.write.w, bus.read.ar);
    let (have, need) = (aw.data.addr.width(), map.address_width());
    if have < need {
        refuse(format!("the map `{}` needs {need} address bits, and the bus has {have}", map.name));
    }
    let decoded = 2..have.min(need.max(12));
    let write_index = aw.data.addr.bits(decoded.clone());
    let read_index = ar.data.addr.bits(decoded);

    let [is_writing, is_responding, is_replying] = [(); 3].map(|()| Reg::with_reset(bit()));
    is_writing.set(aw.valid & w.valid & !is_writing & !is_responding);
    aw.ready.set(is_writing);
    w.ready.set(is_writing);
    ar.ready.set(!is_replying);

    let mut words = MapWords { by_index: BTreeMap::new(), is_writing: *is_writing, write_index };
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    for field in map.elements() {
        let (output, input) = words.add(field, w.data);
        outputs.extend(output.map(|output| (field, output)));
        inputs.extend(input.map(|input| (field, input)));
    }

    let write_fails = Reg::new(bit());
    let writable = words.by_index.values().filter_map(|word| word.is_addressed);
    when(is_writing, || write_fails.set(!any(writable)));
    let responses = Stream::new(is_responding, LiteResponse { resp: resp(*write_fails) });
    is_responding.set(is_writing | is_responding & !responses.ready);
    bus.write.b.send(responses);

    let (read_data, read_fails) = (Reg::new(unsigned(32)), Reg::new(bit()));
    let options = words.by_index.iter().map(|(&index, word)| {
        let is_chosen = read_index.eq(index);
        (is_chosen, mux(is_chosen, word.value, 0))
    });
    let (is_known, value) =
        tree(options.chain([(bit(), unsigned(32))]), |(is_a, a), (is_b, b)| (is_a | is_b, a | b));
    when(ar.fire(), || {
        read_data.set(value);
        read_fails.set(!is_known);
    });
    let replies =
        Stream::new(is_replying, LiteReadData { data: *read_data, resp: resp(*read_fails) });
    is_replying.set(mux(is_replying, !replies.ready, ar.valid));
    bus.read.r.send(replies);

    let interrupt = Reg::with_reset(bit());
    let file = RegisterFile { interrupt: *interrupt, outputs, inputs };
    let events = map.fields.iter().filter(|field| field.access == Access::Event);
    interrupt.set(any(events.map(|&event| file.get(event) & file.get(event.enable()))));
    file
}

fn any(bits: impl Iterator<Item = Signal>) -> Signal {
    bits.reduce(|a, b| a | b).unwrap_or(bit())
}

fn resp(fails: Signal) -> Signal {
    mux(fails, Signal::from(Resp::SlvErr), Signal::from(Resp::Okay))
}

/// The registers that hold a field.
struct MapWords {
    by_index: BTreeMap<usize, MapWord>,
    is_writing: Signal,
    write_index: Signal,
}

struct MapWord {
    /// What it reads as.
    value: Signal,
    /// If it can be written, whether the write address is its own.
    is_addressed: Option<Signal>,
}

impl MapWords {
    /// Builds `field`, and returns its signals to the hardware and from it.
    fn add(&mut self, field: Field, written: WriteWord) -> (Option<Signal>, Option<Wire>) {
        let like = unsigned(field.width);
        let (shown, output, input) = match field.access {
            Access::Status => {
                let status = Wire::new(like);
                (*status, None, Some(status))
            }
            Access::Setting => {
                let setting = Reg::with_reset(like.literal(field.initial));
                let bytes = self.bytes(field, written).into_iter().rev();
                setting
                    .set(cat(bytes
                        .map(|(bits, is_written, new)| mux(is_written, new, setting.bits(bits)))));
                let setting = setting.named(&name(field));
                (setting, Some(setting), None)
            }
            Access::Command => {
                let pulse = Reg::with_reset(like);
                pulse.set(self.gets_one(field, written));
                (like, Some(pulse.named(&name(field))), None)
            }
            Access::Event => {
                let (event, raise) = (Reg::with_reset(like), Wire::new(like));
                event.set(raise | event & !self.gets_one(field, written));
                let event = event.named(&name(field));
                (event, Some(event), Some(raise))
            }
        };
        let placed = shown.widen(8 * field.stride()) << field.shift;
        for half in 0..field.stride() / 4 {
            self.word(field.offset / 4 + half).value |= placed.bits(32 * half..32 * (half + 1));
        }
        (output, input)
    }

    fn word(&mut self, index: usize) -> &mut MapWord {
        self.by_index.entry(index).or_insert(MapWord { value: unsigned(32), is_addressed: None })
    }

    /// For each byte that `field` lies in: its bits there, whether they are written now, and with what.
    fn bytes(
        &mut self,
        field: Field,
        written: WriteWord,
    ) -> Vec<(std::ops::Range<usize>, Signal, Signal)> {
        let (start, end, write_index) = (field.shift, field.shift + field.width, self.write_index);
        let byte = |byte: usize| {
            let index = field.offset / 4 + byte / 4;
            let (low, high) = (start.max(8 * byte), end.min(8 * byte + 8));
            let is_addressed =
                *self.word(index).is_addressed.get_or_insert_with(|| write_index.eq(index));
            let is_written = self.is_writing & is_addressed & written.strb.bit(byte % 4);
            (
                low - start..high - start,
                is_written,
                written.data.bits(low % 32..low % 32 + high - low),
            )
        };
        (start / 8..end.div_ceil(8)).map(byte).collect()
    }

    /// Whether a 1 is written to a field of one bit.
    fn gets_one(&mut self, field: Field, written: WriteWord) -> Signal {
        any(self.bytes(field, written).into_iter().map(|(_, is_written, new)| is_written & new))
    }
}
