//! Points and areas through the formats of geographic information systems.

use std::io::{Cursor, Read, Write};
use std::path::Path;

use kleave_io::{Export, Format, Gis, NewColumn, Output, ReadOptions, Staged, Table};

use super::{as_text, assert_mentions, column, open, open_with, refusal, written};

const FORMATS: [Gis; 6] =
    [Gis::GeoJson, Gis::ZippedShapefile, Gis::GeoPackage, Gis::Kml, Gis::Kmz, Gis::GeoParquet];

/// Two parts with a hole in the second, a plain area, and none. The names would break SQL and XML.
const AREAS: &str = r#"{"type":"FeatureCollection","name":"x\"; DROP <b>","features":[
{"properties":{"name":"Zoë & <co>","a\"b'<c>":7,"share":0.1,"fid":"007"},"geometry":{"type":"MultiPolygon","coordinates":[
 [[[5,0],[6,0],[6,1],[5,0]]],[[[0,0],[3,0],[3,3],[0,3],[0,0]],[[1,1],[1,2],[2,2],[1,1]]]]}},
{"properties":{"name":"=1+1","a\"b'<c>":-8,"share":1.2345678901234567e-9,"fid":"8"},"geometry":{"type":"MultiPolygon","coordinates":[
 [[[3,0],[4.000000000000001,0],[3,3],[3,0]]],[[[8,0],[9,0],[9,1],[8,0]]]]}},
{"properties":{"name":null,"a\"b'<c>":null,"share":null,"fid":"x"},"geometry":null}]}"#;

const ESRI_UTM: &str = r#"PROJCS["WGS_1984_UTM_Zone_18N",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",-75.0],PARAMETER["Scale_Factor",0.9996],PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]"#;

fn copied(table: &Table, gis: Gis) -> Vec<u8> {
    let (mut out, format) = (Vec::new(), Format::Gis(gis, None));
    table.check_format(format).unwrap();
    table.write(Export::default(), format, &mut out).unwrap();
    out
}

fn geojson(table: &Table) -> serde_json::Value {
    // By way of a GeoPackage, so that GeoJSON too is spelt anew.
    let mut json: serde_json::Value =
        serde_json::from_slice(&copied(&open(copied(table, Gis::GeoPackage)), Gis::GeoJson)).unwrap();
    json["features"].take()
}

fn in_system(name: &str) -> Table {
    let member = serde_json::json!({"type": "name", "properties": {"name": name}});
    open(AREAS.replacen('{', &format!("{{\"crs\":{member},"), 1))
}

fn unzipped(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let count = zip.len();
    let part = |index| {
        let (mut file, mut bytes) = (zip.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().to_string(), bytes)
    };
    (0..count).map(part).collect()
}

fn zipped(parts: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        zip.start_file(
            name,
            zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The areas as a zipped Shapefile, after a change to the part with this extension. An empty part is left out.
fn shapefile_with(extension: &str, change: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
    let mut parts = unzipped(&copied(&open(AREAS), Gis::ZippedShapefile));
    parts.iter_mut().filter(|(name, _)| name.ends_with(extension)).for_each(|(_, bytes)| change(bytes));
    parts.retain(|(_, bytes)| !bytes.is_empty());
    zipped(&parts)
}

fn save(table: &Table, path: &Path) -> kleave_io::Result<Vec<String>> {
    let (output, format) = (Output::check(path)?, Format::of(path).unwrap());
    output.check_table(table, format)?;
    let (staged, written) = output.stage_table(table, Export::default(), format)?;
    Staged::commit_all(staged).map(|()| written.notes)
}

#[test]
fn every_pair_of_formats_keeps_shapes_and_attributes() {
    let points = r#"{"features":[{"properties":{"n":1},"geometry":{"type":"Point","coordinates":[2.25,48.5,30]}},
        {"properties":{"n":2},"geometry":null}]}"#;
    for source in [open(AREAS), open(copied(&open(points), Gis::GeoPackage))] {
        let mut expected = geojson(&source);
        for (feature, group) in expected.as_array_mut().unwrap().iter_mut().zip([1, 2, 1]) {
            feature["properties"]["g"] = group.into();
        }
        for from in FORMATS {
            let input = open(copied(&source, from));
            for to in FORMATS {
                let output = open(written(&input, Format::Gis(to, None)));
                let mut found = geojson(&output);
                if source.areas().is_none() {
                    // GeoJSON's points bring columns of coordinates to Parquet.
                    for properties in found.as_array_mut().unwrap().iter_mut().map(|f| &mut f["properties"]) {
                        properties.as_object_mut().unwrap().retain(|key, _| key.len() == 1);
                    }
                }
                assert_eq!(found, expected, "{from:?} to {to:?}");
                assert!(output.position().is_some());
            }
        }
    }
}

#[test]
fn shapes_need_no_attributes() {
    let table = open(r#"{"geometry":{"type":"Polygon","coordinates":[[[0,0],[1,0],[0,1]]]}}"#);
    for gis in FORMATS {
        let output = open(written(&open(copied(&table, gis)), Format::Gis(gis, None)));
        assert_eq!((column(&output, "g").unwrap(), output.areas().is_some()), (vec![1.0], true), "{gis:?}");
    }
    assert_eq!(as_text(&table), "WKT,g\n\"POLYGON ((0.0 0.0,1.0 0.0,0.0 1.0,0.0 0.0))\",1\n");
}

#[test]
fn chosen_rows_leave_the_others_out_of_every_format() {
    for gis in FORMATS {
        let (input, mut out) = (open(copied(&open(AREAS), gis)), Vec::new());
        input
            .write(Export { rows: Some(&[1]), ..Export::default() }, Format::Gis(gis, None), &mut out)
            .unwrap();
        assert_eq!(geojson(&open(&out)), serde_json::json!([geojson(&input)[1]]), "{gis:?}");
    }
}

#[test]
fn a_system_is_carried_or_the_output_refused() {
    for (name, known) in [
        ("urn:ogc:def:crs:EPSG::27700", "(EPSG:27700)"),
        ("EPSG:4269", "(EPSG:4269)"),
        (ESRI_UTM, "(EPSG:32618)"),
        (&ESRI_UTM.replace("-75.0", "-75.5"), "WGS_1984_UTM_Zone_18N"),
    ] {
        let source = in_system(name);
        for gis in [Gis::ZippedShapefile, Gis::GeoPackage, Gis::GeoParquet] {
            let output = open(copied(&open(copied(&source, gis)), Gis::GeoJson));
            assert!(
                output.crs().unwrap().name().ends_with(known),
                "{gis:?}: {}",
                output.crs().unwrap().name()
            );
            assert_eq!(output.position().is_some(), known.contains("4269"));
        }
        assert_mentions(source.check_format(Format::Gis(Gis::Kml, None)).unwrap_err(), &[known, "WGS 84"]);
    }
    let error = in_system("ESRI:102003").check_format(Format::Gis(Gis::Shapefile, None)).unwrap_err();
    assert_mentions(error, &["ESRI:102003", ".prj"]);
    assert_mentions(
        refusal(AREAS.replace("[9,1]", "[9e5,1e6]")),
        &["feature 2", "not longitude and latitude"],
    );
}

#[test]
fn a_shapefile_without_a_system_is_on_a_plane_in_every_format() {
    let table = open(shapefile_with("prj", Vec::clear));
    for gis in [Gis::GeoJson, Gis::ZippedShapefile, Gis::GeoPackage, Gis::GeoParquet] {
        let output = open(copied(&table, gis));
        assert!(output.crs().is_none() && output.plane_position().is_some(), "{gis:?}");
    }
    let x = (9.0 * 1.5 - 0.5 * 4.0 / 3.0 + 0.5 * 17.0 / 3.0) / 9.0;
    assert!((column(&table, "x").unwrap()[0] - x).abs() < 1e-14);
    let on_sphere = table.assume_geographic().unwrap();
    assert_eq!(column(&on_sphere, "latitude").unwrap()[..2], column(&open(AREAS), "latitude").unwrap()[..2]);
}

#[test]
fn a_shapefile_has_the_encoding_of_its_cpg_file() {
    let name = |bytes: &[u8], encoding| {
        let table = open_with(bytes, &ReadOptions { encoding, ..ReadOptions::default() })?;
        open(written(&table, Format::Gis(Gis::ZippedShapefile, None))).texts(0).map(|names| names[0].clone())
    };
    assert_eq!(name(&shapefile_with("cpg", Vec::clear), None).unwrap(), "Zoë & <co>");
    assert_eq!(
        name(&shapefile_with("cpg", Vec::clear), Some(encoding_rs::WINDOWS_1252)).unwrap(),
        "ZoÃ« & <co>"
    );
    for label in ["1252", "ANSI 1252", "88591", "ISO-8859-1\r\n"] {
        assert_eq!(name(&shapefile_with("cpg", |cpg| *cpg = label.into()), None).unwrap(), "ZoÃ« & <co>");
    }
}

#[test]
fn a_shapefile_with_parts_amiss_is_read_or_refused_by_cause() {
    assert_eq!(geojson(&open(shapefile_with("shx", Vec::clear))), geojson(&open(AREAS)));
    assert_mentions(refusal(shapefile_with("dbf", Vec::clear)), &[".dbf file is missing"]);
    assert_mentions(refusal(shapefile_with("dbf", |dbf| dbf[4] = 2)), &["3 shapes", "2 rows"]);
    assert_mentions(refusal(shapefile_with("shp", |shp| shp.truncate(200))), &["cut short"]);
    assert_mentions(refusal(shapefile_with("shp", |shp| shp[108] = 3)), &["feature 1", "a line"]);
    let deleted = open(shapefile_with("dbf", |dbf| {
        let start = usize::from(dbf[8]);
        dbf[start] = b'*';
    }));
    let again = open(written(&deleted, Format::Gis(Gis::ZippedShapefile, None)));
    assert_eq!(
        (again.texts(0).unwrap(), column(&again, "g").unwrap()),
        (vec!["=1+1".into(), "".into()], vec![1.0, 2.0])
    );
}

#[test]
fn a_shapefile_is_replaced_whole_and_says_what_it_cuts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.shp");
    let long = AREAS.replace("share", "population_2020").replace("fid", "population_2010");
    let notes = save(&open(long), &path).unwrap();
    assert_mentions(&notes[0], &["population_2020 is population", "population_2010 is populati_2"]);

    std::fs::write(path.with_extension("qix"), "old").unwrap();
    save(&open(shapefile_with("prj", Vec::clear)), &path).unwrap();
    let left = || std::fs::read_dir(folder.path()).unwrap().count();
    assert_eq!((left(), Table::read(&path, &ReadOptions::default()).unwrap().crs()), (4, None));

    let error =
        save(&open(AREAS.replace("=1+1", &"é".repeat(128))), &folder.path().join("b.shp")).unwrap_err();
    assert_mentions(error, &["feature 2", "name", "254 bytes"]);
    assert_eq!(left(), 4);
}

#[test]
fn layers_are_chosen_and_never_lost() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gpkg");
    save(&open(AREAS), &path).unwrap();
    let more = "CREATE TABLE shops (fid INTEGER PRIMARY KEY, geom POINT); INSERT INTO shops VALUES (5, NULL);
        INSERT INTO gpkg_contents (table_name, data_type) VALUES ('shops', 'features');
        INSERT INTO gpkg_geometry_columns VALUES ('shops', 'geom', 'POINT', 4326, 0, 0);";
    rusqlite::Connection::open(&path).unwrap().execute_batch(more).unwrap();
    let layer = |name: &str| ReadOptions { layer: Some(name.into()), ..ReadOptions::default() };
    let bytes = std::fs::read(&path).unwrap();
    assert_mentions(refusal(&bytes), &["--layer", "shops"]);
    assert_mentions(open_with(&bytes, &layer("roads")).err().unwrap(), &["no layer \"roads\"", "shops"]);
    assert_mentions(open_with("a\n1\n", &layer("roads")).err().unwrap(), &["no layer \"roads\""]);
    assert_mentions(save(&open(AREAS), &path).unwrap_err(), &["lose its layers shops"]);

    let shops = open_with(&bytes, &layer("Shops")).unwrap();
    assert_eq!(column(&shops, "fid").unwrap(), [5.0]);
    save(&shops, &path).unwrap();
    assert_eq!(Table::read(&path, &layer("x\"; DROP <b>")).unwrap().len(), 3);

    let mut parts = unzipped(&copied(&open(AREAS), Gis::ZippedShapefile));
    parts.extend(
        parts.clone().into_iter().map(|(name, bytes)| (format!("more/b{}", &name[name.len() - 4..]), bytes)),
    );
    assert_mentions(refusal(zipped(&parts)), &["--layer", ", b"]);
    assert!(!open_with(zipped(&parts), &layer("b")).unwrap().is_whole_file());
}

#[test]
fn kml_keeps_its_styles_and_takes_folders_as_layers() {
    let ring = "<k:LinearRing><k:coordinates>0, 0 1,0,5\n1 ,1</k:coordinates></k:LinearRing>";
    let document = format!(
        r#"<k:kml xmlns:k="http://www.opengis.net/kml/2.2"><k:Document><k:Style id="red"/>
<k:Folder><k:name>Areas</k:name><k:Placemark><k:name>A&amp;B</k:name><k:ExtendedData/><k:MultiGeometry>
<k:Point><k:coordinates>9,9</k:coordinates></k:Point><k:Polygon><k:outerBoundaryIs>{ring}</k:outerBoundaryIs></k:Polygon>
</k:MultiGeometry></k:Placemark></k:Folder><k:Folder><k:name>Shops</k:name><k:Placemark><k:ExtendedData>
<k:Data name="n"><k:value>4</k:value></k:Data></k:ExtendedData><k:Point><k:coordinates>2,3</k:coordinates></k:Point>
</k:Placemark></k:Folder></k:Document></k:kml>"#
    );
    assert_mentions(refusal(&document), &["feature 2", "is a point", "--layer"]);
    let data = r#"<k:Data name="g"><k:value>1</k:value></k:Data>"#;
    for (layer, text, old, new) in [
        (
            "areas",
            "name,WKT,g\nA&B,\"MULTIPOLYGON Z (((0.0 0.0 0.0,1.0 0.0 5.0,1.0 1.0 0.0,0.0 0.0 0.0)))\",1\n",
            "<k:ExtendedData/>",
            format!("<k:ExtendedData>{data}</k:ExtendedData>"),
        ),
        (
            "shops",
            "n,latitude,longitude,g\n4,3,2,1\n",
            "</k:ExtendedData>",
            format!("{data}</k:ExtendedData>"),
        ),
    ] {
        let table =
            open_with(&document, &ReadOptions { layer: Some(layer.into()), ..ReadOptions::default() })
                .unwrap();
        assert_eq!(as_text(&table), text);
        let output = String::from_utf8(written(&table, Format::Gis(Gis::Kml, None))).unwrap();
        assert_eq!(output.split_once("?>").unwrap().1, document.replace(old, &new));
    }
}

#[test]
fn a_column_of_well_known_text_is_geometry_and_keeps_its_bytes() {
    let text = "n;at;shape\n1,5;Point (1 2);\n2,5;POINT(3 4);polygon ((0 0, 3 0, 0 3, 0 0))\n";
    let table = open(text);
    let found = table.wkt_column(&[0, 1, 2]).unwrap();
    assert_eq!((found.column, found.has_areas, table.wkt_column(&[0])), (2, true, None));
    let table = table.with_wkt(2).unwrap();
    assert_eq!((column(&table, "n").unwrap(), column(&table, "y").unwrap()[1]), (vec![1.5, 2.5], 1.0));
    assert_eq!(as_text(&table), as_text(&open(text)));
    assert_eq!(open(copied(&table, Gis::GeoPackage)).names(), ["n", "at", "x", "y"]);

    let read = |cell: &str| open(format!("n,wkt\n1,\"{cell}\"\n")).with_wkt(1);
    assert!(read("SRID=4326;POINT Z (1 2 3)").unwrap().position().is_some());
    assert_mentions(read("POLYGON ((0 0, 1").err().unwrap(), &["line 2", "damaged"]);
    assert_mentions(read(&"GEOMETRYCOLLECTION (".repeat(100_000)).err().unwrap(), &["limit of 16 levels"]);
    assert_mentions(read("MULTIPOINT (1 2, 3 4)").err().unwrap(), &["several points"]);
}

#[test]
fn damaged_files_are_refused_or_read_without_a_panic() {
    let labels = NewColumn { name: "g".into(), values: vec!["1".into()], rows: vec![Some(0); 64] };
    let attempt = |bytes: Vec<u8>| match open_with(bytes, &ReadOptions::default()) {
        Ok(table) => drop(table.write(&labels, Format::Gis(Gis::GeoJson, None), &mut Vec::new())),
        // That is all that is said of a panic that was caught.
        Err(error) => assert!(!error.to_string().ends_with("it is damaged"), "{error}"),
    };
    let parts = unzipped(&copied(&open(AREAS), Gis::ZippedShapefile));
    for part in 0..3 {
        for at in (0..parts[part].1.len()).step_by(3) {
            let mut parts = parts.clone();
            parts[part].1[at] ^= 0x85;
            attempt(zipped(&parts));
        }
    }
    let kml = copied(&open(AREAS), Gis::Kml);
    (0..kml.len()).step_by(7).for_each(|at| attempt([&kml[..at], &kml[kml.len().min(at + 11)..]].concat()));
}
