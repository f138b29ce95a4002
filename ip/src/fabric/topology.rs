//! Which ports of which boards are joined.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::{MAX_BOARDS, MAX_PORTS};

/// Boards, and links that join them all.
///
/// It parses from a list of links such as `n00:acl0:ch0-n01:acl0:ch0`, apart by commas, semicolons or
/// white space, where `#` starts a comment. An end is a host, a card in it, and a port of that card.
/// The cards become boards in the order of their numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Topology {
    boards: usize,
    links: Vec<[End; 2]>,
}

/// One end of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct End {
    /// From 0.
    pub board: usize,
    /// From 0.
    pub port: usize,
}

/// Why there is no such [`Topology`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum TopologyError {
    /// Too few boards, or too many.
    #[error("a fabric joins 2 to {MAX_BOARDS} boards, not {0}")]
    Boards(usize),

    /// A port's number is past the limit.
    #[error("{board} would need a port {port}, but a board has at most {MAX_PORTS} ports, from 0")]
    Ports { board: String, port: usize },

    /// A link ends on a board that is not there.
    #[error("a link ends on board {board}, but there are only {boards} boards, from 0")]
    NoBoard { board: usize, boards: usize },

    /// Two cables are in one port.
    #[error("port {port} of {board} has two links; give each a port of its own")]
    SharedPort { board: String, port: usize },

    /// A cable comes back to its board.
    #[error("a link joins {0} to itself; leave it out")]
    Loop(String),

    /// The boards fall into groups with no link between them.
    #[error("the topology is disconnected: no links lead from {from} to {to}; add one")]
    Disconnected { from: String, to: String },

    /// An item of a list is no link.
    #[error("{0:?} is no link; write one as n00:acl0:ch0-n01:acl0:ch0")]
    Syntax(String),
}

impl Topology {
    /// Any links between `boards` boards.
    pub fn new(boards: usize, links: Vec<[End; 2]>) -> Result<Self, TopologyError> {
        Self { boards, links }.checked(|board| format!("board {board}"))
    }

    /// Each board joined to the next, and the last to the first.
    pub fn ring(boards: usize) -> Result<Self, TopologyError> {
        Self::torus(boards, 1)
    }

    /// Rows of `width` boards, where each row and each column is a ring. A ring of two has one link.
    pub fn torus(width: usize, height: usize) -> Result<Self, TopologyError> {
        Self::joining(width.saturating_mul(height), |a, b| {
            let follows = |a: usize, b: usize, count| (a + 1) % count == b || (b + 1) % count == a;
            let ((ay, ax), (by, bx)) = ((a / width, a % width), (b / width, b % width));
            ay == by && follows(ax, bx, width) || ax == bx && follows(ay, by, height)
        })
    }

    /// Each board joined to every other.
    pub fn clique(boards: usize) -> Result<Self, TopologyError> {
        Self::joining(boards, |_, _| true)
    }

    /// The number of boards.
    pub fn boards(&self) -> usize {
        self.boards
    }

    /// The links.
    pub fn links(&self) -> &[[End; 2]] {
        &self.links
    }

    /// The ports that a board needs to serve in any place.
    pub fn ports(&self) -> usize {
        self.links.iter().flatten().map(|end| end.port + 1).max().unwrap_or(0)
    }

    /// A link between each two boards that `are_joined`, in their lowest free ports.
    fn joining(
        boards: usize,
        are_joined: impl Fn(usize, usize) -> bool,
    ) -> Result<Self, TopologyError> {
        let mut used = vec![0; check_count(boards)?];
        let mut plug = |board: usize| {
            used[board] += 1;
            End { board, port: used[board] - 1 }
        };
        let pairs = (0..boards).flat_map(|a| (a + 1..boards).map(move |b| [a, b]));
        let links = pairs.filter(|&[a, b]| are_joined(a, b)).map(|pair| pair.map(&mut plug));
        Self::new(boards, links.collect())
    }

    fn checked(self, name: impl Fn(usize) -> String) -> Result<Self, TopologyError> {
        let boards = check_count(self.boards)?;
        let mut taken = BTreeSet::new();
        for &[a, b] in &self.links {
            for end @ End { board, port } in [a, b] {
                if board >= boards {
                    return Err(TopologyError::NoBoard { board, boards });
                } else if port >= MAX_PORTS {
                    return Err(TopologyError::Ports { board: name(board), port });
                } else if a.board == b.board {
                    return Err(TopologyError::Loop(name(board)));
                } else if !taken.insert(end) {
                    return Err(TopologyError::SharedPort { board: name(board), port });
                }
            }
        }
        match self.depths().iter().position(Option::is_none) {
            Some(board) => Err(TopologyError::Disconnected { from: name(0), to: name(board) }),
            None => Ok(self),
        }
    }
}

fn check_count(boards: usize) -> Result<usize, TopologyError> {
    if (2..=MAX_BOARDS).contains(&boards) { Ok(boards) } else { Err(TopologyError::Boards(boards)) }
}

impl FromStr for Topology {
    type Err = TopologyError;

    fn from_str(text: &str) -> Result<Self, TopologyError> {
        let is_separator = |c: char| c.is_whitespace() || ",;\"'".contains(c);
        let lines = text.split(['\n', '\r']).filter_map(|line| line.split('#').next());
        let items = lines.flat_map(|line| line.split(is_separator)).filter(|item| !item.is_empty());
        let links = items
            .map(|item| {
                link(item).ok_or_else(|| TopologyError::Syntax(item.chars().take(80).collect()))
            })
            .collect::<Result<Vec<_>, _>>()?;

        let cards = Vec::from_iter(BTreeSet::from_iter(links.iter().flatten().map(|end| end.0)));
        let end = |(card, port)| End { board: cards.partition_point(|&other| other < card), port };
        let links = links.iter().map(|ends| ends.map(end)).collect();
        let name = |board: usize| format!("n{:02}:acl{}", cards[board].0, cards[board].1);
        Self { boards: cards.len(), links }.checked(name)
    }
}

/// The host, the card and the port of both ends.
fn link(text: &str) -> Option<[((usize, usize), usize); 2]> {
    let end = |text: &str| {
        let [host, card, port] = Vec::from_iter(text.split(':'))[..] else { return None };
        let number = |text: &str, prefix| text.strip_prefix(prefix)?.parse::<usize>().ok();
        Some(((number(host, "n")?, number(card, "acl")?), number(port, "ch")?))
    };
    let text = text.to_ascii_lowercase();
    let (a, b) = text.split_once('-')?;
    Some([end(a)?, end(b)?])
}
