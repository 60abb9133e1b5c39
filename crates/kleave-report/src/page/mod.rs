//! The report: one HTML file that needs no network, and shows everything but its controls without
//! its script.

mod colours;
mod curves;
mod frame;
mod groups;
mod map;
mod nodes;
mod picture;
mod principal;
mod profiles;
mod record;
mod scene;
mod survey;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::nodes::Nodes;
use self::scene::Scene;
use crate::numbers::{count, counted, figure, percent, rounded};
use crate::summary::span;
use crate::{Cluster, Outcome, Summary};

const STYLE: &str = include_str!("../../assets/page.css");
const SCRIPT: &str = include_str!("../../assets/page.js");
/// The browser itself refuses any request.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// What the sections of a fit's page share.
struct Page<'a> {
    outcome: &'a Outcome<'a>,
    summary: Summary,
    nodes: Nodes,
    scene: Scene,
    /// Each node's place in the palette.
    colours: Vec<usize>,
}

impl Outcome<'_> {
    /// A self-contained page: a picture of the groups, their figures and what was done. The same
    /// outcome gives the same bytes.
    ///
    /// `row_name` says what to call a row of the data when the reader points at it.
    pub fn to_html(&self, row_name: &dyn Fn(usize) -> String) -> String {
        let nodes = Nodes::of(self);
        let scene = Scene::new(self, &nodes);
        let colours = colours::choose(&nodes, &colours::neighbours(&scene, &nodes, self.labels));
        let page = Page { outcome: self, summary: self.summary(), nodes, scene, colours };
        let summary = &page.summary;
        let mut facts = record::choices(self.model.options(), self.assigned).to_vec();
        facts.extend(summary.preparation.facts(
            &summary.columns,
            summary.is_geographic(),
            record::MOST_NAMES,
        ));
        facts.extend(summary.findings());
        let body = html! {
            (page.picture(row_name))
            (page.key_figures())
            (page.groups())
            (page.moves(row_name))
            (page.profiles())
            (page.tree())
            (record::record(&facts))
            script { (PreEscaped(SCRIPT)) }
        };
        let title = format!("{} in {}", counted(summary.placed(), "row"), counted(summary.k as u64, "group"));
        document(&title, summary.preparation.source.as_deref(), &page.subtitle(), body)
    }
}

impl Page<'_> {
    fn subtitle(&self) -> String {
        let summary = &self.summary;
        let by = match &summary.headings[..] {
            _ if summary.is_geographic() => "location".into(),
            columns @ ([_] | [_, _]) => columns.join(" and "),
            columns => counted(columns.len() as u64, "column"),
        };
        match (summary.method, &summary.preparation.weight) {
            ("assign", _) => format!("placed in existing groups by {by}"),
            ("balance", Some(weight)) => format!("grouped by {by}, balanced on {weight}"),
            ("balance", None) => format!("grouped by {by}, with balanced sizes"),
            _ => format!("grouped by {by}"),
        }
    }

    fn key_figures(&self) -> Markup {
        let (summary, groups) = (&self.summary, &self.summary.groups);
        let sizes = span(groups.iter().map(|group| group.size as f64), |size| count(size as u64));
        let weights = span(groups.iter().map(|group| group.weight), figure);
        let radius = groups.iter().map(|group| group.radius).fold(0.0, f64::max);
        let weight = summary.preparation.weight.as_deref().unwrap_or("weight");
        let unplaced = summary.preparation.unplaced;
        let cut = summary.cut_links.zip(summary.links);
        let figures = [
            Some((count(summary.k as u64), if summary.k == 1 { "group" } else { "groups" }.to_owned())),
            Some((sizes, "rows in a group".into())),
            summary.weighted.then(|| (weights, format!("{weight} in a group"))),
            summary.is_geographic().then(|| (format!("{} km", rounded(radius, 3)), "largest radius".into())),
            summary
                .traits
                .as_ref()
                .map(|traits| (percent(traits.explained), "of the variation lies between groups".into())),
            summary.moved.map(|moved| (count(moved), "changed group".into())),
            cut.map(|(cut, all)| (format!("{} of {}", count(cut), count(all)), "links cut".into())),
            (unplaced > 0).then(|| (count(unplaced), "could not be placed".into())),
        ];
        html! {
            ul.figures {
                @for (value, meaning) in figures.into_iter().flatten() {
                    li { b { (value) } " " (meaning) }
                }
            }
        }
    }

    /// "Group 3", or its name.
    fn title_of(&self, group: usize) -> String {
        match &self.summary.groups[group].cluster {
            Cluster::Number(number) => format!("Group {number}"),
            Cluster::Name(name) => name.clone(),
        }
    }
}

fn document(title: &str, source: Option<&str>, subtitle: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { @if let Some(source) = source { (source) ": " } (title) }
                style {
                    (PreEscaped(STYLE))
                    @for (index, colour) in colours::PALETTE.iter().enumerate() {
                        (format!("[data-colour='{index}']{{--colour:#{colour:06x}}}"))
                    }
                }
            }
            body { main {
                header {
                    h1 { (title) }
                    p {
                        @if let Some(source) = source { b { (source) } ", " (subtitle) }
                        @else { (capitalised(subtitle)) }
                    }
                }
                (body)
                footer { "Made with Kleave " (env!("CARGO_PKG_VERSION")) }
            } }
        }
    };
    page.into_string() + "\n"
}

/// Says so if a list shows fewer than there are.
fn cut_short(most: usize, all: usize, things: &str) -> Markup {
    let [shown, total] = [most, all].map(|number| count(number as u64));
    html! { @if all > most { p.lead { "These are the first " (shown) " of " (total) " " (things) "." } } }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
