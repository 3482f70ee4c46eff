//! What the system allows.

mod cgroups;

use std::path::Path;

use sysinfo::{MemoryRefreshKind, System};

/// Half of the least of the machine's memory, the limits of the process's control groups, and
/// those of `ulimit`.
pub fn default_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let total = Some(system.total_memory()).filter(|bytes| *bytes > 0)?;
    let container = cgroups::memory_limit(Path::new("/"));
    [Some(total), container, process_limit()].into_iter().flatten().min().map(|bytes| bytes / 2)
}

/// Two thirds of the least limit of `ulimit`. Those limits also count address space that is reserved
/// but never used, such as that of a growing array.
#[cfg(unix)]
fn process_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data]
        .into_iter()
        .filter_map(|resource| getrlimit(resource).current)
        .min()
        .map(|bytes| bytes / 3 * 2)
}

#[cfg(not(unix))]
fn process_limit() -> Option<u64> {
    None
}

/// Reads a size in bytes, such as `512M` or `4G`.
///
/// # Errors
/// If it is no such size.
pub fn parse_size(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text.trim()).ok();
    bytes.filter(|bytes| *bytes > 0).ok_or("give a size such as 512M or 4G")
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_binary() {
        for (text, bytes) in [
            ("512M", 512 << 20),
            ("1.5gb", 3 << 29),
            ("2 GiB", 2 << 30),
            ("99", 99),
            ("1e9", 1_000_000_000),
            ("2000000000.0", 2_000_000_000),
        ] {
            assert_eq!(parse_size(text), Ok(bytes));
        }
        assert!(["", "G", "-1G", "nan", "4X"].iter().all(|text| parse_size(text).is_err()));
    }
}
