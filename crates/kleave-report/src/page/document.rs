//! What every page has around its sections: the head, the styles, the script and the footer.

use maud::{DOCTYPE, Html, html};

use super::{capitalised, colours};
use crate::Tiles;

macro_rules! assets {
    ($($path:literal),* $(,)?) => { concat!($(include_str!(concat!("../../assets/", $path))),*) };
}

const STYLE: &str = assets![
    "style/page.css",
    "style/picture.css",
    "style/panel.css",
    "style/curves.css",
    "style/tables.css",
    "style/print.css",
];
const LIBRARY: &str = assets!["vendor/d3.js"];
/// The files share one scope.
const SCRIPT: &str = assets![
    "script/facts.js",
    "script/level.js",
    "script/view.js",
    "script/labels.js",
    "script/bearings.js",
    "script/tiles.js",
    "script/selection.js",
    "script/search.js",
    "script/panel.js",
    "script/pointer.js",
    "script/keyboard.js",
    "script/print.js",
    "script/start.js",
];
/// The browser itself refuses any request, but for images from a host that follows.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(super) struct Document<'a> {
    pub title: &'a str,
    pub source: Option<&'a str>,
    pub subtitle: &'a str,
    pub tiles: Option<&'a Tiles>,
}

impl Document<'_> {
    pub fn around(&self, body: Html) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy"
                        content={ (POLICY) @if let Some(tiles) = self.tiles { " " (tiles.origin) } };
                    link rel="icon" href="data:,";
                    title { @if let Some(source) = self.source { (source) ": " } (self.title) }
                    style {
                        (Html::from_already_escaped_const(STYLE))
                        @for (index, colour) in colours::PALETTE.iter().enumerate() {
                            (format!("[data-colour='{index}']{{--colour:#{colour:06x}}}"))
                        }
                    }
                }
                body { main {
                    header {
                        h1 { (self.title) }
                        p {
                            @if let Some(source) = self.source { b { (source) } ", " (self.subtitle) }
                            @else { (capitalised(self.subtitle)) }
                        }
                    }
                    (body)
                    footer { "Made with Kleave " (env!("CARGO_PKG_VERSION")) }
                } }
            }
        };
        page.into_string() + "\n"
    }
}

/// The script, and the facts that it reads. Their JSON has no `<`, so that no name can end the element.
pub(super) fn script(facts: &serde_json::Value) -> Html {
    html! {
        script #facts type="application/json" { (Html::from_already_escaped(facts.to_string().replace('<', "\\u003c"))) }
        script type="module" { (Html::from_already_escaped_const(LIBRARY)) (Html::from_already_escaped_const(SCRIPT)) }
    }
}
