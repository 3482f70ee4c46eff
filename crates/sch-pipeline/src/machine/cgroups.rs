//! The memory limits of Linux's control groups, as containers, systemd and batch schedulers set them.
//!
//! A process is bound by the limit of its own group and by those of all the groups above it. The formats
//! are those of the manual pages cgroups(7) and proc_pid_mountinfo(5).

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

/// Where a hierarchy that controls memory, or a part of it, is mounted.
struct Mount {
    version: Version,
    /// The group that the folder stands for. In a container it is often not the root.
    top_group: PathBuf,
    folder: PathBuf,
}

/// The least limit on this process, in bytes. `root` is that of the file system.
pub(super) fn memory_limit(root: &Path) -> Option<u64> {
    let memberships = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let mounts = read_to_string(root.join("proc/self/mountinfo")).ok()?;
    let mut limits = Vec::new();
    for mount in mounts.lines().filter_map(Mount::parse) {
        let Some(group) = group_of_process(&memberships, mount.version) else { continue };
        // A container may show its own group under another name than the process knows it by.
        let below_top = group.strip_prefix(&mount.top_group).unwrap_or(Path::new(""));
        for ancestor in below_top.ancestors() {
            limits.extend(limit_of(&root.join(&mount.folder).join(ancestor), mount.version));
        }
    }
    limits.into_iter().min()
}

impl Mount {
    /// From `ID PARENT DEVICE ROOT FOLDER … - TYPE SOURCE OPTIONS`.
    fn parse(line: &str) -> Option<Self> {
        let (place, file_system) = line.split_once(" - ")?;
        let version = match Vec::from_iter(file_system.split(' '))[..] {
            ["cgroup2", ..] => Version::Two,
            ["cgroup", _, options] if lists_memory(options) => Version::One,
            _ => return None,
        };
        let mut paths = place.split(' ').skip(3).map(unescaped);
        let top_group = paths.next()?.into();
        let folder = paths.next()?.trim_start_matches('/').into();
        Some(Self { version, top_group, folder })
    }
}

/// Spaces and backslashes are in octal there, and systemd puts backslashes in the names of groups.
fn unescaped(path: &str) -> String {
    path.replace("\\040", " ").replace("\\134", "\\")
}

fn lists_memory(controllers: &str) -> bool {
    controllers.split(',').any(|controller| controller == "memory")
}

/// From lines of `ID:CONTROLLERS:GROUP`. That of version 2 names no controllers.
fn group_of_process(memberships: &str, version: Version) -> Option<&Path> {
    memberships.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let is_wanted = match version {
            Version::One => lists_memory(controllers),
            Version::Two => controllers.is_empty(),
        };
        is_wanted.then_some(Path::new(group))
    })
}

/// The limit of the group in this folder. Without one, version 2 has `max` and version 1 a huge number.
fn limit_of(folder: &Path, version: Version) -> Option<u64> {
    let number = |file: &str, key: &str| {
        let text = read_to_string(folder.join(file)).ok()?;
        text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse::<u64>().ok())
    };
    let limits = match version {
        // The second also covers the groups above a container, which it cannot see.
        Version::One => [
            number("memory.limit_in_bytes", ""),
            number("memory.stat", "hierarchical_memory_limit"),
        ],
        // Above the second a process is not killed, but slowed to a crawl.
        Version::Two => [number("memory.max", ""), number("memory.high", "")],
    };
    limits.into_iter().flatten().min()
}

#[cfg(test)]
mod tests {
    use super::memory_limit;

    const VERSION_2: &str = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";
    const NO_LIMIT: &str = "9223372036854771712\n";

    /// The files are in the folder of the control groups.
    fn limit(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write("proc/self/cgroup", memberships);
        write("proc/self/mountinfo", mounts);
        for (name, text) in files {
            write(&format!("sys/fs/cgroup/{name}"), text);
        }
        memory_limit(root.path())
    }

    #[test]
    fn the_least_limit_of_the_group_and_its_ancestors_holds() {
        let files = [
            ("jobs/memory.max", "5000\n"),
            ("jobs/one/memory.max", "3000\n"),
            ("jobs/one/step/memory.max", "max\n"),
            ("jobs/two/memory.max", "9000\n"),
            ("jobs/three/memory.high", "1000\n"),
            ("free/memory.max", "max\n"),
        ];
        assert_eq!(limit("0::/jobs/one/step\n", VERSION_2, &files), Some(3000));
        assert_eq!(limit("0::/jobs/two\n", VERSION_2, &files), Some(5000));
        assert_eq!(limit("0::/jobs/three\n", VERSION_2, &files), Some(1000));
        assert_eq!(limit("0::/free\n", VERSION_2, &files), None);
    }

    #[test]
    fn version_1_is_read_from_the_hierarchy_of_memory() {
        let mounts = "37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n\
                      40 36 0:36 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n\
                      46 36 0:42 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
        let files = [
            ("memory/memory.limit_in_bytes", NO_LIMIT),
            ("memory/job/memory.limit_in_bytes", "4096\n"),
            ("memory/job/task/memory.limit_in_bytes", NO_LIMIT),
            ("memory/other/memory.limit_in_bytes", "1\n"),
        ];
        assert_eq!(limit("5:cpu:/other\n4:memory:/job/task\n0::/\n", mounts, &files), Some(4096));
    }

    #[test]
    fn a_container_sees_only_a_part_of_the_hierarchy() {
        let mounts = "40 36 0:36 /pod/box /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n";
        let files = [
            ("memory/memory.limit_in_bytes", NO_LIMIT),
            ("memory/memory.stat", "cache 0\nhierarchical_memory_limit 8192\n"),
            ("memory/task/memory.limit_in_bytes", "4096\n"),
        ];
        assert_eq!(limit("4:memory:/pod/box\n", mounts, &files), Some(8192));
        assert_eq!(limit("4:memory:/pod/box/task\n", mounts, &files), Some(4096));
        assert_eq!(limit("0::/\n", VERSION_2, &[("memory.max", "2048\n")]), Some(2048));
    }
}
