//! Several boards as one netlist, or as one for each thread.

use std::ops::Range;

use cyclane_accel::check_range;
use cyclane_hdl::{Netlist, Part};

use super::{Error, Exchange, Settings, board_netlist};

/// The accelerator, with the pins that a [`Bus`](cyclane_hdl::Bus) expects.
///
/// Several boards make a [system](Netlist::system), whose pins start with `board0_` and so on. For the
/// `top` `maxwell_top`, its parts are `maxwell_board0_top` and so on. They differ only in that name.
pub fn netlist(top: &str, settings: &Settings) -> Result<Netlist, Error> {
    Ok(shares(top, settings, 1)?.remove(0))
}

/// The [`netlist`] in a piece for each of `threads`, for [`boards`](super::boards).
pub fn shares(top: &str, settings: &Settings, threads: usize) -> Result<Vec<Netlist>, Error> {
    let exchange = &settings.exchange;
    settings.check()?;
    check_range("threads", threads, 1..=exchange.boards())?;
    if *exchange == Exchange::None {
        return Ok(vec![board_netlist(top, settings)?]);
    }
    let system = |share: BoardGroup<'_>| {
        let part = |board: usize| {
            let name = format!("board{board}");
            let top = format!("{}_{name}_top", top.strip_suffix("_top").unwrap_or(top));
            let links = 0..exchange.ports();
            let recovered =
                links.map(|port| (format!("link{port}_rx_clk"), share.recovered(board, port).0));
            let mut borrowed_clocks = vec![("aclk".to_owned(), share.clock(board))];
            borrowed_clocks.extend(recovered);
            borrowed_clocks.retain(|(own, source)| *source != format!("{name}_{own}"));
            Ok(Part { name, netlist: board_netlist(&top, settings)?, borrowed_clocks })
        };
        let parts = share.boards.clone().map(part).collect::<Result<Vec<_>, Error>>()?;
        Ok(Netlist::system(top, parts)?)
    };
    BoardGroup::all(exchange, threads).map(system).collect()
}

/// The boards of one thread, and the names of the clocks in their netlist.
pub(super) struct BoardGroup<'a> {
    exchange: &'a Exchange,
    pub boards: Range<usize>,
}

impl<'a> BoardGroup<'a> {
    pub fn all(exchange: &'a Exchange, threads: usize) -> impl Iterator<Item = Self> {
        let start = move |thread: usize| thread * exchange.boards() / threads;
        (0..threads).map(move |thread| Self { exchange, boards: start(thread)..start(thread + 1) })
    }

    pub fn has_one_clock(&self) -> bool {
        !matches!(self.exchange, Exchange::Links { shares_clock: false, .. })
    }

    /// The clock that drives `board`.
    pub fn clock(&self, board: usize) -> String {
        format!("board{}_aclk", if self.has_one_clock() { self.boards.start } else { board })
    }

    /// The clock that a port of `board` recovers, and the board whose timing that has.
    pub fn recovered(&self, board: usize, port: usize) -> (String, usize) {
        let links = self.exchange.topology().into_iter().flat_map(|topology| topology.links());
        let mut ways = links.flat_map(|&[a, b]| [[a, b], [b, a]]);
        // A port without a cable recovers no clock, and is given the board's own.
        let way = ways.find(|[near, _]| (near.board, near.port) == (board, port));
        let partner = way.map_or(board, |[_, far]| far.board);
        if self.has_one_clock() || self.boards.contains(&partner) {
            return (self.clock(partner), partner);
        }
        (format!("board{board}_link{port}_rx_clk"), partner)
    }
}
