//! A KML document.
#![no_main]

mod spatial;

use kleave_io::Gis;

libfuzzer_sys::fuzz_target!(init: spatial::one_thread(), |bytes: &[u8]| {
    spatial::exercise(bytes.to_vec(), &[Gis::Kml, Gis::GeoJson]);
});
