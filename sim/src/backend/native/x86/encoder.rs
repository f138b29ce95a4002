//! The encodings of x86-64 instructions, and the placing of code around its jumps.

pub(super) type Register = u8;
pub(super) const RAX: Register = 0;
pub(super) const RCX: Register = 1;
pub(super) const RBX: Register = 3;
pub(super) const RBP: Register = 5;
pub(super) const RDX: Register = 2;
pub(super) const RSI: Register = 6;
pub(super) const RDI: Register = 7;

/// An operand that is a register or in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Register(Register),
    /// `index` is a register, and the bytes of an element.
    Memory {
        base: Register,
        index: Option<(Register, usize)>,
        offset: i32,
    },
}

/// A condition code, of which the lowest bit inverts the rest.
pub(super) type Condition = u8;
pub(super) const BELOW: Condition = 2;
pub(super) const EQUAL: Condition = 4;
pub(super) const NOT_EQUAL: Condition = 5;

#[derive(Clone, Copy)]
pub(super) struct Label(usize);

/// Code that is entered only at its start, and left only at its end.
struct Block {
    /// Blocks are placed by this, and then in the order in which they were begun.
    section: (u32, usize),
    label: Option<Label>,
    start: usize,
    jump: Option<(Option<Condition>, Label)>,
}

#[derive(Default)]
pub(super) struct Encoder {
    bytes: Vec<u8>,
    blocks: Vec<Block>,
    labels: usize,
    section: (u32, usize),
}

impl Encoder {
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An instruction on operands of `size` bytes. `register` is its other operand, or extends its opcode.
    pub fn instruction(&mut self, size: usize, opcode: &[u8], register: Register, place: Place) {
        self.bytes.extend((size == 2).then_some(0x66));
        let rex = u8::from(size == 8) << 3 | high_bits(register, place);
        // Without a prefix, the bytes of registers 4 to 7 would be the second bytes of the first four.
        let has_byte = size == 1 && (register >= 4 || matches!(place, Place::Register(4..)));
        self.bytes.extend((rex != 0 || has_byte).then_some(0x40 | rex));
        self.bytes(opcode);
        self.operands(register, place);
    }

    /// An instruction with a VEX prefix, given as its implied prefix, its map and its opcode.
    pub fn vex(
        &mut self,
        size: usize,
        [prefix, map, opcode]: [u8; 3],
        register: Register,
        second: Register,
        place: Place,
    ) {
        let wide = u8::from(size == 8) << 7;
        self.bytes(&[
            0xc4,
            !high_bits(register, place) << 5 | map,
            wide | (!second & 15) << 3 | prefix,
            opcode,
        ]);
        self.operands(register, place);
    }

    fn operands(&mut self, register: Register, place: Place) {
        let fields = |mode: u8, middle: u8, low: u8| mode << 6 | (middle & 7) << 3 | low & 7;
        match place {
            Place::Register(other) => self.bytes(&[fields(3, register, other)]),
            Place::Memory { base, index, offset } => {
                let (mode, length) = if i8::try_from(offset).is_ok() { (1, 1) } else { (2, 4) };
                match index {
                    Some((index, size)) => self.bytes(&[
                        fields(mode, register, 4),
                        fields(size.ilog2() as u8, index, base),
                    ]),
                    None => self.bytes(&[fields(mode, register, base)]),
                }
                self.bytes(&offset.to_le_bytes()[..length]);
            }
        }
    }

    /// Loads a constant, and leaves the flags alone.
    pub fn constant(&mut self, register: Register, value: u64) {
        let is_wide = u32::try_from(value).is_err();
        let rex = u8::from(is_wide) << 3 | register >> 3;
        self.bytes.extend((rex != 0).then_some(0x40 | rex));
        self.bytes(&[0xb8 | register & 7]);
        self.bytes(&value.to_le_bytes()[..if is_wide { 8 } else { 4 }]);
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn begin(&mut self, label: Option<Label>) {
        self.blocks.push(Block {
            section: self.section,
            label,
            start: self.bytes.len(),
            jump: None,
        });
    }

    pub fn place(&mut self, label: Label) {
        self.begin(Some(label));
    }

    pub fn jump(&mut self, condition: Option<Condition>, target: Label) {
        self.blocks.last_mut().expect("code starts at a label").jump = Some((condition, target));
        self.begin(None);
    }

    /// Begins code at `label` that lies apart, with that of like `coldness`. Returns where it was before.
    pub fn leave_line(&mut self, coldness: u32, label: Label) -> (u32, usize) {
        let before = std::mem::replace(&mut self.section, (coldness, label.0));
        self.place(label);
        before
    }

    pub fn resume(&mut self, section: (u32, usize)) {
        self.section = section;
        self.begin(None);
    }

    /// The code, and the offsets of `entries`.
    pub fn finish(self, entries: &[Label]) -> (Vec<u8>, Vec<usize>) {
        let ends = self.blocks.iter().skip(1).map(|next| next.start).chain([self.bytes.len()]);
        let mut blocks = Vec::from_iter(
            self.blocks.iter().zip(ends).map(|(own, end)| (own, &self.bytes[own.start..end])),
        );
        blocks.sort_by_key(|(block, _)| block.section);
        // A jump that is short while all others are long is short in any case.
        let (mut is_short, mut labels, mut ends) =
            (vec![false; blocks.len()], vec![0; self.labels], vec![0; blocks.len()]);
        for is_final in [false, false, true] {
            let mut offset = 0;
            for (index, (block, bytes)) in blocks.iter().enumerate() {
                block.label.iter().for_each(|label| labels[label.0] = offset);
                let length = |(condition, _): (Option<Condition>, _)| {
                    if is_short[index] { 2 } else { 5 + usize::from(condition.is_some()) }
                };
                offset += (bytes.len() + block.jump.map_or(0, length)) as i32;
                ends[index] = offset;
            }
            for (index, (block, _)) in blocks.iter().enumerate().filter(|_| !is_final) {
                is_short[index] = block
                    .jump
                    .is_some_and(|(_, to)| i8::try_from(labels[to.0] - ends[index]).is_ok());
            }
        }
        let mut code = Vec::new();
        for (index, (block, bytes)) in blocks.into_iter().enumerate() {
            code.extend_from_slice(bytes);
            let Some((condition, target)) = block.jump else { continue };
            let distance = (labels[target.0] - ends[index]).to_le_bytes();
            match (condition, is_short[index]) {
                (_, true) => code.extend([condition.map_or(0xeb, |own| 0x70 | own), distance[0]]),
                (Some(condition), _) => {
                    code.extend([0x0f, 0x80 | condition].into_iter().chain(distance))
                }
                (None, _) => code.extend([0xe9].into_iter().chain(distance)),
            }
        }
        (code, entries.iter().map(|entry| labels[entry.0] as usize).collect())
    }
}

/// The fourth bits of the three registers that an instruction can name.
fn high_bits(register: Register, place: Place) -> u8 {
    let (base, index) = match place {
        Place::Register(other) => (other, 0),
        Place::Memory { base, index, .. } => (base, index.map_or(0, |(index, _)| index)),
    };
    register >> 3 << 2 | index >> 3 << 1 | base >> 3
}
