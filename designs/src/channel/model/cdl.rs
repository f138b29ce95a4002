//! The clustered delay line (CDL) models of 3GPP TR 38.901 §7.7.1.

mod panel;
mod route;
mod tables;

use rand::Rng;

pub(crate) use panel::Antennas;
pub use panel::{Panel, Pattern};
pub(crate) use tables::*;

use super::rays::{LinkScale, Ray, Tap};

/// Draws a tap for each cluster, for a receiver that moves toward the azimuth `heading`.
pub(crate) fn draw(
    table: &CdlTable,
    link: LinkScale,
    [receiver, transmitter]: [Antennas; 2],
    heading: f64,
    rng: &mut impl Rng,
) -> Vec<Tap> {
    let ray = |route: route::Route| {
        let (gains, power) =
            (route.gains(receiver, transmitter), route.power(receiver, transmitter));
        Ray::new(gains, power, link.max_doppler * route.doppler(heading))
    };
    let mut taps: Vec<Tap> = (table.clusters.iter())
        .map(|cluster| Tap {
            delay: cluster.delay * link.delay_spread,
            rays: route::scattered(table, cluster, rng).into_iter().map(ray).collect(),
        })
        .collect();
    if let Some(power) = table.line_of_sight {
        taps[0].rays.insert(0, ray(route::direct(power, &table.clusters[0])));
    }
    taps
}
