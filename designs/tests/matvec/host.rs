//! Meshes, dofmaps and colourings.

use std::collections::{BTreeMap, BTreeSet};

use cyclane_designs::matvec::*;
use ndarray::{Array1, Array2, Array3, Array4, array};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{reference_file, shape};

fn sharers(mesh: &Mesh, parts: fn(&Cell) -> [usize; 4]) -> Vec<Vec<usize>> {
    let mut sharers = BTreeMap::<usize, Vec<usize>>::new();
    for (index, cell) in mesh.cells().iter().enumerate() {
        parts(cell).iter().for_each(|&part| sharers.entry(part).or_default().push(index));
    }
    sharers.into_values().collect()
}

#[test]
fn every_size_is_a_sphere_with_eight_corners_in_four_colours() {
    for size in (1..=13).chain([48]) {
        let mesh = Mesh::cubed_sphere(size).unwrap();
        let (nodes, edges) = (sharers(&mesh, |cell| cell.nodes), sharers(&mesh, |cell| cell.edges));
        let cells = 6 * size * size;
        assert_eq!((mesh.cells().len(), edges.len(), nodes.len()), (cells, 2 * cells, cells + 2));
        assert!(edges.iter().all(|cells| cells.len() == 2));
        assert_eq!(nodes.iter().filter(|cells| cells.len() != 4).count(), 8);
        for cells in nodes {
            let colours = BTreeSet::from_iter(cells.iter().map(|&cell| mesh.cells()[cell].colour));
            assert!(colours.len() == cells.len() && colours.iter().all(|&colour| colour < 4));
        }
    }
}

#[test]
fn each_function_space_numbers_every_word_of_its_field() {
    let (mesh, levels) = (Mesh::cubed_sphere(3).unwrap(), 5);
    let (cells, edges, nodes) = (54, 108, 56);
    for (rows, words) in [
        (8, nodes * (levels + 1)),
        (12, edges * (levels + 1) + nodes * levels),
        (6, edges * levels + cells * (levels + 1)),
        (2, cells * (levels + 1)),
        (1, cells * levels),
    ] {
        let maps = mesh.dofmaps(shape(rows, 6, levels)).unwrap();
        let runs = maps.output().into_iter().flat_map(|&start| start..start + levels as u32);
        assert_eq!((BTreeSet::from_iter(runs).len(), maps.output_words()), (words, words));
        assert!(maps.input().rows().into_iter().all(|map| map[5] == map[4] + 1));
    }
    assert!(matches!(mesh.dofmaps(shape(7, 6, 5)), Err(Error::Space(7))));
}

/// Whether laying our cell 0 on their cell `seed`, turned by `turn`, unrolls into a numbering of all
/// cells, nodes and edges under which the two meshes are the same.
fn unrolls(ours: &Mesh, theirs: &[Vec<[usize; 4]>; 3], seed: usize, turn: usize) -> bool {
    let ([nodes, edges, links], sharers) = (theirs, sharers(ours, |cell| cell.edges));
    let mut names = [(); 3].map(|()| BTreeMap::new());
    let mut pending = vec![(0, seed, turn)];
    while let Some((own, other, turn)) = pending.pop() {
        if let Some(known) = names[0].insert(own, other) {
            if known != other {
                return false;
            }
            continue;
        }
        let cell = ours.cells()[own];
        for (side, their_side) in (0..4).map(|side| (side, (side + turn) % 4)) {
            let (edge, their_edge) = (cell.edges[side], edges[other][their_side]);
            for (kind, part, name) in
                [(1, cell.nodes[side], nodes[other][their_side]), (2, edge, their_edge)]
            {
                if *names[kind].entry(part).or_insert(name) != name {
                    return false;
                }
            }
            let next = sharers[edge].iter().sum::<usize>() - own;
            let their_next = links[other][their_side];
            let side_of = |edges: [usize; 4], edge| edges.iter().position(|&e| e == edge).unwrap();
            let turn = 4 + side_of(edges[their_next], their_edge)
                - side_of(ours.cells()[next].edges, edge);
            pending.push((next, their_next, turn % 4));
        }
    }
    names.map(|names| BTreeSet::from_iter(names.into_values()).len()) == [864, 866, 1728]
}

#[test]
#[ignore = "needs the reference data"]
fn reference_data_c12_has_the_connectivity_of_lfrics_mesh() {
    let file: serde_json::Value = serde_json::from_slice(&reference_file("mesh_C12.json")).unwrap();
    let theirs = ["global_face_nodes", "global_face_edges", "global_face_links"].map(|name| {
        let rows: Vec<[usize; 4]> = serde_json::from_value(file[name].clone()).unwrap();
        Vec::from_iter(rows.into_iter().map(|row| row.map(|number| number - 1)))
    });
    let ours = Mesh::cubed_sphere(12).unwrap();
    let is_corner =
        |&node: &usize| theirs[0].iter().filter(|cell| cell.contains(&node)).count() == 3;
    let corner_cells = (0..864).filter(|&cell| theirs[0][cell].iter().any(is_corner));
    let seeds = corner_cells.flat_map(|cell| (0..4).map(move |turn| (cell, turn)));
    // One for each rotation of a cube.
    assert_eq!(seeds.filter(|&(seed, turn)| unrolls(&ours, &theirs, seed, turn)).count(), 24);
    assert_eq!(ours.dofmaps(Shape::PUBLISHED).unwrap().colour_count(), 4);
}

#[test]
fn a_conflict_names_both_cells_and_the_word() {
    let refusal = |levels, first| {
        let (output, input) = (array![[1, 2], [20, 30], [9, 5]], Array2::ones((3, 1)));
        Dofmaps::new(output, input, Some(vec![7, 7, 7]), levels, first).map_err(|e| e.to_string())
    };
    assert!(refusal(3, 0).is_ok());
    let mend = "both have colour 7, but both add to word 5; give one another colour";
    assert_eq!(refusal(4, 0), Err(format!("cells 0 and 2 {mend}")));
    assert_eq!(refusal(4, 1), Err(format!("cells 1 and 3 {mend}")));
}

#[test]
fn conflicts_are_those_that_a_search_of_all_words_finds() {
    let (rng, mut refused) = (&mut ChaCha8Rng::seed_from_u64(1), 0);
    for _ in 0..300 {
        let levels = rng.random_range(1..5);
        let map = Array2::from_shape_simple_fn((6, 2), || rng.random_range(0..40_i64));
        let words = |cell| BTreeSet::from_iter(map.row(cell).iter().flat_map(|&w| w..w + levels));
        let clash = |colours: &[i64]| {
            let mut pairs = (0..6).flat_map(|a| (0..a).map(move |b| (a, b)));
            pairs.any(|(a, b)| colours[a] == colours[b] && !words(a).is_disjoint(&words(b)))
        };
        let maps = |colours| Dofmaps::new(map.clone(), map.clone(), colours, levels as usize, 0);
        let colours = Vec::from_iter((0..6).map(|_| rng.random_range(-2..2)));
        assert_eq!(maps(Some(colours.clone())).is_err(), clash(&colours));
        assert!(!clash(maps(None).unwrap().colours()));
        refused += usize::from(clash(&colours));
    }
    assert!((50..250).contains(&refused), "{refused}");
}

#[test]
fn cells_that_all_meet_get_a_colour_each() {
    let map = Array2::zeros((20_000, 2));
    assert_eq!(Dofmaps::new(map.clone(), map, None, 40, 0).unwrap().colour_count(), 20_000);
}

#[test]
fn arrays_that_do_not_belong_together_are_refused() {
    let maps = |output, first| Dofmaps::new(output, array![[1], [4]], None, 3, first);
    let fields = |input, output| {
        let (maps, matrix) = (maps(array![[0], [9]], 0)?, Array4::zeros((2, 3, 1, 1)));
        Workload::mapped(maps, matrix, Array1::zeros(input), Array1::zeros(output))
    };
    assert!(fields(7, 12).is_ok());
    let dense = Workload::dense(Array4::zeros((2, 3, 4, 5)), Array3::zeros((2, 3, 4)));
    for (error, words) in [
        (dense.err(), "[2, 3, 4], but must be cells × columns × levels, which is [2, 4, 3]"),
        (fields(6, 12).err(), "the input field has 6 words, but its dofmap reaches over 7"),
        (fields(7, 11).err(), "the output field has 11 words"),
        (maps(array![[1], [0]], 1).err(), "cell 2 has 0 in the output dofmap"),
        (maps(array![[1], [i64::MAX]], 1).err(), "past the limit"),
        (maps(array![[1]], 1).err(), "the input dofmap has the shape [2, 1]"),
        (Workload::seeded(Shape::PUBLISHED, 1 << 20, 1).err(), "past the limit"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let read = |text: &str| Dofmaps::from_csv(text.as_bytes(), 2, 1).map_err(|e| e.to_string());
    let clean = "cell,colour,map1_1,map1_2,map2_1\n1,5,1,2,1\n2,3,2,7,3\n";
    let expected = Dofmaps::new(array![[1, 2], [2, 7]], array![[1], [3]], Some(vec![5, 3]), 2, 1);
    let expected = Ok(expected.unwrap());
    for text in [
        clean.to_owned(),
        format!(
            "\u{feff}Maps, of \"C48\n\n{}",
            clean.replace(',', " ; ").replace('\n', "\r\n;;\r\n")
        ),
        format!("# {}", clean.to_uppercase().replace(',', "\t").replace('\n', "\r")),
        clean.replace(',', "   ").replace('\n', "\n  "),
        ",MAP2_1,\"Color\",map1_2,map1_1,cell\n0,3,3,7.0,2.00e+00,2,\n# note\n1,1,5,2,1,1".into(),
    ] {
        assert_eq!(read(&text), expected, "{text}");
    }
    for (text, words) in [
        (clean.replace("map1_", "m"), "no header"),
        (clean.replace("map1_2", "map1_3"), "no column map1_2"),
        (clean.replace("cell", "colour"), "colour twice"),
        (format!("title\n{}", clean.replace('7', "7.5")), "line 4 has \"7.5\" for map1_2"),
        (clean.replace("\n2", "\n\n# note\n#N/A"), "line 5 has \"#N/A\" for cell"),
        (clean.replace('7', "7.000"), "write a whole number"),
        (clean.replace("7,3", "7"), "line 3 has \"\" for map2_1"),
        (clean.replace("7,3", "7,3,4"), "line 3 has 6 values"),
        (clean.replace("\n2", "\n1"), "cell 1 where cell 2 is due"),
        (clean.replace(",3,", ",5,"), "cells 1 and 2 both have colour 5"),
        ("map1_1,map2_1".into(), "no line of numbers"),
    ] {
        let message = read(&text).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn no_line_or_column_of_a_table_is_lost() {
    let read = |text: &str| Dofmaps::from_csv(text.as_bytes(), 2, 1).map_err(|e| e.to_string());
    let quoted = read("map1_1,map2_1,note\n1,1,\"a\n3,3,b\n").unwrap_err();
    assert!(quoted.contains("line 2 has a quote"), "{quoted}");
    let conflict = read("cell,colour,map1_1,map2_1\n1,1,1,1\n2,1,1,3\n").unwrap_err();
    assert_eq!(read("cells,colours,map1_1,map2_1\n1,1,1,1\n2,1,1,3\n").unwrap_err(), conflict);
    let clean = read("map1_1,map2_1\n1,1\n3,3\n").unwrap();
    assert_eq!(
        read("# map1_* is W2, map2_* is W3\nmap1_1,\tmap2_1\n1,\t1\n3,\t3\n").unwrap(),
        clean
    );
}
