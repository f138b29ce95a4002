//! Cubed-sphere meshes, and the dofmaps of LFRic's lowest-order function spaces on them.

use std::collections::HashMap;
use std::hash::Hash;

use cyclane_accel::check_range;
use ndarray::{Array2, indices};

use super::dofmaps::Dofmaps;
use super::error::Error;
use super::shape::Shape;

const MAX_SIZE: usize = 2048;

/// One column of a [`Mesh`], seen from above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Anticlockwise: south-west, south-east, north-east and north-west.
    pub nodes: [usize; 4],
    /// West, south, east and north, so that edge n ends in node n.
    pub edges: [usize; 4],
    /// From 0 to 3. Cells that share a node differ in it.
    pub colour: u8,
}

/// The cells of a cube's six panels. Only their connections are kept, and no coordinates.
#[derive(Clone, Debug)]
pub struct Mesh {
    cells: Vec<Cell>,
}

/// A mesh entity. Its degrees of freedom are a stack of successive words, one for each level.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Entity {
    Node(usize),
    Edge(usize),
    Interior(usize),
}

/// Where in a level a word lies. One on top is the next level's bottom.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Height {
    Bottom,
    Middle,
    Top,
}

impl Mesh {
    /// The cells of the mesh that [`cubed_sphere`](Self::cubed_sphere) makes.
    pub fn count(size: usize) -> Result<usize, Error> {
        check_range("mesh", size, 1..=MAX_SIZE)?;
        Ok(6 * size * size)
    }

    /// The mesh C`size`, with `size` × `size` cells on each panel, up to C2048.
    pub fn cubed_sphere(size: usize) -> Result<Self, Error> {
        let mut cells = Vec::with_capacity(Self::count(size)?);
        let (mut nodes, mut edges) = (HashMap::new(), HashMap::new());
        for (normal, side, north, east) in indices((3, 2, size, size)) {
            // Nodes are the whole-numbered points on the surface of a cube.
            let point = |[right, up]: [usize; 2]| {
                let mut point = [side * size; 3];
                point[(normal + 2 - side) % 3] = east + right;
                point[(normal + 1 + side) % 3] = north + up;
                point
            };
            let nodes = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|at| number(&mut nodes, point(at)));
            let edges = std::array::from_fn(|index| {
                let (from, to) = (nodes[(index + 3) % 4], nodes[index]);
                number(&mut edges, (from.min(to), from.max(to)))
            });
            let place = point([0, 0]).map(|along| along.min(size - 1));
            cells.push(Cell { nodes, edges, colour: colour(normal, place) });
        }
        Ok(Self { cells })
    }

    /// Panel by panel, and row by row.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The dofmaps for matrices of `shape`, with the mesh's colours. The rows and the columns each
    /// choose the function space with that many words in a level of a cell:
    ///
    /// | Words | Space | They lie on |
    /// |---|---|---|
    /// | 8 | W0 | The vertices: four below, four above |
    /// | 12 | W1 | The edges: four below, four upright, four above |
    /// | 6 | W2 | The faces: four sides, bottom and top |
    /// | 2 | Wtheta | The bottom and the top |
    /// | 1 | W3 | The volume |
    pub fn dofmaps(&self, shape: Shape) -> Result<Dofmaps, Error> {
        shape.check(self.cells.len())?;
        let output = self.dofmap(shape.rows, shape.levels)?;
        let input = self.dofmap(shape.columns, shape.levels)?;
        let colours = self.cells.iter().map(|cell| cell.colour.into()).collect();
        Dofmaps::new(output, input, Some(colours), shape.levels, 0)
    }

    /// Numbers the degrees of freedom stack by stack, in the order in which the cells first use them.
    fn dofmap(&self, count: usize, levels: usize) -> Result<Array2<i64>, Error> {
        use Height::*;
        let (mut stacks, mut free) = (HashMap::new(), 0);
        let mut map = Array2::zeros((self.cells.len(), count));
        for (index, (cell, row)) in self.cells.iter().zip(map.rows_mut()).enumerate() {
            let (nodes, edges) = (&cell.nodes.map(Entity::Node), &cell.edges.map(Entity::Edge));
            let interior = &[Entity::Interior(index)];
            let space: &[(&[Entity], Height)] = match count {
                8 => &[(nodes, Bottom), (nodes, Top)],
                12 => &[(edges, Bottom), (nodes, Middle), (edges, Top)],
                6 => &[(edges, Middle), (interior, Bottom), (interior, Top)],
                2 => &[(interior, Bottom), (interior, Top)],
                1 => &[(interior, Middle)],
                _ => return Err(Error::Space(count)),
            };
            let words =
                space.iter().flat_map(|&(parts, height)| parts.iter().map(move |&p| (p, height)));
            for (word, (part, height)) in row.into_iter().zip(words) {
                let start = *stacks.entry(part).or_insert_with(|| {
                    let start = free;
                    free += levels as i64 + i64::from(height != Middle);
                    start
                });
                *word = start + i64::from(height == Top);
            }
        }
        Ok(map)
    }
}

fn number<K: Hash + Eq>(known: &mut HashMap<K, usize>, key: K) -> usize {
    let next = known.len();
    *known.entry(key).or_insert(next)
}

/// A step along x, y or z changes the colour by XOR with 1, 2 or 3, and one across an edge of the cube
/// by another of those than a step along that edge. So the cells around any node all differ.
fn colour(normal: usize, place: [usize; 3]) -> u8 {
    let odd_axes = (1..).zip(place).filter(|(_, along)| along % 2 == 1);
    odd_axes.fold([0, 1, 3][normal], |colour, (step, _)| colour ^ step)
}
