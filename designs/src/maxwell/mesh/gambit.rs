//! Gambit's neutral files. Each element group is a region, and each boundary condition marks faces.

use std::collections::{BTreeMap, HashMap};

use super::text::{Line, Lines, Vertices, other_kind};
use super::{Error, Marks, Mesh, ReferenceElement, Tetrahedron, check_size};

const END: &str = "ENDOFSECTION";
const TETRAHEDRON: usize = 6;
/// The corners of a tetrahedron's faces 1 to 4.
const FACES: [[usize; 3]; 4] = [[1, 0, 2], [0, 1, 3], [1, 2, 3], [2, 0, 3]];

pub(super) fn parse(text: &str, reference: &ReferenceElement) -> Result<Mesh, Error> {
    let mut lines = Lines::new(text);
    lines.skip_to("NUMNP")?;
    let mut sizes = lines.line()?;
    let vertex_count = sizes.count("NUMNP")?;
    let element_count: usize = sizes.take("NELEM")?;
    let group_count = sizes.count("NGRPS")?;
    let boundary_count = sizes.count("NBSETS")?;
    if sizes.take::<usize>("NDFCD")? != 3 {
        return Err(
            sizes.fault("NDFCD is not 3; the solver needs a mesh in three dimensions".into())
        );
    }
    check_size(element_count, reference)?;

    lines.section = "nodal coordinates";
    lines.skip_to("NODAL COORDINATES")?;
    let mut vertices = Vertices::default();
    for _ in 0..vertex_count {
        let mut line = lines.line()?;
        vertices.read(line.take("a vertex's number")?, line)?;
    }
    lines.expect(END)?;

    lines.section = "elements";
    lines.skip_to("ELEMENTS/CELLS")?;
    let elements = (0..element_count).map(|_| element(&vertices, lines.line()?));
    let mut elements = elements.collect::<Result<Vec<_>, _>>()?;
    lines.expect(END)?;

    lines.section = "element groups";
    let places =
        HashMap::from_iter(elements.iter().enumerate().map(|(at, element)| (element.label, at)));
    let groups = (0..group_count).map(|_| group(&mut lines, &places, &mut elements));
    let names = groups.collect::<Result<BTreeMap<_, _>, _>>()?;

    // Some writers count sets that they leave out, so only one that is begun must be finished.
    lines.section = "boundary conditions";
    let mut marks = Marks::default();
    for _ in 0..boundary_count {
        // Gmsh writes more ends of sections than there are sections.
        let Some(_) = lines.find(|line| !line.starts(END)) else { break };
        boundary(&mut lines, &places, &elements, &mut marks)?;
    }
    Mesh::joined(vertices.points, elements, &names, &marks)?.checked(&marks)
}

/// Reads one boundary condition, from after its first line, and marks its faces.
fn boundary(
    lines: &mut Lines<'_>,
    places: &HashMap<usize, usize>,
    elements: &[Tetrahedron],
    marks: &mut Marks,
) -> Result<(), Error> {
    // Numbers follow the name.
    let name =
        lines.line()?.text.trim_end_matches(|c: char| c.is_ascii_digit() || c.is_whitespace());
    let mut triangles = Vec::new();
    loop {
        let mut line = lines.line()?;
        if line.starts(END) {
            marks.add_surface(&[name], &triangles);
            return Ok(());
        }
        // A face's line has its element, that one's type, and its number. Others list vertices or values.
        let [Ok(label), Ok(TETRAHEDRON), Ok(face)] = [(); 3].map(|()| line.take::<usize>(""))
        else {
            continue;
        };
        let (Some(&at), Some(corners)) = (places.get(&label), FACES.get(face.wrapping_sub(1)))
        else {
            return Err(line.fault(format!("the file has no face {face} of element {label}")));
        };
        triangles.push(corners.map(|corner| elements[at].vertices[corner]));
    }
}

fn element(vertices: &Vertices, mut line: Line<'_>) -> Result<Tetrahedron, Error> {
    let label = line.take("an element's number")?;
    let (kind, nodes): (usize, usize) = (line.take("its type")?, line.take("its count of nodes")?);
    let kind = match (kind, nodes) {
        (TETRAHEDRON, 4) => return vertices.element(label, 0, line),
        (1, _) => "an edge",
        (2, _) => "a quadrilateral",
        (3, _) => "a triangle",
        (4, _) => "a brick",
        (5, _) => "a wedge",
        (TETRAHEDRON, _) => "a curved tetrahedron",
        (7, _) => "a pyramid",
        _ => return Err(line.fault(format!("element {label} has the unknown type {kind}"))),
    };
    Err(other_kind(label, kind))
}

/// Reads one group, puts its elements into its region, and returns that region's number and name.
fn group(
    lines: &mut Lines<'_>,
    places: &HashMap<usize, usize>,
    elements: &mut [Tetrahedron],
) -> Result<(u32, String), Error> {
    lines.skip_to("ELEMENT GROUP")?;
    let heading = lines.line()?;
    // A number that fills its columns touches the colon before it.
    let after = |colons: usize| {
        let mut line = heading;
        line.text = heading.text.split(':').nth(colons).unwrap_or_default().trim();
        line
    };
    let region = after(1).take("the group's number")?;
    let (count, flags): (usize, usize) = (after(2).take("ELEMENTS")?, after(4).take("NFLAGS")?);

    let mut line = lines.line()?;
    let name = std::mem::take(&mut line.text).to_owned();
    // MIDG2's meshes count no flags, and yet have a line with one.
    if flags == 0 && count > 0 && !places.contains_key(&0) {
        line = lines.line()?;
        if line.text == "0" {
            line.text = "";
        }
    }
    for index in 0..flags.saturating_add(count) {
        if line.text.is_empty() {
            line = lines.line()?;
        }
        if index < flags {
            line.take::<i64>("a flag")?;
            continue;
        }
        let label = line.take("an element's number")?;
        let missing =
            || line.fault(format!("group {region} has the element {label}, which the file lacks"));
        elements[*places.get(&label).ok_or_else(missing)?].region = region;
    }
    lines.expect(END)?;
    Ok((region, name))
}
