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
    /// A device or a pipe, which cannot be replaced.
    Stream(PathBuf),
    /// A regular file, with links resolved so that they survive.
    File(PathBuf),
}

/// Output that is written but not yet in its place. Dropping it leaves no trace.
#[must_use = "the file appears only on `commit`"]
pub struct Staged {
    file: String,
    pending: Option<AtomicWriteFile>,
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self { file: "standard output".to_owned(), target: Target::Stdout, gzip: false }
    }

    /// Checks that `path` can be written, without changing it. `-` is standard output, and a name
    /// that ends in `.gz` is compressed.
    pub fn check(path: &Path) -> Result<Self> {
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self::stdout());
        }
        let file = path.display().to_string();
        match Target::check(path) {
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
            Target::Stream(path) => {
                File::create(path).and_then(|mut stream| fill(&mut stream)).map(|()| None)
            }
            Target::File(path) => AtomicWriteFile::open(path).and_then(|mut pending| {
                fill(&mut pending)?;
                // A full disk may show only now, and must do so before any other file is replaced.
                pending.sync_all()?;
                Ok(Some(pending))
            }),
        };
        match written {
            Ok(pending) => Ok(Staged { file: self.file.clone(), pending }),
            Err(cause) => Err(Error::Write { file: self.file.clone(), cause }),
        }
    }
}

impl Staged {
    /// Puts the file in its place, in one step.
    pub fn commit(self) -> Result<()> {
        self.pending
            .map_or(Ok(()), AtomicWriteFile::commit)
            .map_err(|cause| Error::Write { file: self.file, cause })
    }
}

impl Target {
    fn check(path: &Path) -> io::Result<Self> {
        let names_folder = path.as_os_str().to_string_lossy().ends_with(std::path::is_separator);
        match fs::metadata(path) {
            _ if names_folder || path.is_dir() => return Err(io::Error::other("it is a folder")),
            Ok(found) if !found.is_file() => return Ok(Self::Stream(path.to_owned())),
            Ok(found) if found.permissions().readonly() => return Err(io::Error::other("it is read-only")),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
        let path = resolve(path)?;
        AtomicWriteFile::open(&path)?.discard()?;
        Ok(Self::File(path))
    }
}

/// The absolute path, without links, of a file that need not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| {
        let path = std::path::absolute(path)?;
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::Error::other("it is not a file's name"));
        };
        let missing =
            |cause: io::Error| io::Error::other(format!("its folder {}: {cause}", folder.display()));
        Ok(fs::canonicalize(folder).map_err(missing)?.join(name))
    })
}
