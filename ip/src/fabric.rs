//! A packet network between boards, over [Aurora](crate::aurora) links.
//!
//! Each board has one [`node`], and all can have the same hardware: a board learns its number and its
//! routes from signals, such as registers. A [`Topology`] says which ports are joined, and works out
//! routes that cannot deadlock.
//!
//! ```
//! use cyclane_hdl::prelude::*;
//! use cyclane_ip::aurora::Aurora;
//! use cyclane_ip::fabric::{self, Fabric, Topology};
//!
//! let topology = Topology::torus(3, 3)?;
//! let settings = Fabric::new(&topology, Aurora::new(2));
//! let netlist = Netlist::build("board", || {
//!     let send = input("send", Stream::of(settings.flit()));
//!     let node = fabric::node("link", settings, input("routing", settings.routing()), send);
//!     output("received", node.received);
//! })?;
//! assert_eq!(topology.routes()[4].len(), 9); // what board 4 gets as `routing.ports`
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod router;
mod routes;
mod topology;

use cyclane_hdl::axi::Reply;
use cyclane_hdl::prelude::*;

pub use self::router::router;
pub use self::topology::{End, Topology, TopologyError};
use crate::aurora::{self, Aurora, Delivery, Mode};
use crate::{Beat, require};

/// The bits of a board's number.
pub const BOARD_BITS: usize = 8;
/// The bits of a port's number.
pub const PORT_BITS: usize = 4;
/// The most boards in a fabric.
pub const MAX_BOARDS: usize = 1 << BOARD_BITS;
/// The most ports on a board.
pub const MAX_PORTS: usize = 1 << PORT_BITS;

/// The settings of a [`node`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fabric {
    /// The boards that it has routes to, itself among them.
    pub boards: usize,
    /// Its links. Those that have no cable stay down, and do no harm.
    pub ports: usize,
    /// Every link. It must have frames, and either flow control or the reliable layer.
    pub aurora: Aurora,
}

/// A beat of a packet.
#[derive(Bundle, Clone, Copy, Debug)]
pub struct Flit {
    /// Where the packet goes, as its first beat says; on receipt, where it came from.
    pub board: Signal,
    /// The bytes. Only a packet's last beat may lack some.
    pub beat: Beat,
}

/// A board's place in the fabric. It must hold still while packets are under way.
#[derive(Bundle, Clone, Debug)]
pub struct Routing {
    /// The board's own number.
    pub own: Signal,
    /// For each board, the port that leads there: a row of [`Topology::routes`].
    pub ports: Vec<Signal>,
}

/// What a [`node`] gives its board.
#[derive(Bundle, Clone, Debug)]
pub struct Node {
    /// The packets for this board, each whole, and those of one sender in order.
    pub received: Stream<Flit>,
    /// How each port's link is doing.
    pub links: Vec<aurora::Status>,
}

impl Fabric {
    /// The node that serves every board of `topology`.
    pub fn new(topology: &Topology, aurora: Aurora) -> Self {
        Self { boards: topology.boards(), ports: topology.ports(), aurora }
    }

    /// The type of its flits.
    #[track_caller]
    pub fn flit(self) -> Flit {
        Flit { board: unsigned(BOARD_BITS), beat: self.aurora.beat() }
    }

    /// The type of its routing.
    #[track_caller]
    pub fn routing(self) -> Routing {
        require::within("the number of a fabric's boards", self.boards, 1..=MAX_BOARDS);
        Routing { own: unsigned(BOARD_BITS), ports: vec![unsigned(PORT_BITS); self.boards] }
    }
}

/// A [`router`] with an Aurora link on each port. For the `name` `link`, port 0 has the pins
/// `link0_tx_0`, `link0_rx_0` and so on, and the recovered clock `link0_rx_clk`.
///
/// No packet waits for ever, as long as every board takes what it receives without waiting to send,
/// and finishes each packet that it begins.
#[track_caller]
pub fn node(name: &str, settings: Fabric, routing: Routing, send: Stream<Flit>) -> Node {
    let Fabric { boards, ports, aurora } = settings;
    let can_pause =
        aurora.reliable.is_some() || aurora.flow_control == aurora::FlowControl::Immediate;
    if aurora.mode != Mode::Framing || !can_pause {
        refuse("a fabric's links need frames, and immediate flow control or the reliable layer");
    }
    require::within("the number of a node's ports", ports, 1..=MAX_PORTS);
    if routing.ports.len() != boards {
        refuse(format!("{boards} boards need a route each, and there are {}", routing.ports.len()));
    }
    let (mut outlets, mut arrivals, mut links) = (Vec::new(), Vec::new(), Vec::new());
    for port in 0..ports {
        let name = format!("{name}{port}");
        let (outlet, beats) = Reply::open(aurora.beat());
        let link = aurora::port(&name, aurora, beats, Domain::new(&format!("{name}_rx_clk")));
        outlets.push(outlet);
        arrivals.push(link.received.map(Delivery::beat));
        links.push(link.status);
    }
    let (received, departures) = router(routing, send, arrivals);
    outlets.into_iter().zip(departures).for_each(|(outlet, beats)| outlet.send(beats));
    Node { received, links }
}
