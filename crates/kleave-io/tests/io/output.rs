use std::fs;
use std::io;
use std::path::Path;

use kleave_io::{Input, Output};

use crate::assert_mentions;

fn put(path: &Path, text: &str) {
    Output::check(path).unwrap().stage(|out| out.write_all(text.as_bytes())).unwrap().commit().unwrap();
}

#[test]
fn a_failed_or_abandoned_write_leaves_no_trace() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let output = Output::check(&path).unwrap();
    let failed =
        output.stage(|out| out.write_all(&[b'x'; 200_000]).and(Err(io::ErrorKind::StorageFull.into())));
    assert_mentions(failed.err().unwrap(), &["cannot write", "out.csv"]);
    drop(output.stage(|out| out.write_all(b"new")).unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_path_that_cannot_be_written_is_refused_at_once() {
    let folder = tempfile::tempdir().unwrap();
    assert_mentions(Output::check(folder.path()).unwrap_err(), &["is a folder"]);
    assert_mentions(
        Output::check(&folder.path().join("absent/out.csv")).unwrap_err(),
        &["its folder", "absent"],
    );
}

#[test]
fn a_name_in_gz_is_compressed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv.gz");
    put(&path, "1,2\n");
    assert_eq!((fs::read(&path).unwrap()[0], Input::open(&path).unwrap().bytes), (0x1f, b"1,2\n".to_vec()));
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_as_usual() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [new, usual, link] = ["new", "usual", "link"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    put(&new, "a");
    fs::write(&usual, "a").unwrap();
    assert_eq!(mode(&new), mode(&usual));

    fs::set_permissions(&usual, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&usual, &link).unwrap();
    put(&link, "b");
    assert_eq!(
        (fs::read_to_string(&usual).unwrap().as_str(), mode(&usual), link.is_symlink()),
        ("b", 0o640, true)
    );

    fs::set_permissions(&usual, fs::Permissions::from_mode(0o440)).unwrap();
    assert_mentions(Output::check(&usual).unwrap_err(), &["read-only"]);
}
