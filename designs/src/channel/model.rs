//! The channel models of 3GPP TR 38.901, each drawn as taps that are sums of rays.

pub(super) mod cdl;
pub(super) mod rays;
pub(super) mod sinc;
pub(super) mod taps;
pub(super) mod tdl;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

use clap::ValueEnum;

use self::cdl::CdlTable;
use self::rays::ProfilePath;
use self::tdl::TdlTable;
use super::error::Error;

/// A channel model of TR 38.901: a clustered delay line (CDL), whose rays have directions, or a
/// tapped delay line (TDL), whose taps have only a Doppler spectrum.
///
/// It prints as `cdl-b`, and parses from that in any letter case, with `-`, `_` or nothing between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum)]
#[non_exhaustive]
pub enum Model {
    /// 23 clusters, with no line of sight.
    CdlA,
    /// 23 clusters, with no line of sight. The published workload uses it.
    CdlB,
    /// 24 clusters, with no line of sight.
    CdlC,
    /// 13 clusters and a line of sight.
    CdlD,
    /// 14 clusters and a line of sight.
    CdlE,
    /// 23 Rayleigh taps.
    TdlA,
    /// 23 Rayleigh taps.
    TdlB,
    /// 24 Rayleigh taps.
    TdlC,
    /// 13 taps, of which the first is Ricean.
    TdlD,
    /// 14 taps, of which the first is Ricean.
    TdlE,
}

/// The standard's table for a model.
pub(super) enum Family {
    Cdl(&'static CdlTable),
    Tdl(&'static TdlTable),
}

impl Model {
    /// Every model.
    pub const ALL: [Self; 10] = {
        use Model::*;
        [CdlA, CdlB, CdlC, CdlD, CdlE, TdlA, TdlB, TdlC, TdlD, TdlE]
    };

    /// The number of clusters, which is the usual number of taps.
    pub fn clusters(self) -> usize {
        self.profile().len()
    }

    /// The standard's power delay profile, with a total power of one.
    pub fn profile(self) -> Vec<ProfilePath> {
        let (rows, line_of_sight): (Vec<_>, _) = match self.family() {
            Family::Cdl(table) => {
                (table.clusters.iter().map(|c| (c.delay, c.power)).collect(), table.line_of_sight)
            }
            Family::Tdl(table) => (table.taps.into(), table.line_of_sight),
        };
        let linear = |decibels: f64| 10.0_f64.powf(decibels / 10.0);
        let direct = line_of_sight.map_or(0.0, linear);
        let total = direct + rows.iter().map(|&(_, power)| linear(power)).sum::<f64>();
        let path = |(index, (delay, power))| ProfilePath {
            delay,
            scattered: linear(power) / total,
            direct: if index == 0 { direct / total } else { 0.0 },
        };
        rows.into_iter().enumerate().map(path).collect()
    }

    pub(super) fn family(self) -> Family {
        match self {
            Self::CdlA => Family::Cdl(&cdl::CDL_A),
            Self::CdlB => Family::Cdl(&cdl::CDL_B),
            Self::CdlC => Family::Cdl(&cdl::CDL_C),
            Self::CdlD => Family::Cdl(&cdl::CDL_D),
            Self::CdlE => Family::Cdl(&cdl::CDL_E),
            Self::TdlA => Family::Tdl(&tdl::TDL_A),
            Self::TdlB => Family::Tdl(&tdl::TDL_B),
            Self::TdlC => Family::Tdl(&tdl::TDL_C),
            Self::TdlD => Family::Tdl(&tdl::TDL_D),
            Self::TdlE => Family::Tdl(&tdl::TDL_E),
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.to_possible_value().expect("no model is hidden").get_name())
    }
}

impl FromStr for Model {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let letters = |name: &str| name.replace(['-', '_'], "").to_ascii_lowercase();
        let model =
            Self::ALL.into_iter().find(|model| letters(&model.to_string()) == letters(name));
        model.ok_or_else(|| Error::UnknownModel(name.into()))
    }
}
