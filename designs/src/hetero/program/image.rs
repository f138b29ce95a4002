//! A built program: an ELF file, whose section `.kernels` describes the kernels in JSON.

use std::collections::BTreeMap;

use elf::ElfBytes;
use elf::endian::LittleEndian;
use serde_json::{Value, json};

use super::signature::{Parameter, ParameterKind, Signature};
use crate::hetero::Scalar;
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

type Described = (String, Vec<(String, usize, Option<String>, usize)>, bool, Option<[usize; 2]>);

fn signature((name, parameters, has_barrier, required_group): Described) -> Option<Signature> {
    let parameter = |(name, kind, scalar, lanes): (String, usize, Option<String>, usize)| {
        let scalar = scalar.as_deref().and_then(Scalar::named);
        Some(Parameter { name, kind: *ParameterKind::ALL.get(kind)?, scalar, lanes })
    };
    let parameters: Vec<_> = parameters.into_iter().map(parameter).collect::<Option<_>>()?;
    let signature = Signature { name, parameters, has_barrier, required_group };
    (signature.parameters.len() <= MAX_ARGUMENTS).then_some(signature)
}

impl Image {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let elf = ElfBytes::<LittleEndian>::minimal_parse(bytes)?;
        let header = |name: &str| -> Result<_, Box<dyn std::error::Error>> {
            Ok(elf.section_header_by_name(name)?.ok_or(format!("it has no section {name}"))?)
        };
        let description: Value = serde_json::from_slice(elf.section_data(&header(".kernels")?)?.0)?;
        if description[0] != VERSION {
            return Err("another version of Cyclane built it".into());
        }
        let (_, stack_bytes, described): (u64, u32, Vec<Described>) =
            serde_json::from_value(description)?;

        let (symbols, names) = elf.symbol_table()?.ok_or("it has no symbols")?;
        let addresses: BTreeMap<&str, u64> = symbols
            .iter()
            .filter_map(|symbol| Some((names.get(symbol.st_name as usize).ok()?, symbol.st_value)))
            .collect();
        let kernel = |(index, described)| {
            Some((signature(described)?, *addresses.get(&*entry(index))? as u32))
        };
        let kernels: Option<Vec<_>> = described.into_iter().enumerate().map(kernel).collect();

        let (code, local) = (elf.section_data(&header(".text")?)?.0, header(".local")?.sh_size);
        if code.len() > (LAUNCH - PROGRAM) as usize {
            return Err("its code and constants have over 16 MiB".into());
        }
        Ok(Self {
            file: bytes.to_vec(),
            code: code.to_vec(),
            local_bytes: local as u32,
            stack_bytes,
            kernels: kernels
                .filter(|kernels| !kernels.is_empty())
                .ok_or("its list of kernels is damaged")?,
            lines: lines(elf.section_data(&header(".debug_line")?)?.0)
                .map_err(|error| error.to_string())?,
        })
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
