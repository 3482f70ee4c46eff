//! What the system allows.

use sysinfo::{MemoryRefreshKind, System};

/// Half of the least of the machine's memory, the container's, and the limits of `ulimit`.
pub fn default_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let total = Some(system.total_memory()).filter(|bytes| *bytes > 0)?;
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    [Some(total), container, process_limit()].into_iter().flatten().min().map(|bytes| bytes / 2)
}

/// These limits count room that is set aside but never used, such as that of a growing array.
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
