//! Runs of Yosys, kept between imports.
//!
//! The key is all that a run can see: Yosys's version, its arguments, and the files in its folder. The
//! user's sources, includes, macros and memory files are among those as this program has rewritten
//! them, so no change to either can meet a stale entry.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus, Output};
use std::{fs, io};

use blake3::{Hash, Hasher};
use cyclane_hdl::tool::cache::{self, CacheEntry};
use cyclane_hdl::tool::{self, ToolError};

/// Runs Yosys in `folder`, or puts there what such a run has left before. A new run is kept if
/// `is_closed` says that it has read nothing outside the folder.
pub fn attempt_cached(
    folder: &Path,
    arguments: &[&str],
    is_closed: impl FnOnce(&Output) -> bool,
) -> Result<Output, ToolError> {
    let run = || tool::attempt(super::command(folder).args(arguments));
    let Some(cache) = cache::folder() else { return run() };
    let version = tool::run(Command::new("yosys").arg("-V"))?;
    let mut key = Hasher::new();
    key.update(format!("{FORMAT:?} {version:?} {arguments:?}").as_bytes());
    let before = hashes(folder)?;
    before.iter().for_each(|file| _ = key.update(format!("{file:?}").as_bytes()));
    let entry = CacheEntry { folder: &cache, kind: "import", key: key.finalize() };
    if let Some(output) = entry.read().and_then(|packed| unpack(&packed, folder)) {
        return Ok(output);
    }
    let output = run()?;
    // Yosys does not notice a full disk, and leaves its files cut short.
    let has_room = || {
        tempfile::tempfile_in(folder)
            .and_then(|mut it| io::Write::write_all(&mut it, &[0; 1 << 16]))
    };
    if matches!(output.status.code(), Some(0 | 1)) && is_closed(&output) && has_room().is_ok() {
        let _ = pack(&output, folder, &before).and_then(|packed| entry.write(&packed));
    }
    Ok(output)
}

/// An entry is a list of parts, each after its length, and all compressed: the exit code, standard
/// output, standard error, and the name and the bytes of each file that the run has written.
const FORMAT: &str = "1";

fn hashes(folder: &Path) -> io::Result<BTreeMap<OsString, Hash>> {
    let hash = |file: io::Result<fs::DirEntry>| {
        let file = file?;
        Ok((
            file.file_name(),
            Hasher::new().update_reader(fs::File::open(file.path())?)?.finalize(),
        ))
    };
    fs::read_dir(folder)?.map(hash).collect()
}

fn pack(output: &Output, folder: &Path, before: &BTreeMap<OsString, Hash>) -> io::Result<Vec<u8>> {
    let mut parts = Vec::new();
    let mut add = |part: &[u8]| {
        parts.extend((part.len() as u64).to_le_bytes());
        parts.extend_from_slice(part);
    };
    add(&[u8::from(!output.status.success())]);
    add(&output.stdout);
    add(&output.stderr);
    for (name, hash) in hashes(folder)? {
        if before.get(&name) != Some(&hash) {
            add(name.as_encoded_bytes());
            add(&fs::read(folder.join(name))?);
        }
    }
    u32::try_from(parts.len()).map_err(io::Error::other)?;
    Ok(lz4_flex::compress_prepend_size(&parts))
}

fn unpack(packed: &[u8], folder: &Path) -> Option<Output> {
    let parts = lz4_flex::decompress_size_prepended(packed).ok()?;
    let mut rest = &parts[..];
    let mut next = || {
        let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
        rest.split_off(..usize::try_from(length).ok()?)
    };
    let status = if next()? == [0] { ExitStatus::default() } else { failure() };
    let output = Output { status, stdout: next()?.to_vec(), stderr: next()?.to_vec() };
    while let Some(name) = next() {
        fs::write(folder.join(str::from_utf8(name).ok()?), next()?).ok()?;
    }
    Some(output)
}

/// The exit code 1.
fn failure() -> ExitStatus {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::from_raw(1 << 8);
    #[cfg(windows)]
    return std::os::windows::process::ExitStatusExt::from_raw(1);
}
