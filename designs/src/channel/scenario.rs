//! Workloads that are generated from a few settings and a seed.

#[cfg(test)]
mod tests;

use cyclane_accel::check_range;
use ndarray::{Array2, Array4};
use num_complex::Complex64;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::error::{Error, check_quantity};
use super::limits::{MAX_DELAY, MAX_SAMPLES};
use super::model::cdl::{self, Panel};
use super::model::rays::{self, LinkScale, Tap};
use super::model::tdl::{self, Correlation};
use super::model::{Family, Model, sinc, taps};
use super::ofdm::{self, SAMPLE_RATE};
use super::workload::{Needs, Shape, Workload, check_elements};

/// In metres a second.
const SPEED_OF_LIGHT: f64 = 299_792_458.0;
/// The channel's random stream. The antennas' waveforms use the streams from zero upwards.
const CHANNEL_STREAM: u64 = u64::MAX;
/// Over this much of a turn, a straight line stays within 5% of a ray.
const TURNS_BETWEEN_KNOTS: f64 = 0.1;
/// The phase lag that a short last segment may add, in turns. It is negligible beside that 5%.
const TURNS_OF_LAG: f64 = 0.001;

/// A 5G NR downlink to a moving receiver. The default is one slot of the published workload.
#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// The channel model.
    pub model: Model,
    /// The number of receive antennas.
    pub rx: usize,
    /// The number of transmit antennas.
    pub tx: usize,
    /// The number of samples in a slot.
    pub samples: usize,
    /// The number of slots.
    pub slots: usize,
    /// The number of knots in a slot. Faster fading needs more: see [`enough_knots`](Self::enough_knots).
    pub knots: usize,
    /// The number of taps, up to 256, or `None` for one tap a cluster as in the standard.
    ///
    /// Fewer taps than clusters keep the strongest clusters. More taps split the clusters, the
    /// strongest first: a cluster's rays are dealt over its own tap and new ones at the nearest
    /// unused delays. The total power stays one either way.
    pub taps: Option<usize>,
    /// The length of a sinc filter that gives each tap its exact delay, from 4 to 32, or `None` to
    /// round delays to whole samples. It makes more taps, and [delays](Self::filter_delay) all.
    pub sinc: Option<usize>,
    /// The RMS delay spread, in seconds.
    pub delay_spread: f64,
    /// The receiver's speed, in metres a second.
    pub speed: f64,
    /// The carrier frequency, in hertz.
    pub carrier: f64,
    /// The samples in a second.
    pub sample_rate: f64,
    /// For a CDL model, the azimuth toward which the receiver moves, in degrees.
    pub heading: f64,
    /// For a CDL model, where the receive antennas stand.
    pub rx_panel: Panel,
    /// For a CDL model, where the transmit antennas stand.
    pub tx_panel: Panel,
    /// For a TDL model, how the receive antennas are correlated.
    pub rx_correlation: Correlation,
    /// For a TDL model, how the transmit antennas are correlated.
    pub tx_correlation: Correlation,
    /// The seed of the channel and of the data sent.
    pub seed: u64,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            model: Model::CdlB,
            rx: 2,
            tx: 32,
            samples: 122_880,
            slots: 1,
            knots: 2,
            taps: None,
            sinc: None,
            delay_spread: 300e-9,
            speed: 30.0 / 3.6,
            carrier: 3.5e9,
            sample_rate: SAMPLE_RATE,
            heading: 0.0,
            rx_panel: Panel::terminal(),
            tx_panel: Panel::base_station(),
            rx_correlation: Correlation::NONE,
            tx_correlation: Correlation::NONE,
            seed: 0,
        }
    }
}

impl Scenario {
    /// Generates the waveform and the channel, after checking every setting.
    pub fn workload(&self) -> Result<Workload, Error> {
        let (shape, taps) = self.draw()?;
        let input = ofdm::waveform(shape.tx, shape.slots * shape.samples, self.seed);
        Workload::with_rays(input, knots(&shape, &taps), taps, shape.slots)
    }

    /// Generates the channel for your own `input`, tx × (slots · S), whose shape takes the place of
    /// [`tx`](Self::tx) and [`samples`](Self::samples).
    pub fn apply_to(&self, input: Array2<Complex64>) -> Result<Workload, Error> {
        let (tx, samples) = (input.nrows(), Shape::slot_of(input.ncols(), self.slots)?);
        let (shape, taps) = Self { tx, samples, ..self.clone() }.draw()?;
        Workload::with_rays(input, knots(&shape, &taps), taps, shape.slots)
    }

    /// The [delays](Workload::delays) and the [coefficients](Workload::coefficients) alone.
    pub fn channel(&self) -> Result<(Vec<usize>, Array4<Complex64>), Error> {
        let (shape, taps) = self.draw()?;
        Ok((taps.iter().map(Tap::whole_delay).collect(), knots(&shape, &taps)))
    }

    /// What a kernel must have room for. It refuses sizes past their limits, and is quick at any size.
    pub fn needs(&self) -> Result<Needs, Error> {
        let shape = self.shape()?;
        // The taps' delays are the same for any antennas, so one place at each end will do.
        let [rx, tx] = [(self.rx, &self.rx_panel), (self.tx, &self.tx_panel)]
            .map(|(antennas, panel)| antennas.min(panel.slants.len().max(1)));
        let (rx_correlation, tx_correlation) = (Correlation::NONE, Correlation::NONE);
        let (_, taps) = Self { rx, tx, rx_correlation, tx_correlation, ..self.clone() }.draw()?;
        let delay = taps.iter().map(Tap::whole_delay).fold(0, usize::max);
        let rays = taps.iter().map(|tap| tap.rays.len()).max();
        Ok(Shape { taps: taps.len(), ..shape }.checked()?.needs(delay, rays))
    }

    /// The fewest knots in a slot between which straight lines stay within 5% of the fastest ray.
    pub fn enough_knots(&self) -> usize {
        let samples = self.samples.clamp(1, MAX_SAMPLES);
        let turns = |samples: usize| self.max_doppler() / self.sample_rate * samples as f64;
        let suffice = |&segments: &usize| {
            // Segments that do not divide the slot make the last one lag: see `knot_times`.
            let length = samples.div_ceil(segments);
            turns(length) <= TURNS_BETWEEN_KNOTS
                && turns(segments * length - samples) <= TURNS_OF_LAG
        };
        (1..samples).find(suffice).unwrap_or(samples) + 1
    }

    /// The Doppler shift of a ray that the receiver meets head on, in hertz.
    pub fn max_doppler(&self) -> f64 {
        self.speed / SPEED_OF_LIGHT * self.carrier
    }

    /// The samples by which the [sinc filter](Self::sinc) delays every path.
    pub fn filter_delay(&self) -> usize {
        self.sinc.map_or(0, sinc::latency)
    }

    /// Its sizes, before the sinc filter makes more taps.
    fn shape(&self) -> Result<Shape, Error> {
        let Self { rx, tx, slots, samples, knots, .. } = *self;
        let count = self.taps.unwrap_or(self.model.clusters());
        check_range("taps", count, 1..=taps::MAX_COUNT)?;
        check_range("sinc", self.sinc.unwrap_or(4), 4..=32)?;
        Shape { rx, tx, taps: count, slots, samples, knots }.checked()
    }

    fn draw(&self) -> Result<(Shape, Vec<Tap>), Error> {
        let shape = self.shape()?;
        let mut taps = taps::fit(self.clusters()?, shape.taps);
        rays::normalise(&mut taps);
        if let Some(length) = self.sinc {
            taps = sinc::spread(&taps, length);
        }
        Ok((Shape { taps: taps.len(), ..shape }.checked()?, taps))
    }

    fn clusters(&self) -> Result<Vec<Tap>, Error> {
        let (link, model, usual) = (self.link()?, self.model, Self::default());
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream(CHANNEL_STREAM);
        let check_rays = |each: usize| {
            check_elements("rays", &[self.rx, self.tx, model.clusters(), each], "rx and tx")
        };
        match model.family() {
            Family::Cdl(table) => {
                if [&self.rx_correlation, &self.tx_correlation] != [&Correlation::NONE; 2] {
                    return Err(Error::NeedsTdl(model.to_string()));
                }
                check_rays(cdl::RAY_OFFSETS.len())?;
                self.rx_panel.check("rx").and(self.tx_panel.check("tx"))?;
                let heading = check_quantity("heading", self.heading, "degrees", -360.0..=360.0)?;
                let ends = [self.rx_panel.with(self.rx), self.tx_panel.with(self.tx)];
                Ok(cdl::draw(table, link, ends, heading, &mut rng))
            }
            Family::Tdl(_) => {
                let geometry = (&self.rx_panel, &self.tx_panel, self.heading);
                if geometry != (&usual.rx_panel, &usual.tx_panel, usual.heading) {
                    return Err(Error::NeedsCdl(model.to_string()));
                }
                check_rays(tdl::SINUSOIDS)?;
                let receiver = self.rx_correlation.mixer("rx", self.rx)?;
                let transmitter = self.tx_correlation.mixer("tx", self.tx)?;
                Ok(tdl::draw(&model.profile(), link, &[receiver, transmitter], &mut rng))
            }
        }
    }

    fn link(&self) -> Result<LinkScale, Error> {
        let rate = check_quantity("sample_rate", self.sample_rate, "Hz", 1e3..=1e11)?;
        // The widest spread whose clusters all fit the delay limit, to three digits.
        let longest = self.model.profile().iter().map(|path| path.delay).fold(0.0, f64::max);
        let widest = (MAX_DELAY - self.sinc.unwrap_or(0)) as f64 / rate / longest;
        let scale = 10.0_f64.powi(2 - widest.log10().floor() as i32);
        let widest = (widest * scale).floor() / scale;
        let spread = check_quantity("delay_spread", self.delay_spread, "s", 0.0..=widest)?;
        check_quantity("speed", self.speed, "m/s", 0.0..=1e5)?;
        check_quantity("carrier", self.carrier, "Hz", 1e6..=1e12)?;
        Ok(LinkScale { delay_spread: spread * rate, max_doppler: self.max_doppler() / rate })
    }
}

fn knots(shape: &Shape, taps: &[Tap]) -> Array4<Complex64> {
    rays::sample(taps, shape.rx, shape.tx, &knot_times(shape))
}

/// The sample at which each knot is the true channel.
///
/// Interpolation weighs the slope by m + 1, so it reaches a knot on the last sample *before* that
/// knot's segment: knot k of slot s stands at s·S + k·L − 1. A slot's last knot is placed as the
/// next slot's first. If that cuts the last segment short, the channel there lags by fewer than K
/// samples, and is right again when the next slot starts.
fn knot_times(shape: &Shape) -> Vec<f64> {
    let segments = shape.knots - 1;
    (0..=shape.slots * segments)
        .map(|knot| knot / segments * shape.samples + knot % segments * shape.segment())
        .map(|first_sample| first_sample as f64 - 1.0)
        .collect()
}
