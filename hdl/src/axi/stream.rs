//! AXI4-Stream.

use crate::builder::bundle::for_each;
use crate::{Beat, Bundle, Stream, Visitor, refuse};

const FIELDS: [&str; 7] = ["data", "keep", "strb", "last", "id", "dest", "user"];

/// A [`Stream`] under AXI4-Stream's pin names.
///
/// Blocks work on plain streams, which have the same handshake, and this wraps one at the pins. A
/// [`Beat`] gives `tdata`, `tkeep` and `tlast`. One signal or number gives `tdata` alone, and a struct
/// of your own may have any of `data`, `keep`, `strb`, `last`, `id`, `dest` and `user`.
///
/// ```
/// use cyclane_hdl::Beat;
/// use cyclane_hdl::axi::AxiStream;
/// use cyclane_hdl::prelude::*;
///
/// let netlist = Netlist::build("invert", || {
///     let beats = input("s_axis", AxiStream::of(Beat::bytes(4))).stream();
///     output("m_axis", AxiStream::new(beats.map(|beat| Beat { data: !beat.data, ..beat })));
/// })?;
/// assert_eq!(netlist.top().inputs[1].name, "s_axis_tdata");
/// # Ok::<(), cyclane_hdl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "a stream needs a consumer to drive its `tready`"]
pub struct AxiStream<T = Beat> {
    stream: Stream<T>,
    /// Whether the item is one signal, with no field name of its own.
    is_bare: bool,
}

impl<T: Bundle> AxiStream<T> {
    /// `stream`, for [`output`](crate::output).
    #[track_caller]
    pub fn new(stream: Stream<T>) -> Self {
        let mut names = Vec::new();
        for_each(&stream.data, "", |leaf| names.push(leaf.path.to_owned()));
        let is_bare = names == [""];
        if let Some(name) = names.iter().find(|name| !is_bare && !FIELDS.contains(&name.as_str())) {
            refuse(format!(
                "AXI4-Stream has no signal `t{name}`; `pack` the item, or name its fields from {}",
                FIELDS.join(", ")
            ));
        }
        Self { stream, is_bare }
    }

    /// The type of a stream of `like`, for [`input`](crate::input). It is not hardware itself.
    #[track_caller]
    pub fn of(like: T) -> Self {
        Self::new(Stream::of(like))
    }

    /// The plain stream.
    pub fn stream(self) -> Stream<T> {
        self.stream
    }
}

impl<T: Bundle> Bundle for AxiStream<T> {
    fn map_signals(&self, visitor: &mut Visitor<'_>) -> Self {
        let Stream { valid, ready, data } = &self.stream;
        let stream = visitor.prefixed("t", |visitor| Stream {
            valid: visitor.field("valid", valid),
            ready: visitor.flipped("ready", ready),
            data: if self.is_bare {
                visitor.field("data", data)
            } else {
                data.map_signals(visitor)
            },
        });
        Self { stream, ..*self }
    }
}
