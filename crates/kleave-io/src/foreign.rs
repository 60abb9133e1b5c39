//! Formats that are not read, known by their first bytes so that a refusal can name them.

const UNPACK: &str = "unpack it first, or pipe it in; only gzip is undone";
const EXPORT: &str = "save the table as CSV or Parquet";

/// Where a signature stands, its bytes, the format and the remedy.
const SIGNATURES: [(usize, &[u8], &str, &str); 26] = [
    (4, b"1AY&SY", "compressed with bzip2", UNPACK),
    (0, b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (0, b"\x04\x22\x4d\x18", "compressed with lz4", UNPACK),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (0, b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (257, b"ustar\0", "a tar archive", UNPACK),
    (257, b"ustar  \0", "a tar archive", UNPACK),
    (0, b"fgb\x03fgb", "a FlatGeobuf file", "convert it to a GeoPackage"),
    (8, b"DUCK\x40\0", "a DuckDB database", EXPORT),
    (0, b"ARROW1\0\0", "an Arrow (Feather) file", EXPORT),
    (0, b"\xff\xff\xff\xff", "an Arrow stream", EXPORT),
    (0, b"Obj\x01", "an Avro file", EXPORT),
    (0, b"PARE\x15", "an encrypted Parquet file", EXPORT),
    (0, b"\x89HDF\r\n", "an HDF5 file", EXPORT),
    (0, b"\x80\x04\x95", "a Python pickle", EXPORT),
    (0, b"\x80\x05\x95", "a Python pickle", EXPORT),
    (0, b"X\n\0\0\0", "an R data file", EXPORT),
    (0, b"RDX3\n", "an R data file", EXPORT),
    (0, b"$FL2@(#)", "an SPSS file", EXPORT),
    (0, b"<stata_dta>", "a Stata file", EXPORT),
    (12, b"\xc2\xea\x81\x60", "a SAS data set", EXPORT),
    (0, b"MATLAB 5.0 MAT", "a MATLAB file", EXPORT),
    (0, b"%PDF-", "a PDF document", EXPORT),
    (0, b"\x89PNG", "a PNG image", EXPORT),
    (0, b"\xff\xd8\xff", "a JPEG image", EXPORT),
];

/// Why these bytes are refused, if they are of such a format.
pub(crate) fn refusal(bytes: &[u8]) -> Option<String> {
    let is_orc = bytes.starts_with(b"ORC") && bytes[..bytes.len() - 1].ends_with(b"\x03ORC");
    let signed =
        SIGNATURES.iter().find(|(at, mark, ..)| bytes.get(*at..).is_some_and(|rest| rest.starts_with(mark)));
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
    let is_remark = |line: &&str| ["//", "/*", "```"].iter().any(|mark| line.starts_with(mark));
    let opens_json = |line: &str| line.trim() == "{" || line.replace(' ', "").starts_with("{\"");
    if is_remark(&&*head) && head.lines().find(|line| !is_remark(line)).is_some_and(opens_json) {
        return Some("it is JSON below a comment or a code fence, which cannot be read; remove that".into());
    }
    let (format, remedy) =
        signed.map(|found| (found.2, found.3)).or(is_orc.then_some(("an ORC file", EXPORT)))?;
    Some(format!("it is {format}, which cannot be read; {remedy}"))
}

/// Why a text that opens like JSON is none, if that is one of the usual reasons.
pub(crate) fn not_quite_json(text: &str) -> Option<String> {
    let may_be_lines =
        text.trim_end().split_once('\n').is_some_and(|(first, _)| first.trim_end().ends_with('}'));
    if !may_be_lines && !text.contains("NaN") && !text.contains("Infinity") {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let Err(cause) = values.next()? else {
        return values.next()?.is_ok().then(|| format!("it is JSON Lines, which cannot be read; {EXPORT}"));
    };
    let rest = text.lines().nth(cause.line().checked_sub(1)?)?.get(cause.column().checked_sub(1)?..)?;
    let word = ["NaN", "Infinity"].into_iter().find(|word| rest.starts_with(word))?;
    Some(format!(
        "the {word} on line {} is not JSON and cannot be read; write null for a missing value",
        cause.line()
    ))
}
