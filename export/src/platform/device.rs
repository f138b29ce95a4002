//! Parts, and what they hold.

use crate::error::Error;

/// A part whose size is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    /// Its short name.
    pub name: &'static str,
    /// The vendor's number, with a package and a speed grade.
    pub part: &'static str,
    /// Its architecture.
    pub family: Family,
    /// What it holds.
    pub capacity: Resources,
}

/// An architecture of FPGAs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// AMD UltraScale+.
    UltraScalePlus,
    /// AMD UltraScale.
    UltraScale,
    /// AMD 7 series.
    Series7,
    /// Intel Cyclone V.
    CycloneV,
    /// Lattice ECP5.
    Ecp5,
}

/// Amounts of an FPGA's parts, in the units of its [`Family`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Look-up tables, with those that serve as memory: of six inputs at AMD, halves of an ALM at
    /// Intel, and of four inputs at Lattice.
    pub lut: u64,
    /// Flip-flops.
    pub ff: u64,
    /// DSP blocks; at Lattice, multipliers of 18 × 18 bits.
    pub dsp: u64,
    /// Block RAMs of 18 kbit; at Intel, M10K blocks.
    pub bram18: u64,
    /// UltraRAMs of 288 kbit.
    pub uram: u64,
}

impl Resources {
    /// Whether no amount is over that of `capacity`.
    pub fn fit(self, capacity: Self) -> bool {
        self.amounts().into_iter().zip(capacity.amounts()).all(|(used, most)| used <= most)
    }

    /// The amounts, in the order of the fields.
    pub fn amounts(self) -> [u64; 5] {
        [self.lut, self.ff, self.dsp, self.bram18, self.uram]
    }
}

impl Device {
    /// Virtex UltraScale+ VU9P.
    pub const VU9P: Self = Self::new(
        "vu9p",
        "xcvu9p-flga2104-2L-e",
        Family::UltraScalePlus,
        [1_182_240, 2_364_480, 6_840, 4_320, 960],
    );
    /// Kintex UltraScale KU115.
    pub const KU115: Self = Self::new(
        "ku115",
        "xcku115-flvb2104-2-e",
        Family::UltraScale,
        [663_360, 1_326_720, 5_520, 4_320, 0],
    );
    /// Zynq UltraScale+ ZU9EG.
    pub const ZU9EG: Self = Self::new(
        "zu9eg",
        "xczu9eg-ffvb1156-2-e",
        Family::UltraScalePlus,
        [274_080, 548_160, 2_520, 1_824, 0],
    );
    /// Zynq 7045.
    pub const ZYNQ_7045: Self =
        Self::new("7z045", "xc7z045ffg900-2", Family::Series7, [218_600, 437_200, 900, 1_090, 0]);
    /// Cyclone V E A9, the largest, with 113,560 ALMs.
    pub const CYCLONE_V: Self =
        Self::new("cyclone-v", "5CEBA9F31C7", Family::CycloneV, [227_120, 454_240, 342, 1_220, 0]);
    /// ECP5-85F of speed grade 8.
    pub const ECP5: Self =
        Self::new("ecp5", "LFE5U-85F-8BG756C", Family::Ecp5, [83_640, 83_640, 156, 208, 0]);
    /// All of those.
    pub const ALL: [Self; 6] =
        [Self::VU9P, Self::KU115, Self::ZU9EG, Self::ZYNQ_7045, Self::CYCLONE_V, Self::ECP5];

    const fn new(name: &'static str, part: &'static str, family: Family, size: [u64; 5]) -> Self {
        let [lut, ff, dsp, bram18, uram] = size;
        Self { name, part, family, capacity: Resources { lut, ff, dsp, bram18, uram } }
    }

    /// The device of this name or number, in any letter case, with or without dashes and AMD's `xc`.
    pub fn find(name: &str) -> Option<Self> {
        let plain = |name: &str| {
            let name = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
            name.strip_prefix("xc").unwrap_or(&name).to_owned()
        };
        let name = match plain(name).as_str() {
            "cyclone5" => plain(Self::CYCLONE_V.name),
            "ecp585f" | "lfe5u85f" => plain(Self::ECP5.name),
            name => name.to_owned(),
        };
        Self::ALL.into_iter().find(|device| [device.name, device.part].map(plain).contains(&name))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Amd,
    Intel,
}

/// What a project is built for.
#[derive(Clone)]
pub struct VendorPart {
    pub vendor: Vendor,
    pub number: String,
    /// Quartus's name of the family. Vivado needs none.
    pub family: &'static str,
}

/// The starts of Intel's part numbers.
const INTEL_FAMILIES: [(&str, &str); 12] = [
    ("5C", "Cyclone V"),
    ("5AGZ", "Arria V GZ"),
    ("5A", "Arria V"),
    ("5S", "Stratix V"),
    ("EP4CE", "Cyclone IV E"),
    ("EP4CGX", "Cyclone IV GX"),
    ("10CL", "Cyclone 10 LP"),
    ("10CX", "Cyclone 10 GX"),
    ("10M", "MAX 10"),
    ("10A", "Arria 10"),
    ("1S", "Stratix 10"),
    ("AG", "Agilex 7"),
];

impl VendorPart {
    pub fn default_of(vendor: Vendor) -> Self {
        let device = if vendor == Vendor::Amd { Device::VU9P } else { Device::CYCLONE_V };
        Self::parse(device.part).expect("both are known")
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let number = Device::find(text).map_or(text.trim(), |device| device.part);
        let is_plain = number.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let capitals = number.to_ascii_uppercase();
        let is_amds = ["XC", "XA", "XQ"].iter().any(|start| capitals.starts_with(start));
        match INTEL_FAMILIES.iter().find(|(start, _)| capitals.starts_with(start)) {
            _ if !is_plain || number.len() < 8 => Err(Error::Part(text.to_owned())),
            Some(&(_, family)) => Ok(Self { vendor: Vendor::Intel, number: capitals, family }),
            None if is_amds => Ok(Self { vendor: Vendor::Amd, number: number.into(), family: "" }),
            None => Err(Error::Part(text.to_owned())),
        }
    }
}
