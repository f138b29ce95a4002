//! The data of Hesthaven and Warburton's `nodal-dg`, and the published figures.

use std::fs;
use std::path::PathBuf;

use cyclane_designs::maxwell::{
    self, Conditions, Fields, Kernels, Mesh, Problem, Schedule, Settings, cavity, relative_error,
};
use cyclane_sim::Engine;

use crate::Case;

fn read(name: &str) -> String {
    let folder = std::env::var_os("CYCLANE_REFERENCE_DATA").expect("CYCLANE_REFERENCE_DATA is set");
    fs::read_to_string(PathBuf::from(folder).join("maxwell").join(name)).unwrap()
}

fn problem(mesh: &str, order: usize) -> Problem {
    Problem::new(Mesh::parse(read(&format!("{mesh}.neu")).as_bytes()).unwrap(), order).unwrap()
}

fn columns<const N: usize>(name: &str, first: usize) -> Vec<[f64; N]> {
    let row = |line: &str| {
        let cells = Vec::from_iter(line.split(',').skip(first));
        std::array::from_fn(|column| cells[column].parse().unwrap())
    };
    read(name).lines().skip(1).map(row).collect()
}

/// The rows of the error table that are `wanted`, each with its largest and its L2 error.
fn table(wanted: impl Fn(&str, usize) -> bool) -> Vec<(Case, [f64; 2])> {
    let (text, rows) = (read("cavity_errors.csv"), columns("cavity_errors.csv", 3));
    let meshes = text.lines().skip(1).map(|line| line.split(',').next().unwrap());
    let case = |(mesh, [order, time, steps, max, l2]): (&str, [f64; 5])| {
        let problem = problem(mesh, order as usize);
        let schedule = Schedule { step: time / steps, steps: steps as u64, kernels: Kernels::Both };
        (Case { start: cavity::start(&problem), problem, schedule }, [max, l2])
    };
    let cases = meshes.zip(rows).filter(|(mesh, row)| wanted(mesh, row[0] as usize)).map(case);
    Some(Vec::from_iter(cases)).filter(|cases| !cases.is_empty()).unwrap()
}

/// How far the errors of `fields` are from the table's, relatively.
fn deviations(case: &Case, fields: &[Fields], [max, l2]: [f64; 2]) -> [f64; 2] {
    let errors = cavity::errors(&case.problem, fields, case.schedule.final_time()).unwrap();
    println!(
        "order {}: L2 error {:e}, and {l2:e} in the table",
        case.problem.element().order(),
        errors.l2
    );
    [errors.max / max, errors.l2 / l2].map(|ratio| (ratio - 1.0).abs())
}

fn reference_meets(cases: Vec<(Case, [f64; 2])>) {
    for (case, expected) in cases {
        let fields = maxwell::reference(&case.problem, case.start.clone(), case.schedule);
        let deviations = deviations(&case, &fields, expected);
        assert!(deviations.iter().all(|&deviation| deviation < 1e-6), "{deviations:?}");
    }
}

fn hardware_meets(cases: Vec<(Case, [f64; 2])>) {
    for (case, expected) in cases {
        let (fields, _) = case.run(&case.settings(), Engine::Compiled, Conditions::default());
        assert!(deviations(&case, &fields, expected)[1] < 1e-4);
    }
}

#[test]
#[ignore = "needs the reference data"]
fn reference_data_of_nodes_right_hand_side_and_final_field() {
    let (problem, rhs) = (problem("cubeK86", 3), "cubeK86_N3_rhs.csv");
    let points: Vec<[f64; 3]> = columns(rhs, 0);
    assert_eq!(points.len(), problem.nodes());
    assert!(
        problem.points().flatten().zip(points.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-12)
    );
    let found = maxwell::right_hand_side(&problem, &columns(rhs, 3), 0.0);
    assert!(relative_error(&found, &columns(rhs, 9)) < 1e-12);
    let schedule = problem.schedule(0.75, Some(71)).unwrap();
    let found = maxwell::reference(&problem, cavity::start(&problem), schedule);
    assert!(relative_error(&found, &columns("cubeK86_N3_final.csv", 3)) < 1e-12);
}

/// On five elements, the mode is zero at every node of orders 1 and 2.
#[test]
#[ignore = "needs the reference data"]
fn reference_data_of_errors_on_small_meshes() {
    reference_meets(table(|mesh, order| {
        mesh == "cubeK5" && order > 2 || mesh == "cubeK86" && order < 5
    }));
}

#[test]
#[ignore = "needs the reference data"]
fn long_run_of_reference_data_of_the_other_errors() {
    reference_meets(table(|mesh, order| mesh == "cube" || mesh == "cubeK86" && order >= 5));
}

#[test]
#[ignore = "needs the reference data"]
fn reference_data_of_the_hardwares_error_on_five_elements() {
    hardware_meets(table(|mesh, order| mesh == "cubeK5" && order == 3));
}

#[test]
#[ignore = "needs the reference data"]
fn long_run_of_reference_data_of_the_hardwares_errors() {
    hardware_meets(table(|mesh, order| mesh == "cubeK86" && (2..=4).contains(&order)));
}

#[test]
#[ignore = "needs the reference data"]
fn long_run_of_reference_data_for_occupancy() {
    let problem = problem("cube", 3);
    let mut case = Case::new(cavity::start(&problem), problem, 1);
    let published = Settings { surface_unroll: 20, face_lanes: 1, ..case.settings() };
    for settings in [case.settings(), published] {
        let [volume, surface, joined] =
            [Kernels::Volume, Kernels::Surface, Kernels::Both].map(|kernels| {
                case.schedule.kernels = kernels;
                case.run(&settings, Engine::Compiled, Conditions::default()).1 as f64
                    / (5.0 * 1585.0)
            });
        let units = settings.operations_per_cycle().map(|units| units as f64);
        let occupancies = [15_840.0 / (units[0] * volume), 12_040.0 / (units[1] * surface)];
        println!("{units:?}: {occupancies:?} alone, and {joined} cycles joined");
        assert!(units[0] >= 792.0 && units[1] >= 301.0 && joined <= 50.0);
        assert!(occupancies.iter().all(|&occupancy| occupancy >= 0.9));
    }
}
