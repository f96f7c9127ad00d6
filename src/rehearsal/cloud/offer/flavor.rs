//! The size of a flavor, of which only the name is known.

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FlavorSize {
    pub cores: u64,
    pub ram_mib: u64,
}

/// The size of a flavor whose name tells none.
pub(super) const DEFAULT_FLAVOR: FlavorSize = FlavorSize {
    cores: 2,
    ram_mib: 4096,
};

/// OpenStack's classic flavors, with cores and MiB.
const CLASSIC: [(&str, u64, u64); 5] = [
    ("m1.tiny", 1, 512),
    ("m1.small", 1, 2048),
    ("m1.medium", 2, 4096),
    ("m1.large", 4, 8192),
    ("m1.xlarge", 8, 16384),
];

/// Each finds cores and then GiB: `c2.r4`, `4c8g` or `4cpu-8gb`, and `SCS-2V-4`.
const PATTERNS: [&str; 3] = [
    r"(?:^|[^a-z0-9])(?:c|v?cpu)([0-9]{1,3})[._-]?(?:r|m|ram|mem)([0-9]{1,4})(?:gb?)?(?:$|[^a-z0-9]|d)",
    r"(?:^|[^0-9])([0-9]{1,3})(?:c|v?cpus?|cores?)[._-]?([0-9]{1,4})(?:g|r|ram)",
    r"^scs-([0-9]{1,3})[vltc]i?[-:]([0-9]{1,4})(?:$|[^0-9.])",
];

/// A larger number in a name is more likely MiB, or something else.
const MOST_GIB_PER_CORE: u64 = 32;

impl FlavorSize {
    pub(super) fn from_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        if let Some((_, cores, ram_mib)) = CLASSIC.into_iter().find(|(known, ..)| *known == name) {
            return Some(Self { cores, ram_mib });
        }
        PATTERNS.iter().find_map(|pattern| {
            let (_, [cores, gib]) = Regex::new(pattern).ok()?.captures(&name)?.extract();
            let (cores, gib): (u64, u64) = (cores.parse().ok()?, gib.parse().ok()?);
            let ram_mib = gib * 1024;
            (1..=cores * MOST_GIB_PER_CORE)
                .contains(&gib)
                .then_some(Self { cores, ram_mib })
        })
    }
}
