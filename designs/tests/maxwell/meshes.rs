//! Mesh files.

use cyclane_designs::maxwell::{
    self, Material, Mesh, Problem, ReferenceElement, Tetrahedron, cavity,
};

/// Two tetrahedra on one face, in the regions 7, `air`, and 9, `hard glass`. The second is inverted.
const GAMBIT: &str = include_str!("meshes/pair.neu");
const GMSH_2: &str = include_str!("meshes/pair-2.2.msh");
const GMSH_4: &str = include_str!("meshes/pair-4.1.msh");

#[track_caller]
fn refuses(text: &str, words: &str) {
    let message = Mesh::parse(text.as_bytes()).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn every_format_gives_the_same_mesh_however_it_is_saved() {
    let mesh = Mesh::parse(GAMBIT.as_bytes()).unwrap();
    assert_eq!(
        Vec::from_iter(mesh.regions().clone()),
        [(7, "air".into()), (9, "hard glass".into())]
    );
    assert_eq!((mesh.elements().len(), mesh.mended(), mesh.vertices()[4]), (2, 1, [1.0; 3]));
    for text in [GAMBIT, GMSH_2, GMSH_4] {
        let wide =
            Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
        let forms = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("A title\n{}", text.replace('\n', " \n\n")),
        ];
        for form in forms.map(String::into_bytes).into_iter().chain([text.into(), wide]) {
            assert_eq!(Mesh::parse(&form).unwrap(), mesh);
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    for text in [GAMBIT, GMSH_2, GMSH_4] {
        (0..30).for_each(|end| refuses(&text[..end], ""));
        (30..text.trim_end().len()).for_each(|end| refuses(&text[..end], "cut off"));
    }
}

#[test]
fn faults_are_named() {
    refuses("solid cube", "it is no mesh");
    refuses(&GMSH_2.replace("50 1 1 1", "50 0.5 0.5 0"), "element 12 is flat");
    refuses(&GMSH_2.replace("50 1 1 1", "50 0.1 0.1 0.1"), "[11, 12] overlap");
    refuses(&GMSH_2.replace("50 1 1 1", "50 1 nan 1"), "element 12 has a vertex");
    refuses(
        &GMSH_2.replace("50 1 1 1", "50 1,0 1 1"),
        "line 16: \"1,0\" stands where a coordinate",
    );
    refuses(&GMSH_2.replace("50 1 1 1", "60 1 1 1"), "element 12 has the vertex 50");
    refuses(&GMSH_2.replace("50 1 1 1", "40 1 1 1"), "vertex 40 is given twice");
    refuses(&GMSH_2.replace("12 4 2", "12 5 2"), "element 12 is a hexahedron");
    refuses(&GMSH_2.replace(" 4 2 ", " 2 2 "), "no tetrahedra");
    refuses(&GMSH_4.replace("3 2 4 1", "3 2 11 1"), "element 12 is a curved tetrahedron");
    refuses(&GMSH_4.replace("4.1 0 8", "4.1 1 8"), "is binary");
    refuses(&GMSH_4.replace("4.1 0 8", "4 0 8"), "of version 4");
    refuses(&GAMBIT.replace("12  6  4", "12  5  6"), "element 12 is a wedge");
    assert!(Mesh::cube(0).is_err() && Mesh::cube(usize::MAX).is_err());
}

#[test]
fn parametric_nodes_are_read() {
    let old =
        GMSH_2.replace("Nodes", "ParametricNodes").replace("20 1 0 0", "20 1 0 0 2 1 0.5 0.25");
    let new = GMSH_4
        .replace("2 1 0 3", "2 1 1 3")
        .replace("\n0 0 0\n1 0 0\n0 1 0\n", "\n0 0 0 7 7\n1 0 0 8 7\n0 1 0 7 8\n");
    for text in [old, new] {
        assert_eq!(Mesh::parse(text.as_bytes()).unwrap(), Mesh::parse(GMSH_2.as_bytes()).unwrap());
    }
}

#[test]
fn a_size_past_a_limit_is_refused_by_its_count_alone() {
    refuses(&GMSH_2.replace("$Nodes\n5", "$Nodes\n99999999999"), "99999999999, past the limit");
    refuses(&GMSH_2.replace("$Elements\n3", "$Elements\n99999999999"), "past the limit");
    refuses(&GAMBIT.replace("5         2", "5  20000000"), "16777216, not 20000000");

    let (element, nodes) = (
        ReferenceElement::of_order(6).unwrap(),
        "at this order must be from 1 to 134217728, not 168000000",
    );
    let blocks = GMSH_4.replace("3 3 1 12", "3 2000001 1 12").replace("3 2 4 1", "3 2 4 1999999");
    for text in [blocks, GAMBIT.replace("5         2", "5   2000000")] {
        let message = Mesh::parse_for(text.as_bytes(), element).unwrap_err().to_string();
        assert!(message.contains(nodes), "{message}");
    }
    assert!(matches!(Mesh::cube_for(130, element), Err(maxwell::Error::Range(_))));
}

#[test]
fn inverted_elements_are_mended() {
    let cube = Mesh::cube(2).unwrap();
    let invert = |element: &Tetrahedron| {
        let mut element = *element;
        element.vertices.rotate_left(element.label % 4);
        element
    };
    let mended = Mesh::new(
        cube.vertices().to_vec(),
        cube.elements().iter().map(invert).collect(),
        cube.regions(),
    )
    .unwrap();
    assert_eq!((cube.mended(), mended.mended()), (0, 24));
    let [expected, found] = [cube, mended].map(|mesh| {
        let problem = Problem::new(mesh, 2).unwrap();
        let fields = maxwell::reference(
            &problem,
            cavity::start(&problem),
            problem.schedule(0.2, None).unwrap(),
        );
        cavity::errors(&problem, &fields, 0.2).unwrap().l2
    });
    assert!((found / expected - 1.0).abs() < 1e-10);
}

#[test]
fn regions_go_by_name_or_number() {
    let mut problem = Problem::new(Mesh::parse(GMSH_4.as_bytes()).unwrap(), 1).unwrap();
    let mut fill = |region: &str, permittivity| {
        problem.fill(region, Material { permittivity, ..Material::default() })
    };
    fill("7", 2.0).and(fill("Hard Glass", 3.0)).unwrap();
    let unknown = fill("metal", 1.0).unwrap_err().to_string();
    assert_eq!(unknown, r#"the mesh has no region "metal"; it has 7 ("air"), 9 ("hard glass")"#);
    assert!(fill("air", 0.0).is_err() && fill("air", f64::NAN).is_err());
    assert_eq!([0, 1].map(|element| problem.material(element).permittivity), [2.0, 3.0]);
}

#[test]
fn a_group_may_have_a_flag_that_it_does_not_count() {
    let uncounted = GAMBIT.replace("NFLAGS:          1", "NFLAGS:          0");
    assert_eq!(Mesh::parse(uncounted.as_bytes()).unwrap(), Mesh::parse(GAMBIT.as_bytes()).unwrap());
}
