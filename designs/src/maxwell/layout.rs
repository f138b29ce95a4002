//! The records in a board's memory. Each is a run of little-endian *items* of 32 bits, which are `f32`
//! unless they are links or numbers. The host packs them with the same types that the hardware reads.

use std::array::from_fn;

use super::element::View;

/// The bytes in a word of the memory.
pub const WORD_BYTES: usize = 64;
/// The items in a word.
pub const WORD_ITEMS: usize = WORD_BYTES / 4;
/// The bytes of a beat between boards: a node's fields, or a header.
pub const BEAT_BYTES: usize = 24;
/// The most waveforms in a problem.
pub const WAVEFORMS: usize = WORD_ITEMS - 3;

/// The bits of a slot's number. Above them a link has a view, and then whether it is a wall.
pub const SLOT_BITS: usize = 25;
pub const VIEW_BITS: usize = 6;
/// An unused code of a view, which here stands for the first nodes of a slot in their order.
pub const IN_ORDER: usize = 0;

/// Where the nodes behind a face are.
#[derive(Clone, Copy, Debug)]
pub struct Link(pub u32);

impl Link {
    pub fn to(slot: usize, view: View) -> Self {
        Self((view.code() << SLOT_BITS | slot) as u32)
    }

    /// To the element's own face, which is then mirrored.
    pub fn wall(slot: usize, view: View) -> Self {
        Self(Self::to(slot, view).0 | 1 << (SLOT_BITS + VIEW_BITS))
    }

    /// To a face that another board has sent.
    pub fn received(slot: usize) -> Self {
        Self((IN_ORDER << SLOT_BITS | slot) as u32)
    }
}

/// A field of a record: an item, or an array of them.
pub trait Items<T>: Sized {
    fn take(items: &mut impl Iterator<Item = T>) -> Self;
    fn put(self, items: &mut Vec<T>);
}

impl<T, I: Items<T>, const N: usize> Items<T> for [I; N] {
    fn take(items: &mut impl Iterator<Item = T>) -> Self {
        from_fn(|_| I::take(items))
    }

    fn put(self, items: &mut Vec<T>) {
        self.into_iter().for_each(|item| item.put(items));
    }
}

macro_rules! items {
    ($($type:ty),*) => {$(
        impl Items<$type> for $type {
            fn take(items: &mut impl Iterator<Item = Self>) -> Self {
                items.next().expect("the record fits its words")
            }

            fn put(self, items: &mut Vec<Self>) {
                items.push(self);
            }
        }
    )*};
}

// The host's, and the hardware's.
items!(u32, cyclane_ip::Float);

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident[$items:expr] { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(cyclane_hdl::Bundle, Clone, Copy)]
        pub struct $name<T> { $($(#[$about])* pub $field: $type,)* }

        impl<T: Items<T>> Record<T> for $name<T> {
            const ITEMS: usize = $items;

            fn unpacked(mut items: impl Iterator<Item = T>) -> Self {
                Self { $($field: Items::take(&mut items),)* }
            }

            fn items(self) -> Vec<T> {
                let mut items = Vec::with_capacity(Self::ITEMS);
                $(self.$field.put(&mut items);)*
                items
            }
        }
    )*};
}

/// A record, whose fields lie in their order.
pub trait Record<T> {
    /// The items that it takes, with the unused ones at its end.
    const ITEMS: usize;

    fn unpacked(items: impl Iterator<Item = T>) -> Self;
    fn items(self) -> Vec<T>;
}

// In each pair, H comes before E.
records! {
    /// A node. A slot has one for each node of an element.
    Node[WORD_ITEMS] {
        fields: [[T; 3]; 2],
        residual: [[T; 3]; 2],
    }

    /// An element's shape and contents.
    Cell[2 * WORD_ITEMS] {
        /// The gradients of barycentric coordinates 1 to 3.
        gradients: [[T; 3]; 3],
        /// 1 / μ and 1 / ε.
        compliance: [T; 2],
        /// σ* and σ.
        conductivity: [T; 2],
        /// M and J.
        current: [[T; 3]; 2],
        /// The number of their waveform.
        waveform: T,
    }

    /// A face. An element has four, one after another.
    Face[WORD_ITEMS / 2] {
        normal: [T; 3],
        /// The weight of a field's own jump in its flux.
        penalty: [T; 2],
        /// The weight of the other field's jump.
        coupling: [T; 2],
        link: T,
    }

    /// A Runge-Kutta stage.
    Stage[WORD_ITEMS] {
        keep: T,
        gain: T,
        step: T,
        /// The value of each waveform.
        amplitudes: [T; WAVEFORMS],
    }

    /// An entry of the list of faces to send.
    HaloEntry[WORD_ITEMS] {
        link: T,
        /// The board to send it to, and the slot there.
        board: T,
        slot: T,
    }
}
