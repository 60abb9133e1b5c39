//! The street map that a page may ask a server for.

use std::str::FromStr;

/// Where a map's tiles are: a web address with `{z}`, `{x}` and `{y}` in its path or query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tiles {
    pub(crate) template: String,
    /// The scheme, host and port: all that the page is allowed to reach.
    pub(crate) origin: String,
    pub(crate) credit: Option<String>,
}

/// Why a text is no template for tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}, as in https://tiles.example.org/{{z}}/{{x}}/{{y}}.png")]
pub struct BadTiles(&'static str);

impl Tiles {
    /// Sets the words with which the tiles' makers ask to be credited.
    pub fn with_credit(self, credit: impl Into<String>) -> Self {
        Self { credit: Some(credit.into()), ..self }
    }
}

impl FromStr for Tiles {
    type Err = BadTiles;

    fn from_str(template: &str) -> Result<Self, BadTiles> {
        let Some((scheme @ ("http" | "https"), rest)) = template.split_once("://") else {
            return Err(BadTiles("the address must begin with https:// or http://"));
        };
        let (host, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        // Anything else could end the host's entry in the page's security policy, or widen it.
        if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || "-.:".contains(c)) {
            return Err(BadTiles("the address must name one host, with no {s} and no password"));
        }
        let letters = ["{z}", "{x}", "{y}"];
        let bare = letters.iter().fold(path.to_owned(), |path, letter| path.replace(letter, ""));
        if !letters.iter().all(|letter| path.contains(letter)) || bare.contains(['{', '}']) {
            return Err(BadTiles("the address must hold {z}, {x} and {y}, and nothing else in braces"));
        }
        Ok(Self { template: template.into(), origin: format!("{scheme}://{host}"), credit: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_host_with_all_three_letters_is_a_template() {
        let tiles: Tiles = "http://tiles.test:8080/a/{z}/{y}/{x}.png?key=1".parse().unwrap();
        assert_eq!(tiles.origin, "http://tiles.test:8080");
        for (template, cause) in [
            ("tiles.test/{z}/{x}/{y}", "begin with"),
            ("file:///{z}/{x}/{y}", "begin with"),
            ("https://{s}.tiles.test/{z}/{x}/{y}", "one host"),
            ("https://me:word@tiles.test/{z}/{x}/{y}", "one host"),
            ("https://tiles.test *;/{z}/{x}/{y}", "one host"),
            ("https://tiles.test/{z}/{x}", "must hold"),
            ("https://tiles.test/{z}/{x}/{y}{r}.png", "must hold"),
        ] {
            assert!(template.parse::<Tiles>().unwrap_err().to_string().contains(cause), "{template}");
        }
    }
}
