//! Files appear whole and together, or not at all.

use std::fs;
use std::path::Path;

use sch_io::write::PendingFile;

fn pending(path: &Path, text: &str) -> PendingFile {
    PendingFile::write(path, |out| out.write_all(text.as_bytes())).unwrap()
}

#[test]
fn a_failed_write_leaves_the_earlier_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    PendingFile::commit_all(vec![pending(&path, "kept")]).unwrap();
    assert!(PendingFile::write(&path, |_| Err(std::io::Error::other("disk full"))).is_err());
    assert!(PendingFile::probe(&folder.path().join("models/")).is_err());
    drop(pending(&path, "abandoned"));
    assert_eq!(
        (fs::read_to_string(&path).unwrap().as_str(), folder.path().read_dir().unwrap().count()),
        ("kept", 1)
    );
}

#[test]
fn if_one_file_cannot_be_placed_none_is() {
    let folder = tempfile::tempdir().unwrap();
    let [earlier, fresh, blocked] =
        ["earlier", "fresh", "blocked"].map(|name| folder.path().join(name));
    fs::write(&earlier, "kept").unwrap();
    let files = [&earlier, &fresh, &blocked].map(|path| pending(path, "new"));
    fs::create_dir(&blocked).unwrap();
    assert!(PendingFile::commit_all(files.into()).is_err());
    assert_eq!(
        (fs::read_to_string(&earlier).unwrap().as_str(), folder.path().read_dir().unwrap().count()),
        ("kept", 2)
    );
    PendingFile::commit_all([&earlier, &fresh].map(|path| pending(path, "new")).into()).unwrap();
    assert_eq!(
        (fs::read_to_string(&earlier).unwrap().as_str(), folder.path().read_dir().unwrap().count()),
        ("new", 3)
    );
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let file = tempfile::NamedTempFile::new().unwrap();
    for mode in [0o600, 0o666] {
        fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        PendingFile::commit_all(vec![pending(file.path(), "new")]).unwrap();
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, mode);
    }
}
