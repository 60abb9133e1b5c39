//! The parts of a Shapefile, with `PART` between them.
#![no_main]

mod spatial;

use std::io::{Cursor, Write};

use kleave_io::Gis;

libfuzzer_sys::fuzz_target!(init: spatial::one_thread(), |bytes: &[u8]| {
    let (mut zip, mut rest) = (zip::ZipWriter::new(Cursor::new(Vec::new())), bytes);
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for name in ["a.shp", "a.shx", "a.dbf", "a.cpg"] {
        let end = rest.windows(4).position(|mark| mark == b"PART").unwrap_or(rest.len());
        if end > 0 {
            zip.start_file(name, stored).unwrap();
            zip.write_all(&rest[..end]).unwrap();
        }
        rest = rest.get(end + 4..).unwrap_or_default();
    }
    spatial::exercise(zip.finish().unwrap().into_inner(), &[Gis::ZippedShapefile, Gis::GeoJson]);
});
