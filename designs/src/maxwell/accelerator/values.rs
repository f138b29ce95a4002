//! The values of the Maxwell solver's flags.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cyclane_accel::files;
use cyclane_import::text::decode;
use cyclane_ip::fabric::Topology;

use crate::maxwell::{Material, Mesh, ReferenceElement, Source};

pub const FIELD_NAMES: [&str; 6] = ["Hx", "Hy", "Hz", "Ex", "Ey", "Ez"];
pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];

/// Above what the most elements take in either format.
const LARGEST_MESH_FILE: u64 = 1 << 32;
const LARGEST_LIST_FILE: u64 = 1 << 20;

pub fn material(text: &str) -> Result<(String, Material)> {
    let mut material = Material::default();
    let Material { permittivity, permeability, conductivity, magnetic_conductivity } =
        &mut material;
    let keys = [
        ("eps", permittivity),
        ("mu", permeability),
        ("sigma", conductivity),
        ("sigma-m", magnetic_conductivity),
    ];
    Ok((assign(text, keys)?, material))
}

pub fn source(text: &str) -> Result<(String, Source)> {
    let mut source = Source::default();
    let Source { electric: [jx, jy, jz], magnetic: [mx, my, mz], waveform } = &mut source;
    let keys = [
        ("jx", jx),
        ("jy", jy),
        ("jz", jz),
        ("mx", mx),
        ("my", my),
        ("mz", mz),
        ("frequency", &mut waveform.frequency),
        ("delay", &mut waveform.delay),
        ("width", &mut waveform.width),
    ];
    let region = assign(text, keys)?;
    ensure!(
        [source.electric, source.magnetic] != [[0.0; 3]; 2],
        "it has no current; give one such as jz=1"
    );
    Ok((region, source))
}

/// Reads `REGION:key=value,…` into `keys`, and returns the region. Without one it is `all`.
fn assign<const N: usize>(text: &str, mut keys: [(&str, &mut f64); N]) -> Result<String> {
    let (region, pairs) = text.rsplit_once(':').unwrap_or(("all", text));
    let known = keys.each_ref().map(|(key, _)| *key).join(", ");
    for pair in pairs.split([',', ';']).map(str::trim) {
        let (key, value) =
            pair.split_once('=').with_context(|| format!("{pair:?} is no KEY=NUMBER"))?;
        let place = keys
            .iter_mut()
            .find(|(own, _)| own.eq_ignore_ascii_case(&key.trim().replace('_', "-")));
        *place.with_context(|| format!("{key:?} is none of {known}"))?.1 = number(value)?;
    }
    Ok(region.trim().to_owned())
}

fn number(text: &str) -> Result<f64> {
    text.trim().parse().ok().with_context(|| format!("{text:?} is no number"))
}

/// An axis, and perhaps a position on it.
pub fn slice(text: &str) -> Result<(usize, Option<f64>)> {
    let (axis, position) = text.split_once('=').map_or((text, None), |(axis, at)| (axis, Some(at)));
    Ok((index_of(axis, &AXIS_NAMES)?, position.map(number).transpose()?))
}

pub fn field(text: &str) -> Result<usize> {
    index_of(text, &FIELD_NAMES)
}

fn index_of(text: &str, names: &[&str]) -> Result<usize> {
    let index = names.iter().position(|name| name.eq_ignore_ascii_case(text.trim()));
    index.with_context(|| format!("{text:?} is none of {}", names.join(", ")))
}

pub fn mesh(path: &Path, element: &ReferenceElement) -> Result<Mesh> {
    ensure!(path.is_file() || !path.exists(), "{} is no ordinary file", path.display());
    Mesh::parse_for(&files::read(path, LARGEST_MESH_FILE)?, element)
        .with_context(|| path.display().to_string())
}

/// The topology that `text` names, lists, or names the file of. Some say how many boards there are.
pub fn topology(text: &str, boards: Option<usize>) -> Result<Topology> {
    let name = text.trim().to_lowercase();
    let count = || boards.with_context(|| format!("a {name} needs --boards"));
    let topology = match (name.as_str(), name.strip_prefix("torus:")) {
        ("ring", _) => Topology::ring(count()?)?,
        ("clique", _) => Topology::clique(count()?)?,
        ("torus", _) => {
            let boards = count()?;
            let height = (1..=boards.isqrt().min(1 << 10))
                .rfind(|&side| boards.is_multiple_of(side))
                .unwrap_or(1);
            Topology::torus(boards / height, height)?
        }
        (_, Some(size)) => {
            let sides =
                size.split_once(['x', '×']).map(|(width, height)| (width.parse(), height.parse()));
            let Some((Ok(width), Ok(height))) = sides else { bail!("write a torus as torus:3x3") };
            Topology::torus(width, height)?
        }
        _ if Path::new(text).is_file() => {
            let bytes = files::read(Path::new(text), LARGEST_LIST_FILE)?;
            // A comment may hold any bytes, and a link with a malformed one is refused.
            let list = decode(&bytes).unwrap_or_else(|error| error.into_lossy().into());
            list.parse().with_context(|| text.to_owned())?
        }
        _ if name.contains(':') => text.parse()?,
        _ => bail!(
            "{text:?} is none of ring, torus, torus:WxH, clique and host, no list of links, and no file"
        ),
    };
    let joined = topology.boards();
    let boards = boards.unwrap_or(joined);
    ensure!(
        boards <= joined,
        "it is disconnected: its links join only {joined} of the {boards} boards"
    );
    ensure!(boards == joined, "it joins {joined} boards, but --boards is {boards}");
    Ok(topology)
}
