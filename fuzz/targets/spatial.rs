//! What the targets for the formats of maps have in common.

use kleave_io::{Format, Gis, Input, NewColumn, ReadOptions, Table};

pub fn one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

fn read(bytes: Vec<u8>) -> kleave_io::Result<Table> {
    Input::new("fuzz", bytes)?.into_table(&ReadOptions::default())
}

/// Any bytes are a table or an error. Its areas have neighbours and a union, and whatever format passes
/// its check gives as many rows back.
pub fn exercise(bytes: Vec<u8>, formats: &[Gis]) {
    let Ok(table) = read(bytes) else { return };
    if let Some((areas, surface)) = table.areas() {
        let _ = kleave_geo::neighbours(&areas, surface);
        kleave_geo::dissolve(areas, surface);
    }
    let column = NewColumn {
        name: table.unused_name("g"),
        values: vec!["1".into()],
        rows: vec![Some(0); table.len()],
    };
    for format in
        formats.iter().map(|&gis| Format::Gis(gis, None)).filter(|&format| table.check_format(format).is_ok())
    {
        let mut out = Vec::new();
        table.write(&column, format, &mut out).unwrap();
        assert_eq!(read(out).unwrap().len(), table.len());
    }
}
