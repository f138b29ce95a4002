//! `cyclane run maxwell`, and its export.

use std::fs;

use crate::Folder;

const TINY: &str = "maxwell --cube 1 --scale 0.5 --order 1 --final-time 0.02";

#[test]
fn a_run_reports_and_writes_its_fields_and_a_slice() {
    let folder = Folder::new();
    fs::write(
        folder.path("pair.msh"),
        include_str!("../../designs/tests/maxwell/meshes/pair-4.1.msh"),
    )
    .unwrap();
    let report = folder.json(
        "run maxwell --mesh pair.msh --order 1 --final-time 0.01 --material 9:eps=2,sigma=1 --source AIR:jz=1 \
         --engine interpreted --output fields.vtu --plot slice.png --slice y=0.25 --field ez,hx",
    );
    assert_eq!(
        (&report["matches_reference"], &report["mended_elements"]),
        (&true.into(), &1.into())
    );
    assert!(report["l2_error_ez"].is_null() && report["final_energy"].as_f64().unwrap() > 0.0);
    assert!(
        ["volume_occupancy", "surface_occupancy"]
            .iter()
            .all(|key| report[key].as_f64().unwrap() > 0.0)
    );
    assert_eq!(folder.names(), ["fields.vtu", "pair.msh", "slice.png"]);
    let vtu = fs::read(folder.path("fields.vtu")).unwrap();
    assert!(String::from_utf8_lossy(&vtu).contains(r#"NumberOfPoints="8" NumberOfCells="2""#));
}

#[test]
fn the_report_counts_the_traffic_that_a_limited_memory_then_bounds() {
    let report = Folder::new().json(&format!(
        "run {TINY} --steps 1 --engine interpreted --dram-latency 1 --memory-bandwidth 16"
    ));
    let number = |key: &str| report[key].as_f64().unwrap();
    // An element's 4 nodes in and out, 4 words of geometry and 12 face nodes; and a word for the stage.
    assert!((number("bytes_per_element_stage") - 64.0 * (24.0 + 1.0 / 6.0)).abs() < 1e-9);
    assert!((96.0..130.0).contains(&number("cycles_per_element_stage")), "{report}");
}

#[test]
fn each_board_is_exported() {
    let folder = Folder::new();
    let report = folder.json(&format!(
        "export {TINY} --topology n0:acl0:ch0-n1:acl0:ch1 --testbench-cycles 0 --out out"
    ));
    assert_eq!(report["tops"], serde_json::json!(["maxwell_board0_top", "maxwell_board1_top"]));
    assert!(
        fs::read_to_string(folder.path("out/maxwell.h"))
            .unwrap()
            .contains("MAXWELL_HALO_FACES_OFFSET")
    );
}

#[test]
fn bad_input_is_refused() {
    let folder = Folder::new();
    fs::write(
        folder.path("cut.neu"),
        &include_str!("../../designs/tests/maxwell/meshes/pair.neu")[..400],
    )
    .unwrap();
    let link = "--topology n0:acl0:ch0-n1:acl0:ch0";
    for (flags, words) in [
        ("--mesh cut.neu", &["--mesh", "cut.neu", "cut off"][..]),
        ("--mesh absent.neu", &["cannot read absent.neu"]),
        ("--order 7", &["--order", "1 to 6"]),
        ("--cube 1000", &["--cube", "16777216"]),
        ("--cube 130 --order 6", &["--order", "134217728"]),
        ("--cube 100 --order 1 --steps 2000000000", &["--steps", "1 to 1000000000"]),
        ("--source left:jz=1 --source LEFT:jx=1", &["--source", "replace that of \"left\""]),
        ("--scale 0", &["--scale"]),
        ("--cube 2 --steps 2", &["--steps", "unstable", "steps to the same time are safe"]),
        ("--steps 0", &["--steps"]),
        ("--final-time -1", &["--final-time"]),
        ("--material glass:eps=2", &["--material", "no region \"glass\"", "left"]),
        ("--material left:epsilon=2", &["--material", "eps, mu"]),
        ("--material left:mu=-1", &["--material", "permeability"]),
        ("--source left:frequency=1", &["--source", "no current"]),
        ("--slice z=2", &["--slice", "-1 to 1"]),
        ("--volume-unroll 3", &["--volume-unroll", "1, 2, 4, 5, 10, 20"]),
        ("--cube 1 --boards 7", &["--boards", "6 elements"]),
        ("--face-lanes 3", &["--face-lanes", "1 to 2"]),
        ("--dram-latency 0", &["--dram-latency", "from 1 to"]),
        ("--boards 2 --ppm 600", &["--ppm", "-500 to 500"]),
        ("--bit-error-rate 0.1", &["--bit-error-rate", "need links"]),
        ("--boards 2 --link-lanes 5", &["--link-lanes", "1 to 4"]),
        ("--boards 4 --topology star", &["--topology", "ring"]),
        ("--boards 4 --topology torus:3x3", &["joins 9 boards"]),
        (&format!("--boards 3 {link}"), &["--topology", "disconnected"]),
        (&format!("{link} --topology n2:acl0:ch0-n3:acl0:ch0"), &["disconnected", "n02:acl0"]),
    ] {
        folder.refuses(&format!("run maxwell {flags} --output fields.vtu"), words);
    }
}

#[test]
#[ignore = "needs meshio"]
fn meshio_reads_the_output() {
    let folder = Folder::new();
    folder.json("run maxwell --cube 1 --order 3 --volume-unroll 2 --surface-unroll 4 --final-time 1e-9 --engine interpreted --output out.vtu");
    let script = "
import meshio, numpy as np
mesh = meshio.read('out.vtu')
x, y, _ = mesh.points.T
assert np.allclose(mesh.point_data['E'][:, 2], np.sin(np.pi * x) * np.sin(np.pi * y), atol=1e-6)
corners = mesh.points[mesh.cells_dict['tetra']]
volumes = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6
assert len(volumes) == 6 * 27 and volumes.min() > 0 and np.isclose(volumes.sum(), 8)
assert set(mesh.cell_data['region'][0].flat) == {1, 2}
";
    folder.tool("tools-python", &["-c", script]);
}
