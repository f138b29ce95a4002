//! A built program: an ELF file, whose section `.kernels` describes the kernels in JSON.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use elf::ElfBytes;
use elf::endian::LittleEndian;
use serde_json::{Value, json};

use super::signature::{Parameter, Signature};
use crate::hetero::map::{LAUNCH, MAX_ARGUMENTS, PROGRAM};

/// Changes with the records that the driver and the cores share.
const VERSION: u64 = 1;
/// The name under which the callers of the kernels are compiled.
pub(super) const GENERATED: &str = "<entries>";

#[derive(Debug)]
pub(in crate::hetero) struct Image {
    pub file: Vec<u8>,
    /// What is loaded at [`PROGRAM`].
    pub code: Vec<u8>,
    /// The bytes of local memory that the runtime's variables and the `local` ones take.
    pub local_bytes: u32,
    /// No work-item needs more stack than this.
    pub stack_bytes: u32,
    /// Each with the address of its entry.
    pub(super) kernels: Vec<(Signature, u32)>,
    /// The place in the source of the code from each address on.
    lines: BTreeMap<u32, Option<String>>,
}

/// The symbol of the function that calls a kernel.
pub(super) fn entry(index: usize) -> String {
    format!("__entry_{index}")
}

/// The text of the section `.kernels`.
pub(super) fn describe(kernels: &[Signature], stack_bytes: u64) -> String {
    let parameter = |Parameter { name, kind, scalar, lanes }: &Parameter| {
        json!([name, *kind as usize, scalar.map(|scalar| scalar.to_string()), lanes])
    };
    let kernel = |Signature { name, parameters, has_barrier, required_group }: &Signature| {
        json!([name, Vec::from_iter(parameters.iter().map(parameter)), has_barrier, required_group])
    };
    json!([VERSION, stack_bytes, Vec::from_iter(kernels.iter().map(kernel))]).to_string()
}

impl Image {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let elf = ElfBytes::<LittleEndian>::minimal_parse(bytes)?;
        let header = |name: &str| -> Result<_> {
            elf.section_header_by_name(name)?.with_context(|| format!("it has no section {name}"))
        };
        let section = |name: &str| anyhow::Ok(elf.section_data(&header(name)?)?.0);
        let description: Value = serde_json::from_slice(section(".kernels")?)?;
        ensure!(description[0] == VERSION, "another version of Cyclane built it");
        let (_, stack_bytes, signatures): (u64, u32, Vec<Signature>) =
            serde_json::from_value(description)?;

        let (symbols, names) = elf.symbol_table()?.context("it has no symbols")?;
        let addresses: BTreeMap<&str, u64> = symbols
            .iter()
            .filter_map(|symbol| Some((names.get(symbol.st_name as usize).ok()?, symbol.st_value)))
            .collect();
        let kernel = |(index, signature): (usize, Signature)| {
            let address = *addresses.get(&*entry(index))? as u32;
            (signature.parameters.len() <= MAX_ARGUMENTS).then_some((signature, address))
        };
        let kernels: Option<Vec<_>> = signatures.into_iter().enumerate().map(kernel).collect();
        let kernels = kernels.filter(|all| !all.is_empty());
        let kernels = kernels.context("its list of kernels is damaged")?;

        let (code, local_bytes) = (section(".text")?.to_vec(), header(".local")?.sh_size as u32);
        ensure!(
            code.len() <= (LAUNCH - PROGRAM) as usize,
            "its code and constants have over 16 MiB"
        );
        let lines = lines(section(".debug_line")?).map_err(anyhow::Error::msg)?;
        Ok(Self { file: bytes.to_vec(), code, local_bytes, stack_bytes, kernels, lines })
    }

    /// The file and the line of the instruction at `pc`.
    pub fn line(&self, pc: u32) -> Option<String> {
        self.lines.range(..=pc).next_back()?.1.clone()
    }
}

/// The line of the first use of an undefined symbol, in a `file` that has kept its relocations.
pub(super) fn first_undefined_use(file: &[u8]) -> Option<String> {
    let elf = ElfBytes::<LittleEndian>::minimal_parse(file).ok()?;
    let (symbols, _) = elf.symbol_table().ok()??;
    let is_undefined = |index: u32| {
        index != 0 && symbols.get(index as usize).is_ok_and(|symbol| symbol.is_undefined())
    };
    let header = elf.section_header_by_name(".rela.text").ok()??;
    let first = elf.section_data_as_relas(&header).ok()?.find(|place| is_undefined(place.r_sym))?;
    Image::parse(file).ok()?.line(first.r_offset as u32)
}

/// Reads the table of the one unit that has one: the user's source.
fn lines(section: &[u8]) -> gimli::Result<BTreeMap<u32, Option<String>>> {
    let table = gimli::DebugLine::new(section, gimli::LittleEndian);
    let mut rows = table.program(gimli::DebugLineOffset(0), 4, None, None)?.rows();
    let mut lines = BTreeMap::new();
    while let Some((header, row)) = rows.next_row()? {
        let file = match row.file(header).map(gimli::FileEntry::path_name) {
            Some(gimli::AttributeValue::String(name)) => name.to_string_lossy(),
            _ => GENERATED.into(),
        };
        // Code that belongs to no one line counts with that before it.
        if row.end_sequence() || file == GENERATED {
            lines.insert(row.address() as u32, None);
        } else if let Some(line) = row.line() {
            lines.insert(row.address() as u32, Some(format!("{file}:{line}")));
        }
    }
    Ok(lines)
}
