//! Esri's Shapefile: shapes in `.shp`, their offsets in `.shx`, attributes in `.dbf`, its encoding in
//! `.cpg` and the coordinate system in `.prj`.
//!
//! The parts are read and written here because the `shapefile` crate cannot write a missing shape, and
//! neither it nor `dbase` can give a record back byte for byte.

mod dbf;
mod shp;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};

pub(super) use self::shp::MAGIC;
use super::archive::Archive;
use super::layer::Layer;
use super::{Crs, Found, Source};
use crate::extended::{Extended, Failure};
use crate::{Error, ReadOptions, Result, Table, limits};

/// Files by their extensions.
pub(super) type Parts = Vec<(&'static str, Vec<u8>)>;

/// The parts other than `.shp`, and the indexes that programs add, which describe the shapes of their time.
pub(super) const COMPANIONS: [&str; 7] = ["shx", "dbf", "prj", "cpg", "qix", "sbn", "sbx"];

pub(super) struct Original {
    shp: Vec<u8>,
    /// Where each record lies in `shp`.
    spans: Vec<shp::Span>,
    dbf: dbf::Dbf,
    prj: Option<Vec<u8>>,
    cpg: Option<Vec<u8>>,
    /// False for one in an archive that holds other files too.
    pub is_whole_file: bool,
}

/// The path of another part, with its extension in the same case.
pub(super) fn companion(path: &Path, extension: &str) -> PathBuf {
    let is_upper = path.extension().is_some_and(|own| own == "SHP");
    path.with_extension(if is_upper { extension.to_uppercase() } else { extension.to_owned() })
}

pub(super) fn read(file: &str, shp: Vec<u8>, options: &ReadOptions) -> Result<Table> {
    if crate::extension(Path::new(file)).0 == "shx" {
        return Err(Error::file(file, "it is a Shapefile's index; give the .shp file"));
    }
    let part = |extension: &str| {
        for path in
            [extension.to_owned(), extension.to_uppercase()].map(|end| Path::new(file).with_extension(end))
        {
            match std::fs::read(&path) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                read => {
                    return read
                        .map(Some)
                        .map_err(|cause| Error::Read { file: path.display().to_string(), cause });
                }
            }
        }
        Ok(None)
    };
    let name = super::stem(file);
    super::read::choose_layer(file, std::slice::from_ref(&name), options)?;
    assemble(file, name, shp, part, true, options)
}

pub(super) fn read_zipped(file: &str, bytes: &[u8], options: &ReadOptions) -> Result<Table> {
    let mut archive = Archive::open(file, bytes)?;
    let paths = archive.ending_in("shp");
    let stems: Vec<&str> = paths.iter().map(|path| &path[..path.len() - ".shp".len()]).collect();
    // A layer goes by its file's name, or by its whole path if two folders use that name.
    let mut names: Vec<String> = paths.iter().map(|path| super::stem(path)).collect();
    if names.iter().collect::<std::collections::HashSet<_>>().len() < names.len() {
        names = stems.iter().map(|stem| (*stem).to_owned()).collect();
    }
    let layer = super::read::choose_layer(file, &names, options)?;
    let is_part = |name: &String| {
        let extension = name.strip_prefix(stems[layer]).and_then(|rest| rest.strip_prefix('.'));
        extension.map(str::to_lowercase).is_some_and(|end| end == "shp" || COMPANIONS.contains(&end.as_str()))
    };
    let is_whole_file = archive.names.iter().all(is_part);
    let mut part = |extension: &str| archive.read(&format!("{}.{extension}", stems[layer]));
    let shp = part("shp")?.unwrap_or_default();
    assemble(file, super::stem(&paths[layer]), shp, part, is_whole_file, options)
}

fn assemble(
    file: &str,
    layer: String,
    shp: Vec<u8>,
    mut part: impl FnMut(&str) -> Result<Option<Vec<u8>>>,
    is_whole_file: bool,
    options: &ReadOptions,
) -> Result<Table> {
    let fault = |problem: String| Error::file(file, problem);
    let (prj, cpg) = (part("prj")?, part("cpg")?);
    let crs = Crs::parse(&String::from_utf8_lossy(prj.as_deref().unwrap_or_default())).map_err(fault)?;
    let encoding = options.encoding.or_else(|| code_page(cpg.as_ref()?)).unwrap_or(UTF_8);
    let missing =
        "its .dbf file is missing; keep a Shapefile's parts in one folder or zip archive, and give its path";
    let bytes = part("dbf")?.ok_or_else(|| fault(missing.into()))?;
    let size = bytes.len();
    let dbf =
        dbf::Dbf::parse(bytes, encoding).map_err(|problem| fault(format!("its .dbf file {problem}")))?;
    limits::check_shape(file, size, dbf.len(), dbf.width())?;
    let spans = shp::spans(&shp, part("shx")?.as_deref()).map_err(|problem| fault(problem.into()))?;
    if spans.len() != dbf.len() {
        return Err(fault(format!(
            "it has {} shapes, but its .dbf file has {} rows",
            spans.len(),
            dbf.len()
        )));
    }

    let attributes = dbf.table(file)?;
    let shapes = super::shapes(&attributes, |row| shp::decode(&shp[spans[attributes.record(row)].clone()]))?;
    let cpg = options.encoding.map(|encoding| encoding.name().into()).or(cpg);
    let source = Source::Shapefile(Original { shp, spans, dbf, prj, cpg, is_whole_file });
    Found { attributes, shapes, crs, layer: Some(layer), source }.into_table()
}

/// The encoding that a `.cpg` file names, by a label or by Esri's number for it.
fn code_page(cpg: &[u8]) -> Option<&'static Encoding> {
    let label = UTF_8.decode(cpg).0.trim().to_lowercase();
    let number = label.trim_start_matches(|c: char| !c.is_ascii_digit());
    let known = match number {
        "932" => "shift_jis".into(),
        "936" => "gbk".into(),
        "949" => "euc-kr".into(),
        "950" => "big5".into(),
        "866" => "ibm866".into(),
        _ => match number.strip_prefix("8859") {
            Some(part) => format!("iso-8859-{}", part.trim_start_matches(['-', '_'])),
            None => format!("windows-{number}"),
        },
    };
    Encoding::for_label(label.as_bytes())
        .or_else(|| Encoding::for_label(known.as_bytes()))
        .map(Encoding::output_encoding)
}

impl Original {
    /// The parts as they were read, with the new columns, unless the encoding has no letters for those.
    pub fn extend(&self, rows: &Extended, notes: &mut Vec<String>) -> Result<Option<Parts>, Failure> {
        let Some(dbf) = self.dbf.extend(rows, notes)? else { return Ok(None) };
        let shx = shp::index(&self.shp, &self.spans);
        let mut parts = vec![("shp", self.shp.clone()), ("shx", shx), ("dbf", dbf)];
        parts.extend(self.prj.clone().map(|prj| ("prj", prj)));
        // Without this file, other programs would not read new text as UTF-8.
        let implied = (!self.dbf.names_code_page()).then(|| b"UTF-8".to_vec());
        parts.extend(self.cpg.clone().or(implied).map(|cpg| ("cpg", cpg)));
        Ok(Some(parts))
    }
}

fn projection<'a>(layer: &'a Layer) -> Result<Option<&'a str>> {
    let text = |crs: &'a Crs| {
        crs.text().ok_or_else(|| layer.cannot_carry("for which Kleave has no .prj text; write .geojson"))
    };
    layer.crs.as_ref().map(text).transpose()
}

pub(super) fn check(layer: &Layer) -> Result<()> {
    projection(layer)?;
    dbf::check(layer)
}

pub(super) fn write(layer: &Layer, notes: &mut Vec<String>) -> Result<Parts, Failure> {
    let (shp, spans) = shp::encode(layer)?;
    let shx = shp::index(&shp, &spans);
    let mut parts =
        vec![("shp", shp), ("shx", shx), ("dbf", dbf::write(layer, notes)?), ("cpg", b"UTF-8".to_vec())];
    parts.extend(projection(layer)?.map(|text| ("prj", text.into())));
    Ok(parts)
}
