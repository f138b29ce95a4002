//! A directed graph over numbers, compact enough for a vertex for each bit.
//!
//! The light form has no room for a graph library.

use std::collections::{HashMap, VecDeque};

/// An edge leads from a vertex to each that it follows.
pub(super) struct Graph {
    /// Where the edges of each vertex start in `targets`, and where the last ones end.
    starts: Vec<usize>,
    targets: Vec<u32>,
}

impl Graph {
    pub fn new(vertices: usize, edges: &[(u32, u32)]) -> Self {
        let mut starts = vec![0; vertices + 1];
        edges.iter().for_each(|&(from, _)| starts[from as usize] += 1);
        (0..vertices).for_each(|vertex| starts[vertex + 1] += starts[vertex]);
        let mut targets = vec![0; edges.len()];
        for &(from, to) in edges.iter().rev() {
            starts[from as usize] -= 1;
            targets[starts[from as usize]] = to;
        }
        Self { starts, targets }
    }

    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn targets(&self, vertex: usize) -> impl Iterator<Item = usize> {
        self.targets[self.starts[vertex]..self.starts[vertex + 1]].iter().map(|&to| to as usize)
    }

    /// Each vertex after its targets, but for edges that close a cycle.
    pub fn post_order(&self) -> Vec<usize> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.len()]);
        let mut stack = Vec::new();
        for root in 0..self.len() {
            let mut next = Some(root);
            loop {
                match next {
                    Some(vertex) if is_seen[vertex] => {}
                    Some(vertex) => {
                        is_seen[vertex] = true;
                        stack.push((vertex, self.targets(vertex)));
                    }
                    None => order.extend(stack.pop().map(|(vertex, _)| vertex)),
                }
                let Some((_, pending)) = stack.last_mut() else { break };
                next = pending.next();
            }
        }
        order
    }

    /// For each vertex on a cycle, a number for its strongly connected component, by Kosaraju's method.
    pub fn components(&self) -> Vec<Option<usize>> {
        let edges = |from| self.targets(from).map(move |to| (to as u32, from as u32));
        let reversed = Self::new(self.len(), &Vec::from_iter((0..self.len()).flat_map(edges)));
        let mut components = vec![None; self.len()];
        for root in self.post_order().into_iter().rev() {
            let mut pending = vec![root];
            while let Some(vertex) = pending.pop() {
                if components[vertex].is_none() {
                    components[vertex] = Some(root);
                    pending.extend(reversed.targets(vertex));
                }
            }
        }
        let is_cyclic = |&vertex: &usize| {
            self.targets(vertex).any(|target| components[target] == components[vertex])
        };
        (0..self.len()).map(|vertex| components[vertex].filter(|_| is_cyclic(&vertex))).collect()
    }

    /// The shortest cycle through `start`, which is on one, from there against the edges.
    pub fn cycle(&self, start: usize) -> Vec<usize> {
        let (mut readers, mut pending) = (HashMap::new(), VecDeque::from([start]));
        while !readers.contains_key(&start) {
            let vertex = pending.pop_front().expect("the start is on a cycle");
            for target in self.targets(vertex) {
                readers.entry(target).or_insert_with(|| {
                    pending.push_back(target);
                    vertex
                });
            }
        }
        let next = |vertex: &usize| Some(readers[vertex]).filter(|&next| next != start);
        std::iter::successors(Some(start), next).collect()
    }
}
