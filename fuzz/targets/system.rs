//! A coordinate system in any notation, as the name in a GeoJSON file.
#![no_main]

mod spatial;

use kleave_io::Gis;

libfuzzer_sys::fuzz_target!(init: spatial::one_thread(), |name: &str| {
    let file = serde_json::json!({
        "crs": {"properties": {"name": name}},
        "features": [{"geometry": {"type": "Point", "coordinates": [1, 2]}}],
    });
    spatial::exercise(file.to_string().into_bytes(), &[Gis::GeoParquet, Gis::GeoPackage]);
});
