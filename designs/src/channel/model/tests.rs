use std::path::Path;

use serde_json::{Value, json};

use super::*;

fn read(name: &str) -> String {
    let folder = std::env::var_os("CYCLANE_REFERENCE_DATA");
    let folder = folder.expect("CYCLANE_REFERENCE_DATA must name the reference data's folder");
    let path = Path::new(&folder).join("tr38901").join(name);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"))
}

#[test]
#[ignore = "needs CYCLANE_REFERENCE_DATA"]
fn models_match_reference_data() {
    for model in Model::ALL {
        let text = read(&format!("{}.json", model.to_string().to_uppercase()));
        let theirs: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(theirs["num_clusters"], json!(model.clusters()));

        let (mut rows, line_of_sight): (Vec<Vec<f64>>, _) = match model.family() {
            Family::Cdl(table) => {
                let s = table.spreads;
                let keys = ["cASD", "cASA", "cZSD", "cZSA", "xpr"];
                let ours = [s.aod, s.aoa, s.zod, s.zoa, table.cross_polarisation];
                assert_eq!(keys.map(|key| theirs[key].as_f64()), ours.map(Some), "{model}");
                let rows = table.clusters.iter().map(|c| (c.delay, c.power, c.angles));
                let rows = rows.map(|(d, p, a)| vec![d, p, a.aod, a.aoa, a.zod, a.zoa]);
                (rows.collect(), table.line_of_sight)
            }
            Family::Tdl(table) => {
                (table.taps.iter().map(|&(d, p)| vec![d, p]).collect(), table.line_of_sight)
            }
        };
        // Their line of sight is a row of its own.
        assert_eq!(theirs["los"], u8::from(line_of_sight.is_some()));
        if let Some(power) = line_of_sight {
            rows.insert(0, rows[0].clone());
            rows[0][1] = power;
        }
        let keys = ["delays", "powers", "aod", "aoa", "zod", "zoa"];
        for (index, key) in keys[..rows[0].len()].iter().enumerate() {
            let column: Vec<f64> = serde_json::from_value(theirs[key].clone()).unwrap();
            let ours: Vec<f64> = rows.iter().map(|row| row[index]).collect();
            assert_eq!(ours, column, "{model} {key}");
        }
    }
}

#[test]
#[ignore = "needs CYCLANE_REFERENCE_DATA"]
fn ray_offsets_match_reference_data() {
    let text = read("ray_offsets.csv");
    let offset = |line: &str| line.split_once(',').unwrap().1.parse().unwrap();
    let theirs: Vec<f64> = text.lines().skip(1).map(offset).collect();
    assert_eq!(theirs, cdl::RAY_OFFSETS);
}
