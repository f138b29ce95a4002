//! The antenna arrays (TR 38.901 §7.3).

#[cfg(test)]
mod tests;

use std::f64::consts::TAU;

use cyclane_accel::{OutOfRange, check_range};
use num_complex::Complex64;

use crate::channel::error::check_quantity;
use crate::channel::limits::MAX_ANTENNAS;

/// A direction, in degrees: the azimuth from the x axis, and the zenith angle from the z axis.
#[derive(Clone, Copy, Debug)]
pub struct Direction {
    pub azimuth: f64,
    pub zenith: f64,
}

impl Direction {
    /// The x, y and z components (equation 7.5-23).
    pub fn unit_vector(self) -> [f64; 3] {
        let (azimuth, zenith) = (self.azimuth.to_radians(), self.zenith.to_radians());
        [zenith.sin() * azimuth.cos(), zenith.sin() * azimuth.sin(), zenith.cos()]
    }

    /// The same direction in local coordinates that face the azimuth `bearing`, within ±180°.
    pub fn seen_from(self, bearing: f64) -> Self {
        Self { azimuth: (self.azimuth - bearing + 180.0).rem_euclid(360.0) - 180.0, ..self }
    }
}

/// An upright grid of antennas, for a CDL model.
///
/// Each place of the grid has one antenna for each slant, and they are numbered together. The places
/// fill a row at a time, from the lowest, so any number of antennas works.
#[derive(Clone, Debug, PartialEq)]
pub struct Panel {
    /// The places in a row, or `None` for the smallest square that holds them all.
    pub columns: Option<usize>,
    /// The tilt of each of a place's one or two antennas from the vertical, in degrees.
    pub slants: Vec<f64>,
    /// The distance between columns, and that between rows, in wavelengths.
    pub spacing: [f64; 2],
    /// The azimuth that it faces, in degrees.
    pub bearing: f64,
    /// How each antenna's gain depends on the direction.
    pub pattern: Pattern,
}

/// The radiation pattern of one antenna.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Pattern {
    /// The same in every direction.
    Isotropic,
    /// That of Table 7.3-1: a beam 65° wide with 8 dBi, and 30 dB less behind.
    Sector,
}

impl Pattern {
    fn amplitude(self, Direction { azimuth, zenith }: Direction) -> f64 {
        let loss = |off_axis: f64| 12.0 * (off_axis / 65.0).powi(2);
        match self {
            Self::Isotropic => 1.0,
            Self::Sector => {
                10.0_f64.powf((8.0 - (loss(azimuth) + loss(zenith - 90.0)).min(30.0)) / 20.0)
            }
        }
    }
}

impl Panel {
    /// Isotropic pairs, slanted at ±45° and half a wavelength apart.
    pub fn base_station() -> Self {
        let slants = vec![45.0, -45.0];
        Self { columns: None, slants, spacing: [0.5; 2], bearing: 0.0, pattern: Pattern::Isotropic }
    }

    /// The same with vertical and horizontal antennas. Each is thus at 45° to every one of a base
    /// station, and no pair is blind to the line of sight.
    pub fn terminal() -> Self {
        Self { slants: vec![0.0, 90.0], ..Self::base_station() }
    }

    /// An error names the setting after its `end`, as in `rx_spacing`.
    pub(crate) fn check(&self, end: &str) -> Result<(), OutOfRange> {
        let name = |field| format!("{end}_{field}");
        check_range(&name("polarisations"), self.slants.len(), 1..=2)?;
        check_range(&name("columns"), self.columns.unwrap_or(1), 1..=MAX_ANTENNAS)?;
        for &slant in &self.slants {
            check_quantity(&name("slants"), slant, "degrees", -360.0..=360.0)?;
        }
        for spacing in self.spacing {
            check_quantity(&name("spacing"), spacing, "wavelengths", 0.0..=1e3)?;
        }
        check_quantity(&name("bearing"), self.bearing, "degrees", -360.0..=360.0).map(drop)
    }

    pub(crate) fn with(&self, count: usize) -> Antennas<'_> {
        Antennas { panel: self, count }
    }
}

/// A panel with a number of antennas.
#[derive(Clone, Copy)]
pub struct Antennas<'a> {
    panel: &'a Panel,
    count: usize,
}

impl Antennas<'_> {
    /// The θ and φ fields of each antenna of the first place, in polarisation model 2.
    pub fn fields(self) -> impl Iterator<Item = [f64; 2]> {
        let slants = self.panel.slants.iter().take(self.count).map(|slant| slant.to_radians());
        slants.map(|slant| [slant.cos(), slant.sin()])
    }

    /// The steering vector: each antenna's fields, times the phase of a plane wave at its position.
    pub fn response(self, direction: Direction) -> Vec<[Complex64; 2]> {
        let Panel { columns, ref slants, spacing: [across, up], bearing, pattern } = *self.panel;
        let places = self.count.div_ceil(slants.len());
        let columns = columns.unwrap_or((places as f64).sqrt().ceil() as usize);
        let direction = direction.seen_from(bearing);
        let ([_, y, z], amplitude) = (direction.unit_vector(), pattern.amplitude(direction));
        let fields: Vec<[f64; 2]> = self.fields().collect();
        let at = |place: usize| {
            let (row, column) = ((place / columns) as f64, (place % columns) as f64);
            let gain = Complex64::from_polar(amplitude, TAU * (y * across * column + z * up * row));
            fields.iter().map(move |fields| fields.map(|field| gain * field))
        };
        (0..places).flat_map(at).take(self.count).collect()
    }
}
