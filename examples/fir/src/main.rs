//! An accelerator of one's own: a FIR filter in IEEE single precision, from memory to memory.

use std::io::Write;
use std::path::PathBuf;

use cyclane::accel::data::npy;
use cyclane::accel::flags::DramFlags;
use cyclane::accel::ndarray::{ArrayView1, Ix1};
use cyclane::accel::{check_range, prelude::*};
use cyclane::ip::axi::{Axi4, Bursts, Command, Widths, WriteWord, read_master, write_master};
use cyclane::ip::{dot, once};

fn main() -> std::process::ExitCode {
    cyclane::accel::main::<Fir>()
}

/// What it computes: `y[n]` is the sum of `taps[k] * x[n - k]`.
fn reference(taps: &[f32], x: &[f32]) -> Vec<f64> {
    let product = |(&tap, &x): (&f32, &f32)| f64::from(tap) * f64::from(x);
    (0..x.len()).map(|n| taps.iter().zip(x[..=n].iter().rev()).map(product).sum()).collect()
}

const MOST_TAPS: usize = 64;
const MOST_SAMPLES: usize = 1 << 27;

job_register_map! {
    mod reg {
        /// The address of the samples.
        SOURCE = setting(0x20, 32);
        /// The address of the results.
        TARGET = setting(0x24, 32);
        /// How many there are.
        SAMPLES = setting(0x28, 32);
        /// The coefficients, in single precision.
        TAPS = setting(0x100, 32).array(MOST_TAPS);
    }
}

const RULES: &[Rule] = &[
    Rule::Aligned(reg::SOURCE, 4),
    Rule::Aligned(reg::TARGET, 4),
    Rule::Within(reg::SAMPLES, 1..=MOST_SAMPLES as u64),
];

/// The datapath, which takes a sample in every cycle.
#[module]
fn filter(taps: Vec<Float>, x: Stream<Float>) -> Stream<Float> {
    let mut window = vec![x.data];
    for k in 1..taps.len() {
        let older = Reg::with_reset(Float::zero(Format::F32));
        when(x.fire(), || older.set(window[k - 1]));
        window.push(*older);
    }
    x.map(|_| (taps, window)).pipeline(|(taps, window)| dot(taps, window))
}

/// The control: a job reads the samples, filters them and writes the results.
#[hardware]
fn accelerator(file: &RegisterFile, tap_count: usize) {
    let job = JobControl::new(file, RULES);
    let setting = |field| job.latch(file.get(field));
    let float = |bits| Float::from_bits(Format::F32, bits);
    let taps = Vec::from_iter((0..tap_count).map(|k| float(setting(reg::TAPS.at(k)))));
    let [source, target, beats] = [reg::SOURCE, reg::TARGET, reg::SAMPLES].map(setting);

    let (port, written, takes_sample) = job.core.run(|| {
        let bursts = Bursts::new(Widths::new(32));
        let (read, x) = read_master(bursts, once(Command { address: source, beats }));
        let y = filter(taps, x.map(|word| float(word.data)));
        let words = y.map(|y| WriteWord::whole(y.bits()));
        let (write, written) =
            write_master(bursts, once(Command { address: target, beats }), words);
        (Axi4 { write, read }, written, x.fire())
    });
    written.ready.set(true);
    job.progress_when(takes_sample);
    job.finish_when(written.valid);
    output("m_axi", job.fence(port));
}

#[derive(clap::Args)]
struct Flags {
    /// The coefficients
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "0.25,0.5,0.25",
        allow_hyphen_values = true
    )]
    taps: Vec<f32>,
    /// The samples, as a vector in a .npy file [default: a chirp]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The length of the chirp
    #[arg(long, default_value_t = 100_000, conflicts_with = "input")]
    samples: usize,
    #[command(flatten)]
    dram: DramFlags,
}

struct Fir {
    taps: Vec<f32>,
    x: Vec<f32>,
    dram: DramSettings,
}

impl Accelerator for Fir {
    const NAME: &str = "fir";
    const ABOUT: &str = "A FIR filter in single precision";
    type Flags = Flags;
    type Output = Vec<f32>;

    fn new(flags: &Flags) -> Result<Self> {
        check_range("the number of --taps", flags.taps.len(), 1..=MOST_TAPS)?;
        check_range("samples", flags.samples, 1..=MOST_SAMPLES)?;
        let x = match &flags.input {
            Some(path) => npy::Reader::<Ix1>::open(path)?.floats()?.to_vec(),
            None => (0..flags.samples).map(|n| (1e-5 * (n * n) as f64).sin()).collect(),
        };
        let x = Vec::from_iter(x.into_iter().map(|x| x as f32));
        check_range("the length of --input", x.len(), 1..=MOST_SAMPLES)?;
        ensure!(
            x.iter().chain(&flags.taps).all(|v| v.is_finite()),
            "a sample or a tap is not finite"
        );
        Ok(Self { taps: flags.taps.clone(), x, dram: flags.dram.settings() })
    }

    fn netlist(&self, top: &str) -> Result<Netlist> {
        Ok(job::top(top, reg::MAP, |file| accelerator(file, self.taps.len()))?)
    }

    fn registers(&self) -> Vec<(&'static str, RegisterMap)> {
        vec![("s_axi_control", reg::MAP)]
    }

    /// The driver. Past `Board::new`, it would run on a real board as well.
    fn simulate(&self, host: Host<'_>) -> Result<Vec<f32>> {
        let mut board = Board::new(host, self.dram)?;
        let mut bytes = Vec::from_iter(self.x.iter().flat_map(|x| x.to_le_bytes()));
        let (samples, target) = (self.x.len() as u64, bytes.len() as u64);
        board.write_memory(0, &bytes)?;

        let taps = self.taps.iter().enumerate();
        let taps = taps.map(|(k, tap)| (reg::TAPS.at(k), tap.to_bits().into()));
        let places = [(reg::SOURCE, 0), (reg::TARGET, target), (reg::SAMPLES, samples)];
        JobDriver::new(reg::MAP, &mut board, RULES).run(taps.chain(places))?;

        board.read_memory(target, &mut bytes)?;
        Ok(bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word)).collect())
    }

    fn judge(&self, y: &Vec<f32>, cycles: u64) -> Verdict {
        // Each of a sum's operations rounds once, by at most 2⁻²⁴ of the sum of its terms' sizes.
        let [taps, x] =
            [&self.taps, &self.x].map(|all| Vec::from_iter(all.iter().map(|v| v.abs())));
        let bounds = reference(&taps, &x).into_iter().map(|size| 1e-6 * size + 1e-37);
        let errors =
            reference(&self.taps, &self.x).into_iter().zip(y).map(|(a, &b)| a - f64::from(b));
        Verdict::new(errors.zip(bounds).all(|(error, bound)| error.abs() <= bound))
            .with("cycles_per_sample", cycles as f64 / y.len() as f64)
    }

    fn write(&self, y: &Vec<f32>, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, ArrayView1::from(y))?)
    }
}

#[cfg(test)]
mod tests {
    use cyclane::accel::verify;

    use super::*;

    #[test]
    fn it_matches_its_reference_at_a_sample_a_cycle() -> Result<()> {
        let (_, verdict) = verify::<Fir>(&["--taps=1,-2,0.5,3,0.1", "--samples=4000"])?;
        assert_eq!(verdict.matches_reference, Some(true));
        assert!(verdict.json["cycles_per_sample"].as_f64() < Some(1.1));
        Ok(())
    }

    #[test]
    fn the_reference_tells_a_wrong_result() {
        let fir = Fir { taps: vec![1.0, 2.0], x: vec![1.0, 10.0], dram: DramSettings::default() };
        assert_eq!(fir.judge(&vec![1.0, 12.0], 1).matches_reference, Some(true));
        assert_eq!(fir.judge(&vec![1.0, 12.001], 1).matches_reference, Some(false));
    }
}
