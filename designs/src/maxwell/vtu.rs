//! Fields as VTK's unstructured grid, for ParaView.

use std::io::{self, Write};
use std::iter::repeat_n;

use super::mesh::kuhn;
use super::{Fields, Problem, ReferenceElement};

const TETRAHEDRON: u8 = 10;

/// Writes `fields` as a `.vtu` file, with `H` and `E` at each point and `region` in each cell.
///
/// The points are the nodes in their order, so jumps between elements show. An element of order p is
/// drawn as p³ straight tetrahedra.
pub fn write_vtu(out: &mut impl Write, problem: &Problem, fields: &[Fields]) -> io::Result<()> {
    let (elements, pieces) = (problem.mesh().elements(), pieces(problem.element()));
    let (points, cells) = (problem.nodes(), elements.len() * pieces.len());
    let vectors = |first: usize| {
        bytes(fields.iter().flat_map(move |all| &all[first..][..3]), |&x| (x as f32).to_le_bytes())
    };
    let regions = elements.iter().flat_map(|element| repeat_n(element.region, pieces.len()));
    let coordinates = problem.points().flatten();
    let corners = (0..points).step_by(problem.element().nodes());
    let corners =
        corners.flat_map(|at| pieces.iter().flatten().map(move |node| (at + node) as i32));
    let offsets = (1..=cells as i64).map(|cell| 4 * cell);
    // Each with its section, name, type, components and length in bytes.
    let arrays = [
        ("PointData", "H", "Float32", 3, 12 * points, vectors(0)),
        ("PointData", "E", "Float32", 3, 12 * points, vectors(3)),
        ("CellData", "region", "UInt32", 1, 4 * cells, bytes(regions, u32::to_le_bytes)),
        ("Points", "points", "Float64", 3, 24 * points, bytes(coordinates, f64::to_le_bytes)),
        ("Cells", "connectivity", "Int32", 1, 16 * cells, bytes(corners, i32::to_le_bytes)),
        ("Cells", "offsets", "Int64", 1, 8 * cells, bytes(offsets, i64::to_le_bytes)),
        ("Cells", "types", "UInt8", 1, cells, Box::new(repeat_n(TETRAHEDRON, cells))),
    ];

    writeln!(
        out,
        r#"<?xml version="1.0"?>
<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<UnstructuredGrid><Piece NumberOfPoints="{points}" NumberOfCells="{cells}">"#
    )?;
    let mut offset = 0;
    for group in arrays.chunk_by(|a, b| a.0 == b.0) {
        writeln!(out, "<{}>", group[0].0)?;
        for (_, name, kind, components, length, _) in group {
            writeln!(
                out,
                r#"<DataArray Name="{name}" type="{kind}" NumberOfComponents="{components}" format="appended" offset="{offset}"/>"#
            )?;
            offset += size_of::<u64>() + length;
        }
        writeln!(out, "</{}>", group[0].0)?;
    }
    write!(out, "</Piece></UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_")?;
    for (.., length, mut bytes) in arrays {
        out.write_all(&(length as u64).to_le_bytes())?;
        bytes.try_for_each(|byte| out.write_all(&[byte]))?;
    }
    writeln!(out, "\n</AppendedData>\n</VTKFile>")
}

fn bytes<'a, T, const N: usize>(
    values: impl Iterator<Item = T> + 'a,
    encode: impl Fn(T) -> [u8; N] + 'a,
) -> Box<dyn Iterator<Item = u8> + 'a> {
    Box::new(values.flat_map(encode))
}

/// Tetrahedra of nodes that fill the element. It is the part of a cube where x ≥ y ≥ z.
fn pieces(element: &ReferenceElement) -> Vec<[usize; 4]> {
    let inside =
        kuhn(element.order()).filter(|corners| corners.iter().all(|&[x, y, z]| x >= y && y >= z));
    inside.map(|corners| corners.map(|[x, y, z]| element.node_at([x - y, y - z, z]))).collect()
}
