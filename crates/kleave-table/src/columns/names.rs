//! What a column's header says about it.

/// The stems of the columns that `--details` adds.
pub const DISTANCE: &str = "distance";
pub const NEAREST: &str = "nearest";

const LATITUDE: [&str; 8] = ["lat", "lats", "intptlat", "latitude", "latitud", "breitengrad", "纬度", "緯度"];
const LONGITUDE: [&str; 13] = [
    "lon",
    "lons",
    "intptlon",
    "intptlong",
    "long",
    "lng",
    "lngs",
    "longitude",
    "longitud",
    "längengrad",
    "经度",
    "經度",
    "経度",
];
const EASTING: [&str; 5] = ["easting", "eastings", "rechtswert", "xcoord", "xcoordinate"];
const NORTHING: [&str; 5] = ["northing", "northings", "hochwert", "ycoord", "ycoordinate"];
/// What makes an `x` or a `y` beside it a coordinate. Alone they may be anything: pandas adds them
/// to the names that two merged frames share.
const ON_A_MAP: [&str; 7] = ["point", "coord", "coords", "coordinate", "coordinates", "centroid", "utm"];
const POSITIONS: [&str; 7] =
    ["coordinates", "coords", "geolocation", "geopoint", "gps", "location", "position"];
const IDENTIFIERS: [&str; 17] = [
    "id", "key", "code", "no", "nr", "number", "zip", "zipcode", "postcode", "postal", "plz", "uuid", "guid",
    "sku", "fips", "phone", "fid",
];
/// What an identifier belongs to, for names such as `CUSTOMERID` that show no border between words.
const IDENTIFIED: [&str; 30] = [
    "account", "area", "branch", "city", "client", "company", "country", "cust", "customer", "depot",
    "device", "employee", "geo", "invoice", "item", "location", "member", "node", "object", "order",
    "postal", "product", "record", "region", "router", "row", "shop", "site", "store", "user",
];
const CATEGORIES: [&str; 14] = [
    "category", "channel", "class", "country", "county", "district", "gender", "group", "region", "segment",
    "sex", "state", "status", "type",
];

const DATES: [&str; 14] = [
    "date",
    "dt",
    "datum",
    "fecha",
    "dob",
    "born",
    "joined",
    "opened",
    "closed",
    "created",
    "updated",
    "since",
    "opendate",
    "birthdate",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Latitude,
    Longitude,
}

/// The words of a header in lower case: `HTTPCustomerID2` is http, customer, id, 2.
fn words(header: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in header.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()) {
        let chars: Vec<char> = part.chars().collect();
        let starts_word = |at: usize| {
            let (before, here) = (chars[at - 1], chars[at]);
            let starts_name = chars.get(at + 1).is_some_and(|next| next.is_lowercase());
            before.is_numeric() != here.is_numeric()
                || (here.is_uppercase() && (!before.is_uppercase() || starts_name))
        };
        let mut start = 0;
        for end in (1..chars.len()).filter(|&at| starts_word(at)).chain([chars.len()]) {
            words.push(chars[start..end].iter().collect::<String>().to_lowercase());
            start = end;
        }
    }
    words
}

/// The axis that a header names, and the rest of it, which pairs `start_lat` with `start_lng`.
pub fn axis(header: &str) -> Option<(Axis, String)> {
    let words = words(header);
    let rest_without = |names: &[&str]| {
        // Long names and Chinese ones are safe to find inside a word; `lat` is in `flat`.
        let holds = |word: &str, name: &str| {
            word == name
                || ((name.len() > 8 || name == "latitude" || !name.is_ascii()) && word.contains(name))
        };
        let (at, name) = words
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, names.iter().find(|name| holds(word, name))?)))?;
        Some([words[..at].concat(), words[at].replacen(name, "", 1), words[at + 1..].concat()].concat())
    };
    match (rest_without(&LATITUDE), rest_without(&LONGITUDE)) {
        (Some(rest), None) => Some((Axis::Latitude, rest)),
        (None, Some(rest)) => Some((Axis::Longitude, rest)),
        _ => None,
    }
}

/// Which angle comes first in a column that is named for both, as `lat_lon` and `LngLat` are.
pub fn first_of_pair(header: &str) -> Option<Axis> {
    let words = words(header);
    let find = |names: &[&str], others: &[&str]| {
        let is_joined = |word: &str| {
            names.iter().filter_map(|name| word.strip_prefix(name)).any(|rest| others.contains(&rest))
        };
        let is_apart = |at: usize| {
            names.contains(&&*words[at]) && words[at..].iter().any(|word| others.contains(&&**word))
        };
        (0..words.len()).any(|at| is_joined(&words[at]) || is_apart(at))
    };
    match (find(&LATITUDE, &LONGITUDE), find(&LONGITUDE, &LATITUDE)) {
        (true, _) => Some(Axis::Latitude),
        (_, true) => Some(Axis::Longitude),
        _ => None,
    }
}

/// Whether a column of this name may hold whole positions.
pub fn is_position(header: &str) -> bool {
    words(header).last().is_some_and(|word| POSITIONS.contains(&word.as_str()))
}

/// The axis of a projected map that a header names, 0 for x and 1 for y, and the rest of it.
pub fn plane_axis(header: &str) -> Option<(usize, String)> {
    let mut words = words(header);
    let is_on_a_map = words.iter().any(|word| ON_A_MAP.contains(&word.as_str()));
    let (at, axis) = words.iter().enumerate().find_map(|(at, word)| {
        let is_axis = |(names, letter): &([&str; 5], &str)| {
            names.contains(&word.as_str()) || (is_on_a_map && word == letter)
        };
        Some((at, [(EASTING, "x"), (NORTHING, "y")].iter().position(is_axis)?))
    })?;
    words.remove(at);
    Some((axis, words.concat()))
}

pub fn is_identifier(header: &str) -> bool {
    let is_joined = |word: &str, ending: &str| {
        word.strip_suffix(ending).is_some_and(|stem| IDENTIFIED.iter().any(|thing| stem.ends_with(thing)))
    };
    // What pandas calls a column that had no header, which is usually a row index.
    let is_index = header.starts_with("Unnamed: ");
    is_index
        || words(header)
            .last()
            .is_some_and(|word| IDENTIFIERS.iter().any(|ending| word == ending || is_joined(word, ending)))
}

pub fn is_date(header: &str) -> bool {
    // `revenue_to_date` and `spend_since_may` are amounts.
    let words = words(header);
    let is_amount = words.windows(2).any(|pair| pair == ["to", "date"] || pair[0] == "since");
    !is_amount && words.iter().any(|word| DATES.contains(&word.as_str()))
}

pub fn is_category(header: &str) -> bool {
    words(header).last().is_some_and(|word| CATEGORIES.contains(&word.as_str()))
}

/// Whether a header is `stem`, `stem_2`, `stem_3`…, as the new column of an earlier run is.
pub fn is_label(header: &str, stem: &str) -> bool {
    let is_count = |rest: &str| rest.strip_prefix('_').is_some_and(|count| count.parse::<u32>().is_ok());
    header
        .to_lowercase()
        .strip_prefix(&stem.trim().to_lowercase())
        .is_some_and(|rest| rest.is_empty() || is_count(rest))
}

pub fn is_xyz(header: &str) -> bool {
    matches!(header, "x" | "y" | "z" | "X" | "Y" | "Z")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_end_in_a_word_such_as_id() {
        for name in
            ["ID", "CustomerID", "CUSTOMERID", "CUST_ID", "Store No.", "ZIPCODE", "postal code", "rowKey"]
        {
            assert!(is_identifier(name), "{name}");
        }
        for name in
            ["Kidhome", "NumWebPurchases", "paid", "AmountPaid", "humid", "turkey", "id_checks", "casino"]
        {
            assert!(!is_identifier(name), "{name}");
        }
    }

    #[test]
    fn coordinates_are_words_of_a_header() {
        let pairs = [
            ("LAT", "LON"),
            ("lats", "lngs"),
            ("INTPTLAT20", "INTPTLON20"),
            ("纬度", "经度"),
            ("门店纬度", "门店经度"),
            ("storeLat", "storeLong"),
            ("PICKUPLATITUDE", "PICKUPLONGITUDE"),
            ("Latitude (deg)", "Longitude (deg)"),
        ];
        for (lat, lon) in pairs {
            let (Some((Axis::Latitude, rest)), Some((Axis::Longitude, same))) = (axis(lat), axis(lon)) else {
                panic!("{lat} and {lon} are not taken for coordinates");
            };
            assert_eq!(rest, same);
        }
        for name in ["flat", "latency", "population", "colony", "belongs", "lat_lon"] {
            assert!(axis(name).is_none(), "{name}");
        }
    }
}
