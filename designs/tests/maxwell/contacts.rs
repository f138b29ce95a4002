//! Volumes that overlap, or that touch without being joined.

use std::collections::BTreeMap;
use std::fmt::Write;

use cyclane_designs::maxwell::{self, Error, Mesh, Problem, Tetrahedron};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

type Point = [f64; 3];

/// Boxes that are meshed one by one, and so share no vertex. The nth is region n.
#[derive(Clone, Default)]
struct Boxes {
    vertices: Vec<Point>,
    elements: Vec<Tetrahedron>,
}

impl Boxes {
    /// [0, 1]³, with `cells` along each side.
    fn unit(cells: usize) -> Self {
        Self::default().and(cells, [0.0; 3], 1.0)
    }

    fn and(mut self, cells: usize, corner: Point, side: f64) -> Self {
        let (cube, first) = (Mesh::cube(cells).unwrap(), self.vertices.len());
        let region = self.elements.last().map_or(1, |element| element.region + 1);
        let place = |point: &Point| [0, 1, 2].map(|n| corner[n] + side * (point[n] + 1.0) / 2.0);
        self.vertices.extend(cube.vertices().iter().map(place));
        for element in cube.elements() {
            let (label, vertices) = (self.elements.len() + 1, element.vertices.map(|v| first + v));
            self.elements.push(Tetrahedron { label, vertices, region });
        }
        self
    }

    fn map(mut self, place: impl Fn(Point) -> Point) -> Self {
        self.vertices.iter_mut().for_each(|point| *point = place(*point));
        self
    }

    /// Without the elements whose centres are in `hole`.
    fn without(mut self, hole: impl Fn(Point) -> bool) -> Self {
        let mean =
            |corners: [usize; 4], n| corners.map(|v| self.vertices[v][n]).iter().sum::<f64>() / 4.0;
        self.elements.retain(|element| !hole([0, 1, 2].map(|n| mean(element.vertices, n))));
        self
    }

    /// The faces of `region` in the plane at `x`.
    fn faces_at(&self, x: f64, region: u32) -> Vec<[usize; 3]> {
        let face = |element: &Tetrahedron| {
            let on_plane = element.vertices.into_iter().filter(|&v| self.vertices[v][0] == x);
            Vec::from_iter(on_plane).try_into().ok()
        };
        self.elements.iter().filter(|element| element.region == region).filter_map(face).collect()
    }

    fn mesh(&self, walls: &[[usize; 3]]) -> Result<Mesh, Error> {
        let names = BTreeMap::from([(1, "air".into()), (2, "glass".into())]);
        Mesh::with_walls(self.vertices.clone(), self.elements.clone(), &names, walls)
    }

    /// The verdict, which must be the same after turning, scaling, moving and rounding to `f32`.
    #[track_caller]
    fn verdict(&self, walls: &[[usize; 3]]) -> &'static str {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let verdict = verdict_of(self.mesh(walls));
        for scale in [1e-7, 3e4] {
            let angles: Point = [(); 3].map(|()| rng.random_range(0.0..6.0));
            let moved = self.clone().map(|mut point| {
                for (axis, (sine, cosine)) in angles.map(f64::sin_cos).into_iter().enumerate() {
                    let (a, b) = (point[axis], point[(axis + 1) % 3]);
                    [point[axis], point[(axis + 1) % 3]] =
                        [cosine * a - sine * b, sine * a + cosine * b];
                }
                point.map(|x| f64::from((scale * (x + 2.0)) as f32))
            });
            assert_eq!(verdict_of(moved.mesh(walls)), verdict, "at the scale {scale}");
        }
        verdict
    }

    /// The mesh in each format, with `faces` in a surface called `name`.
    fn files(&self, name: &str, faces: &[[usize; 3]]) -> [String; 3] {
        fn lines<T>(items: &[T], line: impl Fn(usize, &T) -> String) -> String {
            (1..).zip(items).fold(String::new(), |mut text, (number, item)| {
                writeln!(text, "{}", line(number, item)).unwrap();
                text
            })
        }
        let list =
            |vertices: &[usize]| String::from_iter(vertices.iter().map(|v| format!(" {}", v + 1)));
        let Self { vertices, elements } = self;
        let (points, cells, sides) = (vertices.len(), elements.len(), faces.len());
        let all = cells + sides;
        let numbered = lines(vertices, |n, [x, y, z]| format!("{n} {x} {y} {z}"));
        let tetrahedra =
            |before| lines(elements, |n, cell| format!("{n}{before}{}", list(&cell.vertices)));
        let triangles =
            |before| lines(faces, |n, face| format!("{}{before}{}", cells + n, list(face)));
        let gmsh = |version, nodes: String, elements: String| {
            format!(
                "$MeshFormat\n{version} 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n2 5 \"{name}\"\n\
                 $EndPhysicalNames\n{nodes}$EndNodes\n$Elements\n{elements}$EndElements\n"
            )
        };
        let old = gmsh(
            "2.2",
            format!("$Nodes\n{points}\n{numbered}"),
            format!("{all}\n{}{}", triangles(" 2 2 5 3"), tetrahedra(" 4 2 0 1")),
        );
        let new = gmsh(
            "4.1",
            format!(
                "$Entities\n0 0 1 0\n3 0 0 0 1 1 1 1 5 0\n$EndEntities\n\
                 $Nodes\n1 {points} 1 {points}\n3 1 0 {points}\n{}{}",
                lines(vertices, |n, _| n.to_string()),
                lines(vertices, |_, [x, y, z]| format!("{x} {y} {z}")),
            ),
            format!(
                "2 {all} 1 {all}\n2 3 2 {sides}\n{}3 1 4 {cells}\n{}",
                triangles(""),
                tetrahedra("")
            ),
        );
        // Gambit's faces 1 to 4 lie opposite the corners 4, 3, 1 and 2.
        let entries = lines(faces, |_, face| {
            let has_face = |cell: &Tetrahedron| face.iter().all(|v| cell.vertices.contains(v));
            let at = elements.iter().position(has_face).unwrap();
            let opposite = elements[at].vertices.iter().position(|v| !face.contains(v)).unwrap();
            format!("{} 6 {}", at + 1, [3, 4, 2, 1][opposite])
        });
        let gambit = format!(
            "CONTROL INFO\nNUMNP\n{points} {cells} 0 1 3 3\nNODAL COORDINATES\n{numbered}ENDOFSECTION\n\
             ELEMENTS/CELLS\n{}ENDOFSECTION\nENDOFSECTION\nBOUNDARY CONDITIONS\n{name} 1 {sides} 0 6\n{entries}ENDOFSECTION\n",
            tetrahedra(" 6 4"),
        );
        [old, new, gambit]
    }
}

fn verdict_of(outcome: Result<Mesh, Error>) -> &'static str {
    match outcome {
        Ok(_) => "sound",
        Err(Error::Overlap { .. }) => "overlap",
        Err(Error::Unjoined { .. }) => "unjoined",
        Err(Error::LooseWall { .. }) => "loose",
        Err(Error::Boundary(_)) => "boundary",
        Err(Error::Periodic) => "periodic",
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_second_box_is_judged_by_where_it_lies() {
    for (cells, corner, side, expected) in [
        (4, [0.0; 3], 1.0, "overlap"),
        (3, [0.0; 3], 1.0, "overlap"),
        (2, [0.7, 0.2, 0.1], 1.0, "overlap"),
        (4, [0.999, 0.0, 0.0], 1.0, "overlap"),
        (1, [0.99; 3], 1.0, "overlap"),
        // Within one element; and with every face on a face between two elements.
        (1, [0.45, 0.37, 0.28], 0.01, "overlap"),
        (2, [0.25; 3], 0.5, "overlap"),
        (4, [1.0, 0.0, 0.0], 1.0, "unjoined"),
        (3, [1.0, 0.0, 0.0], 1.0, "unjoined"),
        (1, [1.0, 0.99, 0.99], 1.0, "unjoined"),
        (1, [1.0, 0.4, 0.3], 0.02, "unjoined"),
        // On an edge, on a corner, and across a thin gap.
        (3, [1.0, 1.0, 0.3], 1.0, "sound"),
        (1, [1.0; 3], 1.0, "sound"),
        (3, [1.000_01, 0.0, 0.0], 1.0, "sound"),
    ] {
        let verdict = Boxes::unit(4).and(cells, corner, side).verdict(&[]);
        assert_eq!(verdict, expected, "{cells} cells at {corner:?}");
    }
}

#[test]
fn holes_notches_and_grading_are_sound() {
    let hollow = Boxes::unit(3).without(|point| point.iter().all(|x| (x - 0.5).abs() < 1.0 / 6.0));
    assert_eq!(hollow.clone().and(2, [0.34; 3], 0.32).verdict(&[]), "sound");
    assert_eq!(hollow.and(2, [1.0 / 3.0; 3], 1.0 / 3.0).verdict(&[]), "unjoined");

    let ragged = Boxes::unit(5).without(|[x, y, z]| (997.0 * x + 1511.0 * y * z).sin() > 0.3);
    assert_eq!(ragged.verdict(&[]), "sound");
    let wedge = Boxes::unit(2).and(3, [1.0, 0.0, 0.0], 1.0);
    let mut open = wedge.clone();
    open.vertices[27..].iter_mut().for_each(|point| point[0] += 1e-3 * point[1]);
    assert_eq!((wedge.verdict(&[]), open.verdict(&[])), ("unjoined", "sound"));

    // The layers at one wall are a millionth as thick as they are wide.
    let graded = ragged.map(|[x, y, z]| [x.powi(10) + 0.3 * y, y - 0.2 * z, z]);
    assert_eq!(verdict_of(graded.mesh(&[])), "sound");
}

#[test]
fn a_ring_may_not_close_on_itself_unjoined() {
    let ring = |turns: f64| {
        Boxes::unit(6).map(|[x, y, z]| {
            let (sine, cosine) = (std::f64::consts::TAU * turns * y).sin_cos();
            [(2.0 + x) * cosine, (2.0 + x) * sine, z]
        })
    };
    assert_eq!(
        [0.99, 1.0, 1.05].map(|turns| ring(turns).verdict(&[])),
        ["sound", "unjoined", "overlap"]
    );
    let message = ring(1.0).mesh(&[]).unwrap_err().to_string();
    assert!(message.starts_with(r#"region 1 ("air") touches itself"#), "{message}");
}

#[test]
fn a_refusal_names_the_regions_and_the_mend() {
    let mut repeated = Boxes::unit(2);
    repeated.elements.push(Tetrahedron { label: 49, region: 2, ..repeated.elements[20] });
    let beside = |x| Boxes::unit(1).and(1, [x, 0.0, 0.0], 1.0);
    for (boxes, fault) in [(repeated, "overlap"), (beside(0.5), "overlap"), (beside(1.0), "touch")]
    {
        let message = boxes.mesh(&[]).unwrap_err().to_string();
        let subject = format!(r#"the regions 1 ("air") and 2 ("glass") {fault}"#);
        assert!(
            message.starts_with(&subject) && message.contains("fragment the volumes"),
            "{message}"
        );
    }
}

#[test]
fn a_wall_must_be_marked_all_over_on_either_side() {
    let boxes = Boxes::unit(2).and(3, [1.0, 0.0, 0.0], 1.0);
    for region in [1, 2] {
        let faces = boxes.faces_at(1.0, region);
        assert_eq!((boxes.verdict(&faces), boxes.verdict(&faces[1..])), ("sound", "unjoined"));
        for (name, expected) in [
            ("septum", "sound"),
            ("PEC", "sound"),
            ("Interface 1", "unjoined"),
            ("outer_boundary", "unjoined"),
            ("outer walls", "sound"),
        ] {
            let verdicts =
                boxes.files(name, &faces).map(|file| verdict_of(Mesh::parse(file.as_bytes())));
            assert_eq!(verdicts, [expected; 3], "{name}");
        }
    }
    // Without physical groups Gmsh saves every triangle, which marks nothing.
    let [old, new, _] = boxes.files("wall", &boxes.faces_at(1.0, 1));
    for file in [old.replace(" 2 2 5 3 ", " 2 2 0 3 "), new.replace("1 1 1 1 5 0", "1 1 1 0 0")] {
        assert_eq!(verdict_of(Mesh::parse(file.as_bytes())), "unjoined");
    }
    let pushed = Boxes::unit(2).and(3, [0.9, 0.0, 0.0], 1.0);
    assert_eq!(
        pushed.verdict(&[pushed.faces_at(1.0, 1), pushed.faces_at(0.9, 2)].concat()),
        "overlap"
    );
}

#[test]
fn a_conductor_between_joined_elements_lets_nothing_through() {
    let boxes = Boxes::unit(2);
    let faces = boxes.faces_at(0.5, 1);
    for (name, is_wall) in
        [("pec_sheet", true), ("Wall", true), ("aspect", false), ("tube wall", false)]
    {
        for file in boxes.files(name, &faces) {
            let problem = Problem::new(Mesh::parse(file.as_bytes()).unwrap(), 1).unwrap();
            assert_eq!(problem.mesh().inner_walls(), if is_wall { 8 } else { 0 });
            // The cube's cells alternate between its left half and its right.
            let is_left = |node: usize| (node / 24).is_multiple_of(2);
            let start =
                (0..problem.nodes()).map(|node| [f64::from(u8::from(is_left(node))); 6]).collect();
            let fields = maxwell::reference(&problem, start, problem.schedule(0.05, None).unwrap());
            let is_dark = (0..fields.len()).all(|node| is_left(node) || fields[node] == [0.0; 6]);
            assert_eq!(is_dark, is_wall, "{name}");
        }
    }
}

#[test]
fn a_conductor_must_be_made_of_faces() {
    for (x, expected) in [(0.3, "loose"), (0.5, "loose"), (1.0, "sound"), (2.0, "sound")] {
        let mut boxes = Boxes::unit(2);
        boxes.vertices.extend([[x, 0.1, 0.1], [x, 0.9, 0.2], [x, 0.3, 0.8]]);
        assert_eq!(boxes.verdict(&[[27, 28, 29], [27, 27, 28]]), expected, "at {x}");
    }
    assert!(Boxes::unit(1).mesh(&[[0, 1, 8]]).is_err());
}

#[test]
fn an_outer_surface_that_asks_for_another_boundary_is_refused() {
    let boxes = Boxes::unit(2);
    for (name, x, expected) in [
        ("Absorbing", 1.0, "boundary"),
        ("absorbing wall", 1.0, "boundary"),
        ("periodicX", 0.0, "boundary"),
        ("far_field", 0.0, "boundary"),
        ("PMC2", 0.0, "boundary"),
        ("pec behind the absorber", 1.0, "sound"),
        ("support", 1.0, "sound"),
        ("absorber", 0.5, "sound"),
    ] {
        let files = boxes.files(name, &boxes.faces_at(x, 1));
        let verdicts = files.map(|file| verdict_of(Mesh::parse(file.as_bytes())));
        assert_eq!(verdicts, [expected; 3], "{name}");
    }
    let [file, ..] = boxes.files("", &[]);
    for (dimension, expected) in [(1, "sound"), (2, "periodic")] {
        let file = format!("{file}$Periodic\n1\n{dimension} 2 1\n1\n2 1\n$EndPeriodic\n");
        assert_eq!(verdict_of(Mesh::parse(file.as_bytes())), expected);
    }
}
