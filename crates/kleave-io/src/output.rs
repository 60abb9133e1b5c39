//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use flate2::{Compression, write::GzEncoder};

use crate::{Error, Result, extension};

/// A place that output can go to, checked before the work that produces it.
#[derive(Debug)]
pub struct Output {
    file: String,
    target: Target,
    gzip: bool,
}

#[derive(Debug)]
enum Target {
    Stdout,
    Stderr,
    /// A device, a pipe or a descriptor that the caller opened. It is added to, never replaced.
    Stream(PathBuf),
    /// A regular file, with links resolved so that they survive.
    File(PathBuf),
}

/// Output that is written but not yet in its place. Dropping it leaves no trace.
#[must_use = "the file appears only on `commit`"]
pub struct Staged {
    file: String,
    pending: Option<AtomicWriteFile>,
    /// A file that goes away instead.
    stale: Option<PathBuf>,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self { file: "standard output".to_owned(), target: Target::Stdout, gzip: false }
    }

    /// Checks that `path` can be written, without changing it. `-` is standard output, and a name
    /// that ends in `.gz` is compressed.
    pub fn check(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::stdout());
        }
        let file = path.display().to_string();
        match Target::check(path) {
            Ok(Target::Stdout) => Ok(Self { gzip: extension(path).1, ..Self::stdout() }),
            Ok(target) => Ok(Self { file, target, gzip: extension(path).1 }),
            Err(cause) => Err(Error::Write { file, cause }),
        }
    }

    /// The name that messages give it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Whether this is standard output.
    pub fn is_stdout(&self) -> bool {
        matches!(self.target, Target::Stdout)
    }

    /// Whether this would replace the file at `path`.
    pub fn replaces(&self, path: &Path) -> bool {
        matches!(&self.target, Target::File(own) if resolve(path).is_ok_and(|other| other == *own))
    }

    /// Has `contents` write the output. A regular file stays as it was until [`Staged::commit`], so
    /// that several can be written before any of them appears.
    pub fn stage(&self, contents: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<Staged> {
        let fill = |sink: &mut (dyn Write + Send)| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            if self.gzip {
                let mut packed = BufWriter::new(GzEncoder::new(&mut out, Compression::default()));
                contents(&mut packed)?;
                packed.into_inner()?.finish()?;
            } else {
                contents(&mut out)?;
            }
            out.flush()
        };
        let written = match &self.target {
            Target::Stdout => fill(&mut io::stdout()).map(|()| None),
            Target::Stderr => fill(&mut io::stderr()).map(|()| None),
            Target::Stream(path) => File::options()
                .append(true)
                .open(path)
                .and_then(|mut stream| fill(&mut stream))
                .map(|()| None),
            Target::File(path) => AtomicWriteFile::open(path).and_then(|mut pending| {
                fill(&mut pending)?;
                // A full disk may show only now, and must do so before any other file is replaced.
                pending.sync_all()?;
                Ok(Some(pending))
            }),
        };
        match written {
            Ok(pending) => Ok(Staged { file: self.file.clone(), pending, stale: None }),
            Err(cause) => Err(Error::Write { file: self.file.clone(), cause }),
        }
    }
}

impl Staged {
    /// The removal of a file that belongs to an old output, and would mislead beside the new one.
    pub(crate) fn removal(path: &Path) -> Self {
        Self { file: path.display().to_string(), pending: None, stale: Some(path.to_owned()) }
    }

    /// Puts several files in their places, in order. Little can fail by then, and it takes little time.
    pub fn commit_all(files: impl IntoIterator<Item = Self>) -> Result<()> {
        files.into_iter().try_for_each(Self::commit)
    }

    /// Puts the file in its place, in one step.
    pub fn commit(self) -> Result<()> {
        self.pending
            .map_or(Ok(()), AtomicWriteFile::commit)
            .and_then(|()| self.stale.map_or(Ok(()), fs::remove_file))
            .map_err(|cause| Error::Write { file: self.file, cause })
    }
}

impl Target {
    fn check(path: &Path) -> io::Result<Self> {
        if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) || path.is_dir() {
            return Err(io::Error::other("it is a folder"));
        }
        let path = resolve(path)?;
        match (descriptor(&path), fs::metadata(&path)) {
            (Some("1"), _) => return Ok(Self::Stdout),
            (Some("2"), _) => return Ok(Self::Stderr),
            (Some(_), found) => return found.map(|_| Self::Stream(path.clone())),
            (_, Ok(found)) if !found.is_file() => return Ok(Self::Stream(path)),
            (_, Ok(found)) if found.permissions().readonly() => {
                return Err(io::Error::other("it is read-only"));
            }
            (_, Ok(_)) => check_replaceable(&path)?,
            (_, Err(cause)) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
        AtomicWriteFile::open(&path)?.discard()?;
        Ok(Self::File(path))
    }
}

/// The number of the descriptor that a resolved path stands for, as `/dev/fd/3` does.
fn descriptor(path: &Path) -> Option<&str> {
    let folder = path.parent()?;
    let is_own = fs::canonicalize("/dev/fd").is_ok_and(|own| own == folder);
    path.file_name()?.to_str().filter(|_| is_own)
}

/// Refuses a file that the system would not let another be renamed over, which would show only
/// after other outputs were in place.
#[cfg(unix)]
fn check_replaceable(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};

        let found = statx(CWD, path, AtFlags::empty(), StatxFlags::empty());
        let attributes = found.map_or(StatxAttributes::empty(), |found| found.stx_attributes);
        if attributes.contains(StatxAttributes::MOUNT_ROOT) {
            return Err(io::Error::other(
                "it is mounted on its own, so it cannot be replaced; mount its folder",
            ));
        }
        if attributes.intersects(StatxAttributes::IMMUTABLE | StatxAttributes::APPEND) {
            return Err(io::Error::other("it is immutable or append-only"));
        }
    }
    const STICKY: u32 = 0o1000;
    let (file, folder) = (fs::metadata(path)?, fs::metadata(path.parent().unwrap_or(path))?);
    if folder.mode() & STICKY != 0
        && ![0, file.uid(), folder.uid()].contains(&rustix::process::geteuid().as_raw())
    {
        return Err(io::Error::other(
            "it belongs to another user, in a folder where only they may replace it",
        ));
    }
    Ok(())
}

#[cfg(not(unix))]
fn check_replaceable(path: &Path) -> io::Result<()> {
    // This fails while another program, such as Excel, has the file open.
    File::options().append(true).open(path).map(drop)
}

/// The absolute path, without links, of a file that need not exist yet. The link from a descriptor
/// to its file is not followed.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::Error::other("it is not a file's name"));
        };
        let missing =
            |cause: io::Error| io::Error::other(format!("its folder {}: {cause}", folder.display()));
        let folder = fs::canonicalize(folder).map_err(missing)?;
        path = folder.join(name);
        match fs::read_link(&path) {
            _ if descriptor(&path).is_some() => return Ok(path),
            Ok(target) => path = folder.join(target),
            // Where case does not matter, this gives a file's one spelling.
            Err(_) => return Ok(fs::canonicalize(&path).unwrap_or(path)),
        }
    }
    Err(io::Error::other("it is a circle of links"))
}
