//! The report: one HTML file that needs no network, and shows everything but its controls without
//! its script.

mod atlas;
mod changes;
mod colours;
mod curves;
mod document;
mod facts;
mod figures;
mod frame;
mod groups;
mod layout;
mod levels;
mod map;
mod marks;
mod nodes;
mod picture;
mod principal;
mod profiles;
mod projection;
mod record;
mod rules;
mod sample;
mod scene;
mod shapes;
mod survey;

use kleave::Route;
use maud::{Html, html};

use self::document::Document;
use self::levels::Levels;
use self::nodes::Nodes;
use self::scene::Scene;
use crate::numbers::{count, counted};
use crate::{Outcome, Summary, Tiles};

/// What the sections of a fit's page share.
struct Page<'a> {
    outcome: &'a Outcome<'a>,
    row_name: &'a dyn Fn(usize) -> String,
    summary: Summary,
    nodes: Nodes,
    levels: Levels,
    scene: Scene,
    /// Each node's place in the palette.
    colours: Vec<usize>,
}

impl Outcome<'_> {
    /// A self-contained page: a picture of the groups, their figures and what was done. The same
    /// outcome gives the same bytes.
    ///
    /// `row_name` says what to call a row of the data when the reader points at it.
    pub fn to_html(&self, row_name: &(dyn Fn(usize) -> String + Sync)) -> String {
        // The summary's identifiers, such as a graph's own, may be cells that nobody asked the page to hold.
        self.clone().with_ids(row_name).page(row_name)
    }

    fn page(&self, row_name: &dyn Fn(usize) -> String) -> String {
        let nodes = Nodes::of(self);
        let scene = Scene::new(self, &nodes);
        let colours = colours::choose(&nodes, &colours::neighbours(&scene, &nodes));
        let summary = self.summary();
        let levels = Levels::new(self, &summary, &nodes);
        let page = Page { outcome: self, row_name, summary, nodes, levels, scene, colours };
        let summary = &page.summary;
        let mut facts = record::choices(self.model.options(), self.origin);
        facts.extend(summary.reading(record::MOST_NAMES));
        let body = html! {
            (page.picture())
            (page.figures())
            (page.rules())
            (page.groups())
            (page.changes())
            (page.left_out())
            (page.profiles())
            (page.tree())
            (record::record(&facts, &summary.findings(&summary.grouping())))
            (document::script(&page.facts()))
        };
        let (title, subtitle) = (&page.title(summary.k), &page.subtitle());
        Document { title, source: summary.preparation.source.as_deref(), subtitle, tiles: page.tiles() }
            .around(body)
    }
}

impl Page<'_> {
    fn title(&self, k: usize) -> String {
        format!("{} in {}", counted(self.summary.placed(), "row"), counted(k as u64, "group"))
    }

    fn subtitle(&self) -> String {
        let summary = &self.summary;
        let by = match &summary.headings[..] {
            _ if summary.route == Route::Links => "distance along links".into(),
            _ if summary.route == Route::Costs => "the given costs".into(),
            _ if summary.is_geographic() || self.outcome.areas.is_some() => "location".into(),
            columns @ ([_] | [_, _]) => columns.join(" and "),
            columns => counted(columns.len() as u64, "column"),
        };
        match (summary.method, &summary.preparation.weight) {
            ("evaluate", _) => format!("existing groups, judged by {by}"),
            ("assign", _) => format!("placed in existing groups by {by}"),
            ("balance", _) if !summary.rules.is_empty() => {
                format!("grouped by {by}, under {}", counted(summary.rules.len() as u64, "rule"))
            }
            ("balance", Some(weight)) => format!("grouped by {by}, balanced on {weight}"),
            ("balance", None) => format!("grouped by {by}, with balanced sizes"),
            _ => format!("grouped by {by}"),
        }
    }

    /// Only a map has a use for them.
    fn tiles(&self) -> Option<&Tiles> {
        self.scene.projection.map().and(self.outcome.tiles.as_ref())
    }
}

/// Says so if a list shows fewer than there are.
fn cut_short(most: usize, all: usize, things: &str) -> Html {
    let [shown, total] = [most, all].map(|number| count(number as u64));
    html! { @if all > most { p.lead.final { "These are the first " (shown) " of " (total) " " (things) "." } } }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
