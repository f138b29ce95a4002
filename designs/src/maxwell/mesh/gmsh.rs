//! Gmsh's files, in ASCII. Each physical volume is a region, and a volume that is in none is region 0.
//! Each physical surface marks its triangles. Points and lines are passed over.

use std::collections::{BTreeMap, HashMap};

use super::text::{Line, Lines, Vertices, other_kind};
use super::{Error, Marks, Mesh, ReferenceElement, Tetrahedron, check_size};

const TRIANGLE: usize = 2;
const TETRAHEDRON: usize = 4;

#[derive(Default)]
struct Reader {
    vertices: Vertices,
    elements: Vec<Tetrahedron>,
    names: BTreeMap<u32, String>,
    /// The region of each volume.
    regions: HashMap<i64, u32>,
    /// The name of each physical surface.
    surface_names: HashMap<u32, String>,
    /// The physical groups of each surface that is in any. In version 2, a group stands for its surfaces.
    groups: HashMap<i64, Vec<u32>>,
    /// The triangles of those surfaces.
    triangles: BTreeMap<i64, Vec<[usize; 3]>>,
}

/// Reads a section, from after its first line to before its last.
type Section = fn(&mut Reader, &mut Lines<'_>) -> Result<(), Error>;

pub(super) fn parse(text: &str, reference: &ReferenceElement) -> Result<Mesh, Error> {
    let mut lines = Lines::new(text);
    lines.skip_to("$MeshFormat")?;
    let mut format = lines.line()?;
    let (version, is_binary): (f64, u8) =
        (format.take("the version")?, format.take("the file type")?);
    let (nodes, elements): (Section, Section) = match version {
        _ if is_binary != 0 => return Err(Error::Gmsh("binary".into())),
        2.0..3.0 => (Reader::nodes, Reader::elements),
        4.1 => (Reader::node_blocks, Reader::element_blocks),
        _ => return Err(Error::Gmsh(format!("of version {version}"))),
    };
    lines.expect("$EndMeshFormat")?;

    if let Some(count) = count_if_large(lines.clone(), version, reference) {
        check_size(count, reference)?;
    }

    let sections: [(&str, Section); 7] = [
        ("$PhysicalNames", Reader::names),
        ("$Entities", Reader::entities),
        ("$PartitionedEntities", |_, _| Err(Error::Gmsh("partitioned".into()))),
        ("$Nodes", nodes),
        // Its parameters follow the coordinates, as they do in version 4.1's own section.
        ("$ParametricNodes", Reader::nodes),
        ("$Elements", elements),
        ("$Periodic", |_, lines| check_periodic(lines)),
    ];
    let (mut reader, mut has_elements) = (Reader::default(), false);
    while let Some(line) = lines.next() {
        if let Some(&(name, read)) =
            sections.iter().find(|(name, _)| line.text.eq_ignore_ascii_case(name))
        {
            lines.section = name;
            read(&mut reader, &mut lines)?;
            lines.expect(&name.replace('$', "$End"))?;
            has_elements |= name == "$Elements";
        }
    }
    if !has_elements {
        return Err(Error::CutOff("$Elements"));
    }
    if reader.elements.is_empty() {
        return Err(Error::NoMesh(
            "the file has no tetrahedra; mesh in 3D (gmsh -3), and if there are physical groups, put \
             each volume in one",
        ));
    }
    check_size(reader.elements.len(), reference)?;
    let marks = reader.marks();
    Mesh::joined(reader.vertices.points, reader.elements, &reader.names, &marks)?.checked(&marks)
}

/// The tetrahedra of a file that has too many elements of all kinds together, found without reading the
/// nodes before them. What is wrong with the lines is left for the reader to say.
fn count_if_large(
    mut lines: Lines<'_>,
    version: f64,
    reference: &ReferenceElement,
) -> Option<usize> {
    lines.jump_to("$Elements")?;
    let mut sizes = lines.next()?;
    let blocks = if version < 4.0 { None } else { Some(sizes.count("").ok()?) };
    let all = sizes.count("").ok()?;
    check_size(all, reference).err()?;
    let mut tetrahedra = 0;
    match blocks {
        None => {
            for mut line in lines.take(all) {
                line.take::<usize>("").ok()?;
                tetrahedra += usize::from(line.take::<usize>("").ok()? == TETRAHEDRON);
            }
        }
        Some(blocks) => {
            for left in (0..blocks).rev() {
                let (.., kind, count) = block(&mut lines).ok()?;
                tetrahedra += if kind == TETRAHEDRON { count } else { 0 };
                if left > 0 && count > 0 {
                    lines.nth(count - 1)?;
                }
            }
        }
    }
    Some(tetrahedra).filter(|&count| count > 0)
}

impl Reader {
    fn names(&mut self, lines: &mut Lines<'_>) -> Result<(), Error> {
        for _ in 0..count(lines)? {
            let mut line = lines.line()?;
            let (dimension, group) = (line.take::<u8>("a dimension")?, region(&mut line)?);
            let name = line.text.trim_matches('"');
            match dimension {
                2 => drop(self.surface_names.insert(group, name.to_owned())),
                3 => drop(self.names.insert(group, name.to_owned())),
                _ => {}
            }
        }
        Ok(())
    }

    fn entities(&mut self, lines: &mut Lines<'_>) -> Result<(), Error> {
        let mut counts = lines.line()?;
        for _ in ["points", "curves"] {
            (0..counts.count("a count")?).try_for_each(|_| lines.line().map(drop))?;
        }
        for _ in 0..counts.count("a count")? {
            let (surface, groups) = entity(lines.line()?)?;
            self.groups.extend((!groups.is_empty()).then_some((surface, groups)));
        }
        for _ in 0..counts.count("a count")? {
            let line = lines.line()?;
            let (volume, groups) = entity(line)?;
            match groups[..] {
                [] => {}
                [region] => drop(self.regions.insert(volume, region)),
                _ => {
                    return Err(line.fault(format!(
                        "volume {volume} is in several physical groups; keep one"
                    )));
                }
            }
        }
        Ok(())
    }

    fn nodes(&mut self, lines: &mut Lines<'_>) -> Result<(), Error> {
        (0..count(lines)?).try_for_each(|_| {
            let mut line = lines.line()?;
            self.vertices.read(line.take("a node's number")?, line)
        })
    }

    fn node_blocks(&mut self, lines: &mut Lines<'_>) -> Result<(), Error> {
        for _ in 0..count(lines)? {
            let labels = (0..block(lines)?.3).map(|_| lines.line()?.take("a node's number"));
            for label in labels.collect::<Result<Vec<_>, _>>()? {
                self.vertices.read(label, lines.line()?)?;
            }
        }
        Ok(())
    }

    fn elements(&mut self, lines: &mut Lines<'_>) -> Result<(), Error> {
        for _ in 0..count(lines)? {
            let mut line = lines.line()?;
            let (label, kind) = (line.take("an element's number")?, line.take("its type")?);
            // Points, lines, curved triangles and quadrangles, up to the tenth order.
            if matches!(kind, 1 | 3 | 8..=10 | 15 | 16 | 20..=28 | 36..=66) {
                continue;
            }
            let group = tags(&mut line)?.first().copied().unwrap_or(0);
            if kind == TRIANGLE {
                if group != 0 {
                    self.groups.entry(group.into()).or_insert_with(|| vec![group]);
                    self.triangle(label, group.into(), line)?;
                }
                continue;
            }
            self.element(label, kind, group, line)?;
            // Gmsh repeats an element for each of its groups.
            if let [.., a, b] = self.elements[..]
                && a.vertices == b.vertices
                && a.region != b.region
            {
                return Err(
                    line.fault(format!("element {label} is in several physical groups; keep one"))
                );
            }
        }
        Ok(())
    }

    fn element_blocks(&mut self, lines: &mut Lines<'_>) -> Result<(), Error> {
        for _ in 0..count(lines)? {
            let (dimension, entity, kind, count) = block(lines)?;
            let region = self.regions.get(&entity).copied().unwrap_or(0);
            for _ in 0..count {
                let mut line = lines.line()?;
                let label = line.take("an element's number")?;
                if dimension == 3 {
                    self.element(label, kind, region, line)?;
                } else if kind == TRIANGLE && self.groups.contains_key(&entity) {
                    self.triangle(label, entity, line)?;
                }
            }
        }
        Ok(())
    }

    fn triangle(&mut self, label: usize, surface: i64, line: Line<'_>) -> Result<(), Error> {
        self.triangles.entry(surface).or_default().push(self.vertices.of(label, line)?);
        Ok(())
    }

    fn marks(&self) -> Marks {
        let mut marks = Marks::default();
        for (surface, triangles) in &self.triangles {
            let name = |group| self.surface_names.get(group).map_or("", String::as_str);
            marks.add_surface(&Vec::from_iter(self.groups[surface].iter().map(name)), triangles);
        }
        marks
    }

    fn element(
        &mut self,
        label: usize,
        kind: usize,
        region: u32,
        line: Line<'_>,
    ) -> Result<(), Error> {
        let kind = match kind {
            TETRAHEDRON => {
                self.elements.push(self.vertices.element(label, region, line)?);
                return Ok(());
            }
            5 | 12 | 17 => "a hexahedron",
            6 | 13 | 18 => "a prism",
            7 | 14 | 19 => "a pyramid",
            11 | 29..=31 => "a curved tetrahedron",
            _ => &format!("of Gmsh's type {kind}"),
        };
        Err(other_kind(label, kind))
    }
}

/// Refuses a pair of surfaces. A pair's first line is the only kind that has three words: the dimension,
/// and the two entities.
fn check_periodic(lines: &mut Lines<'_>) -> Result<(), Error> {
    while !lines.clone().line()?.starts("$End") {
        if let ["2", _, _] = Vec::from_iter(lines.line()?.text.split_whitespace())[..] {
            return Err(Error::Periodic);
        }
    }
    Ok(())
}

fn count(lines: &mut Lines<'_>) -> Result<usize, Error> {
    lines.line()?.count("a count")
}

/// The number of a surface or a volume, and its physical groups.
fn entity(mut line: Line<'_>) -> Result<(i64, Vec<u32>), Error> {
    let (number, _box) = (line.take("an entity's number")?, [line.point()?, line.point()?]);
    Ok((number, tags(&mut line)?))
}

/// A count, and so many tags.
fn tags(line: &mut Line<'_>) -> Result<Vec<u32>, Error> {
    (0..line.count("a count")?).map(|_| region(line)).collect()
}

/// A physical group's number. Its sign only gives an orientation.
fn region(line: &mut Line<'_>) -> Result<u32, Error> {
    line.take("a tag").map(i32::unsigned_abs)
}

/// A block's dimension, entity, type and count.
fn block(lines: &mut Lines<'_>) -> Result<(u8, i64, usize, usize), Error> {
    let mut line = lines.line()?;
    Ok((
        line.take("a dimension")?,
        line.take("an entity")?,
        line.take("a type")?,
        line.count("a count")?,
    ))
}
