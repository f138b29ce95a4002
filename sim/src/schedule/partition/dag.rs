//! A directed acyclic graph whose vertices can be joined, as long as that makes no cycle.
//!
//! Each vertex has a rank, which rises along every edge. A path between two vertices stays between
//! their ranks, so the search for one is short.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A search that has followed this many edges gives up, and takes it that there is a path.
const LONGEST_SEARCH: usize = 1 << 10;
/// Between the first ranks, so that moving some vertices seldom pushes others along.
const ROOM: i64 = 1 << 20;

/// With the edges, or against them.
const FORWARD: usize = 0;
const BACKWARD: usize = 1;

pub(super) struct Dag {
    /// A forest, in which the vertices of a tree have been joined into its root.
    parents: Vec<u32>,
    /// For each vertex and direction. They may have been joined into others since.
    neighbours: Vec<[Vec<u32>; 2]>,
    ranks: Vec<i64>,
    /// For each vertex, the last search that has met it.
    marks: Vec<u32>,
    searches: u32,
}

impl Dag {
    pub fn new(count: usize, edges: &[(u32, u32)]) -> Self {
        let mut neighbours = vec![[Vec::new(), Vec::new()]; count];
        for &(from, to) in edges {
            neighbours[from as usize][FORWARD].push(to);
            neighbours[to as usize][BACKWARD].push(from);
        }
        let (parents, ranks) = ((0..count as u32).collect(), vec![0; count]);
        let mut dag = Self { parents, neighbours, ranks, marks: vec![0; count], searches: 0 };
        dag.tidy();
        dag
    }

    /// The vertex that `vertex` has become a part of.
    pub fn root(&mut self, mut vertex: u32) -> u32 {
        while self.parents[vertex as usize] != vertex {
            let grandparent = self.parents[self.parents[vertex as usize] as usize];
            (self.parents[vertex as usize], vertex) = (grandparent, grandparent);
        }
        vertex
    }

    /// Drops the edges that joining has made redundant, and returns the roots in a topological order.
    pub fn tidy(&mut self) -> Vec<u32> {
        let mut lowest = BinaryHeap::new();
        let order = self.sort(|ready| {
            lowest.extend(ready.iter().copied().map(Reverse));
            lowest.pop().map(|Reverse(vertex)| vertex)
        });
        order.iter().zip(0..).for_each(|(&root, place)| self.ranks[root as usize] = place * ROOM);
        order
    }

    /// The roots in the order in which `next` gives them out. It is told of those that have become ready.
    pub fn sort(&mut self, mut next: impl FnMut(&[u32]) -> Option<u32>) -> Vec<u32> {
        let (mut waits, mut ready) = (vec![0; self.parents.len()], Vec::new());
        for vertex in 0..self.parents.len() as u32 {
            if self.parents[vertex as usize] == vertex {
                [FORWARD, BACKWARD].into_iter().for_each(|direction| self.renew(vertex, direction));
                waits[vertex as usize] = self.neighbours[vertex as usize][BACKWARD].len();
                ready.extend((waits[vertex as usize] == 0).then_some(vertex));
            }
        }
        let mut order = Vec::new();
        while let Some(vertex) = next(&ready) {
            order.push(vertex);
            ready.clear();
            for &successor in &self.neighbours[vertex as usize][FORWARD] {
                waits[successor as usize] -= 1;
                ready.extend((waits[successor as usize] == 0).then_some(successor));
            }
        }
        assert!(waits.iter().all(|&left| left == 0), "the graph has a cycle");
        order
    }

    /// Leaves `vertex` with each of its neighbours once, as a root.
    fn renew(&mut self, vertex: u32, direction: usize) {
        let mut own = std::mem::take(&mut self.neighbours[vertex as usize][direction]);
        self.searches += 1;
        self.meet(vertex);
        own.retain_mut(|neighbour| {
            *neighbour = self.root(*neighbour);
            self.meet(*neighbour)
        });
        self.neighbours[vertex as usize][direction] = own;
    }

    /// Whether this search meets `vertex` for the first time.
    fn meet(&mut self, vertex: u32) -> bool {
        std::mem::replace(&mut self.marks[vertex as usize], self.searches) != self.searches
    }

    /// The rank, as it rises in `direction`.
    fn rank(&self, vertex: u32, direction: usize) -> i64 {
        if direction == FORWARD {
            self.ranks[vertex as usize]
        } else {
            -self.ranks[vertex as usize]
        }
    }

    /// Joins the root `other` into the root `kept`, unless a path through a third may lead from one to the other.
    pub fn join(&mut self, kept: u32, other: u32) -> bool {
        let is_first = self.ranks[kept as usize] <= self.ranks[other as usize];
        let [first, last] = if is_first { [kept, other] } else { [other, kept] };
        let mut searches = [(first, last, FORWARD), (last, first, BACKWARD)];
        searches
            .sort_by_key(|&(start, _, direction)| self.neighbours[start as usize][direction].len());
        for (start, end, direction) in searches {
            match self.has_detour(start, end, direction) {
                Some(true) => return false,
                Some(false) => {
                    self.move_up(start, end, direction);
                    self.parents[other as usize] = kept;
                    let theirs = std::mem::take(&mut self.neighbours[other as usize]);
                    for (ours, mut theirs) in self.neighbours[kept as usize].iter_mut().zip(theirs)
                    {
                        if ours.len() < theirs.len() {
                            std::mem::swap(ours, &mut theirs);
                        }
                        ours.extend(theirs);
                    }
                    return true;
                }
                None => {}
            }
        }
        false
    }

    /// Whether a path of several edges leads from `start` to `end`, if that is quickly found out.
    fn has_detour(&mut self, start: u32, end: u32, direction: usize) -> Option<bool> {
        let (mut pending, mut left) = (vec![start], LONGEST_SEARCH);
        self.searches += 1;
        self.meet(start);
        while let Some(vertex) = pending.pop() {
            let count = self.neighbours[vertex as usize][direction].len();
            left = left.checked_sub(count)?;
            for index in 0..count {
                let next = self.root(self.neighbours[vertex as usize][direction][index]);
                if next == end && vertex != start {
                    return Some(true);
                } else if self.rank(next, direction) < self.rank(end, direction) && self.meet(next)
                {
                    pending.push(next);
                }
            }
        }
        Some(false)
    }

    /// Gives `start` the rank of `end`, and pushes what follows it along.
    fn move_up(&mut self, start: u32, end: u32, direction: usize) {
        let sign = if direction == FORWARD { 1 } else { -1 };
        // In the order of their old ranks, so that each has its new one before it pushes others.
        let mut pushed = BinaryHeap::from([Reverse((self.rank(start, direction), start))]);
        self.ranks[start as usize] = self.ranks[end as usize];
        self.searches += 1;
        while let Some(Reverse((_, vertex))) = pushed.pop() {
            for index in 0..self.neighbours[vertex as usize][direction].len() {
                let next = self.root(self.neighbours[vertex as usize][direction][index]);
                let rank = self.rank(next, direction);
                if next != vertex && next != end && rank <= self.rank(vertex, direction) {
                    pushed.extend(self.meet(next).then_some(Reverse((rank, next))));
                    self.ranks[next as usize] = self.ranks[vertex as usize] + sign;
                }
            }
        }
    }
}

#[test]
fn two_vertices_are_joined_exactly_if_that_makes_no_cycle() {
    const COUNT: u32 = 40;
    let mut random = 1u64;
    let mut below = |limit: u32| {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (random >> 33) as u32 % limit
    };
    for _ in 0..50 {
        let pairs = (0..70).map(|_| (below(COUNT), below(COUNT)));
        let mut edges = Vec::from_iter(pairs.filter(|(from, to)| from > to));
        let mut dag = Dag::new(COUNT as usize, &edges);
        for _ in 0..COUNT {
            let [kept, other] = [(); 2].map(|()| dag.root(below(COUNT)));
            if kept == other {
                continue;
            }
            let joined = edges
                .iter()
                .map(|&(from, to)| [from, to].map(|own| if own == other { kept } else { own }));
            let joined =
                Vec::from_iter(joined.filter(|[from, to]| from != to).map(|[from, to]| (from, to)));
            let after = |own: usize| {
                joined.iter().filter(move |edge| edge.0 == own as u32).map(|edge| edge.1 as usize)
            };
            let has_cycle =
                crate::ir::reachable(COUNT as usize, after(kept as usize).collect(), after)
                    [kept as usize];
            assert_eq!(dag.join(kept, other), !has_cycle);
            if !has_cycle {
                edges = joined;
            }
            assert!(
                edges.iter().all(|&(from, to)| dag.ranks[from as usize] < dag.ranks[to as usize])
            );
        }
    }
}
