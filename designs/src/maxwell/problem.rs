//! What is to be solved: a mesh, what fills it, and the currents that drive it.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use cyclane_accel::check_range;
use ndarray::ArrayView1;

use super::error::check_real;
use super::layout::WAVEFORMS;
use super::mesh::check_size;
use super::{Error, Mesh, ReferenceElement};

/// Hx, Hy, Hz, Ex, Ey and Ez at one node. Lists of them go element by element.
pub type Fields = [f64; 6];

/// What fills a region, in units in which the vacuum's permittivity and permeability are 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    /// ε.
    pub permittivity: f64,
    /// μ.
    pub permeability: f64,
    /// σ.
    pub conductivity: f64,
    /// σ*.
    pub magnetic_conductivity: f64,
}

/// The vacuum.
impl Default for Material {
    fn default() -> Self {
        Self { permittivity: 1.0, permeability: 1.0, conductivity: 0.0, magnetic_conductivity: 0.0 }
    }
}

impl Material {
    pub(super) fn impedance(self) -> f64 {
        (self.permeability / self.permittivity).sqrt()
    }
}

/// Current densities that are even over a region, and follow a waveform in time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Source {
    /// J, where the waveform is 1.
    pub electric: [f64; 3],
    /// M, where the waveform is 1.
    pub magnetic: [f64; 3],
    /// What both are multiplied by.
    pub waveform: Waveform,
}

/// cos(2π `frequency` τ) exp(−(τ / `width`)²), where τ = t − `delay`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waveform {
    /// In turns for each unit of time.
    pub frequency: f64,
    /// The time of the peak.
    pub delay: f64,
    /// Infinite for a wave that never ends.
    pub width: f64,
}

/// The constant 1.
impl Default for Waveform {
    fn default() -> Self {
        Self { frequency: 0.0, delay: 0.0, width: f64::INFINITY }
    }
}

impl Waveform {
    /// Its value at `time`.
    pub fn at(self, time: f64) -> f64 {
        let time = time - self.delay;
        (TAU * self.frequency * time).cos() * (-(time / self.width).powi(2)).exp()
    }
}

/// Maxwell's equations on a mesh with conducting walls. At first it holds a vacuum, and no sources.
///
/// ```text
/// μ ∂H/∂t = −curl E − (M + σ* H)        ε ∂E/∂t = curl H − (J + σ E)
/// ```
#[derive(Clone, Debug)]
pub struct Problem {
    mesh: Mesh,
    element: &'static ReferenceElement,
    materials: BTreeMap<u32, Material>,
    sources: BTreeMap<u32, Source>,
}

impl Problem {
    /// With polynomials of the degree `order` in each element.
    pub fn new(mesh: Mesh, order: usize) -> Result<Self, Error> {
        let element = ReferenceElement::of_order(order)?;
        check_size(mesh.elements().len(), element)?;
        Ok(Self { mesh, element, materials: BTreeMap::new(), sources: BTreeMap::new() })
    }

    /// Fills `region`, which is a name, a number, or `all`.
    pub fn fill(&mut self, region: &str, material: Material) -> Result<(), Error> {
        let Material { permittivity, permeability, conductivity, magnetic_conductivity } = material;
        check_real("a permittivity", permittivity, 1e-15..=1e15)?;
        check_real("a permeability", permeability, 1e-15..=1e15)?;
        check_real("a conductivity", conductivity, 0.0..=1e15)?;
        check_real("a magnetic conductivity", magnetic_conductivity, 0.0..=1e15)?;
        let regions = self.find(region)?;
        self.materials.extend(regions.into_iter().map(|region| (region, material)));
        Ok(())
    }

    /// Gives `region` this source, in place of any that it had.
    pub fn drive(&mut self, region: &str, source: Source) -> Result<(), Error> {
        for density in source.electric.into_iter().chain(source.magnetic) {
            check_real("a current density", density, -1e15..=1e15)?;
        }
        let Waveform { frequency, delay, width } = source.waveform;
        check_real("a frequency", frequency, 0.0..=1e18)?;
        check_real("a delay", delay, -1e15..=1e15)?;
        check_real("a pulse's width", width, 1e-18..=f64::INFINITY)?;

        let before = self.sources.clone();
        let regions = self.find(region)?;
        self.sources.extend(regions.into_iter().map(|region| (region, source)));
        let fits = check_range("the count of waveforms", self.waveforms().len(), 0..=WAVEFORMS);
        Ok(fits.inspect_err(|_| self.sources = before)?)
    }

    /// The mesh.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The reference element.
    pub fn element(&self) -> &'static ReferenceElement {
        self.element
    }

    /// The nodes of all elements.
    pub fn nodes(&self) -> usize {
        self.mesh.elements().len() * self.element.nodes()
    }

    /// Where each node is.
    pub fn points(&self) -> impl Iterator<Item = [f64; 3]> {
        (0..self.mesh.elements().len()).flat_map(move |element| {
            self.element.points.iter().map(move |&weights| self.mesh.point(element, weights))
        })
    }

    /// What fills `element`.
    pub fn material(&self, element: usize) -> Material {
        self.materials.get(&self.mesh.elements()[element].region).copied().unwrap_or_default()
    }

    /// What drives `element`.
    pub fn source(&self, element: usize) -> Option<Source> {
        self.sources.get(&self.mesh.elements()[element].region).copied()
    }

    /// The integral of (μ H² + ε E²) / 2.
    pub fn energy(&self, fields: &[Fields]) -> f64 {
        let of = |field: usize| {
            let inertia = |material: Material| match field {
                0..3 => material.permeability,
                _ => material.permittivity,
            };
            self.integrate_square(|node| fields[node][field], |at| inertia(self.material(at)))
        };
        (0..6).map(of).sum::<f64>() / 2.0
    }

    /// The integral of the square of a `value` at each node, with a `weight` for each element.
    pub(super) fn integrate_square(
        &self,
        value: impl Fn(usize) -> f64,
        weight: impl Fn(usize) -> f64,
    ) -> f64 {
        let (count, mass) = (self.element.nodes(), &self.element.mass);
        let mut values = vec![0.0; count];
        let integral = |element: usize| {
            values.iter_mut().zip(element * count..).for_each(|(own, node)| *own = value(node));
            let dot =
                |column: ArrayView1<f64>| column.iter().zip(&values).map(|(m, v)| m * v).sum();
            let weighted = mass.columns().into_iter().map(dot);
            let mean: f64 = weighted.zip(&values).map(|(sum, v): (f64, _)| v * sum).sum();
            mean * weight(element) * self.mesh.geometry(element).volume
        };
        (0..self.mesh.elements().len()).map(integral).sum()
    }

    /// The different waveforms of its sources.
    pub(super) fn waveforms(&self) -> Vec<Waveform> {
        let mut waveforms = Vec::new();
        for source in self.sources.values() {
            if !waveforms.contains(&source.waveform) {
                waveforms.push(source.waveform);
            }
        }
        waveforms
    }

    /// A name counts before a number, and an exact one before one in another case.
    fn find(&self, wanted: &str) -> Result<Vec<u32>, Error> {
        let regions = self.mesh.regions();
        type Rule<'a> = &'a dyn Fn(u32, &str) -> bool;
        let rules: [Rule<'_>; 4] = [
            &|_, name| name == wanted,
            &|_, name| name.to_lowercase() == wanted.to_lowercase(),
            &|number, _| wanted.parse() == Ok(number),
            &|_, _| wanted.eq_ignore_ascii_case("all"),
        ];
        let matches = rules.iter().map(|rule| {
            Vec::from_iter(regions.keys().copied().filter(|number| rule(*number, &regions[number])))
        });
        matches.into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
            let names = regions.keys().take(20).map(|&region| self.mesh.region_name(region));
            let known = Vec::from_iter(names).join(", ");
            Error::Region { wanted: wanted.to_owned(), known }
        })
    }
}
