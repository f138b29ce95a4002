use super::*;

#[test]
fn a_sector_is_3_db_down_at_the_edge_of_its_beam_and_30_behind() {
    let panel = Panel { pattern: Pattern::Sector, bearing: 170.0, ..Panel::terminal() };
    for (azimuth, zenith, decibels) in
        [(170.0, 90.0, 8.0), (-157.5, 90.0, 5.0), (137.5, 57.5, 2.0), (-10.0, 90.0, -22.0)]
    {
        let field = panel.with(1).response(Direction { azimuth, zenith })[0][0];
        assert!((20.0 * field.norm().log10() - decibels).abs() < 1e-9, "{azimuth}, {zenith}");
    }
}

#[test]
fn the_grid_has_its_columns_and_spacings() {
    let slants = vec![0.0];
    let panel = Panel { columns: Some(3), slants, spacing: [0.25, 1.0], ..Panel::terminal() };
    let phases = |azimuth, zenith| panel.with(4).response(Direction { azimuth, zenith });
    let (one, i) = (Complex64::ONE, Complex64::I);
    for (found, expected) in
        [(phases(90.0, 90.0), [one, i, -one, one]), (phases(0.0, 60.0), [one, one, one, -one])]
    {
        assert!(found.iter().zip(expected).all(|(f, e)| (f[0] - e).norm() < 1e-12), "{found:?}");
    }
}
