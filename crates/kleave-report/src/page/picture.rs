//! The map or plot at the top of the page, and what its script needs to answer the pointer.

use std::collections::BTreeMap;

use maud::{Markup, PreEscaped, html};
use serde_json::json;

use super::Page;
use super::frame::{self, round_step};
use super::scene::{MOST_OUTLINED, Projection};
use crate::areas::polygons::Point;
use crate::numbers::{amount, count, counted, figure, fixed, percent, rounded, times_ten_to};

/// The widths of dots, as multiples of that for a row of average weight.
const DOT_SIZES: [f64; 6] = [4.5, 3.0, 2.0, 1.4, 1.0, 0.75];
/// Overlapping groups are drawn in this many turns, so that the last does not hide the others.
const TURNS: usize = 8;

/// The dots that share a path: by whether they moved, size, turn and group.
type Layers = BTreeMap<(bool, usize, usize, usize), Vec<(usize, Point)>>;

impl Page<'_> {
    pub(super) fn picture(&self, row_name: &dyn Fn(usize) -> String) -> Markup {
        let (scene, layers) = (&self.scene, self.layers());
        let sea = match &scene.projection {
            Projection::Map(map) => frame::rings(&map.sea(&scene.frame)),
            _ => String::new(),
        };
        let boldness = if scene.links.is_empty() { 48.0 } else { 38.0 };
        let dot = (boldness / libm::pow(scene.dots.len() as f64, 0.3)).clamp(2.4, 9.0);
        let shapes = html! {
            (self.areas())
            // The sea veils the areas, so that coasts stay clear.
            @if !sea.is_empty() { path.sea d=(sea) {} }
            (self.links())
            (self.dots(&layers, false))
            (self.moved_marks())
            (self.dots(&layers, true))
        };
        let stage = html! {
            div #stage style={ "--dot:" (format!("{dot:.1}")) "px" } {
                (scene.frame.svg(&self.summary.headline(), shapes))
                (self.centres())
                (self.scale_bar())
            }
        };
        html! {
            figure #picture {
                @match scene.axes(self.outcome, &self.summary.headings) {
                    Some(axes) => (scene.frame.with_axes(&axes, stage)),
                    None => (stage),
                }
                (self.slider())
                @if matches!(scene.projection, Projection::Map(_)) {
                    div #zoom hidden {
                        button type="button" data-factor="2" aria-label="Zoom in" { "+" }
                        button type="button" data-factor="0.5" aria-label="Zoom out" { "−" }
                    }
                }
                figcaption {
                    (self.caption(!sea.is_empty()).join(" "))
                    span.hint hidden { " Point at a dot or a group to identify it." }
                }
            }
            div #tip role="status" hidden {}
            script #facts type="application/json" { (self.facts(&layers, row_name)) }
        }
    }

    fn layers(&self) -> Layers {
        let weights = self.outcome.data.weights();
        let mean =
            self.summary.groups.iter().map(|group| group.weight).sum::<f64>() / self.summary.placed() as f64;
        let overlapping =
            matches!(self.scene.projection, Projection::Principal(_)) && self.summary.k <= MOST_OUTLINED;
        let mut layers = Layers::new();
        for &(row, dot) in &self.scene.dots {
            let width = weights.map_or(1.0, |weights| (weights[row] / mean).sqrt());
            let size = DOT_SIZES.iter().position(|&size| width > 0.85 * size).unwrap_or(DOT_SIZES.len() - 1);
            let turn = if overlapping { row % TURNS } else { 0 };
            let moved = self.outcome.left(row).is_some();
            layers
                .entry((moved, size, turn, self.outcome.labels[row] as usize))
                .or_default()
                .push((row, dot));
        }
        layers
    }

    fn dots(&self, layers: &Layers, moved: bool) -> Markup {
        html! {
            @for (&(_, size, _, group), dots) in layers.iter().filter(|(key, _)| key.0 == moved) {
                @let node = self.nodes.leaves[group];
                path.dots data-node=(node) data-colour=(self.colours[node]) style=[dot_style(size)]
                    d=(frame::dots(dots.iter().map(|(_, dot)| dot))) {}
            }
        }
    }

    fn areas(&self) -> Markup {
        html! {
            @for (node, (rings, group)) in self.scene.areas.iter().zip(self.nodes.own_groups()).enumerate() {
                path.area.away[group.is_none()] data-node=(node) data-colour=(self.colours[node])
                    d=(frame::rings(rings)) {}
            }
        }
    }

    fn links(&self) -> Markup {
        let mut between: BTreeMap<_, Vec<&[Point]>> = BTreeMap::new();
        for ([a, b], line) in &self.scene.links {
            between
                .entry([a.min(b), a.max(b)].map(|&group| self.nodes.leaves[group as usize]))
                .or_default()
                .push(line);
        }
        html! {
            @for ([node, other], lines) in between {
                path.link.cut[node != other] data-node=(node) data-other=(other)
                    data-colour=(self.colours[node])
                    d=(frame::lines(lines)) {}
            }
        }
    }

    fn moved_marks(&self) -> Markup {
        let moved = self.scene.dots.iter().filter(|(row, _)| self.outcome.left(*row).is_some());
        let marks = frame::dots(moved.map(|(_, dot)| dot));
        html! { @if !marks.is_empty() { path.moved d=(marks) {} path.moved.inside d=(marks) {} } }
    }

    fn centres(&self) -> Markup {
        let nodes =
            self.nodes.own_groups().into_iter().enumerate().filter(|_| self.summary.k <= MOST_OUTLINED);
        html! {
            @for (node, group) in nodes {
                span.centre.away[group.is_none()] data-node=(node) data-colour=(self.colours[node])
                    style=(self.scene.frame.pin(self.scene.centres[node])) {
                    @if let Some(group) = group { (self.summary.groups[group].cluster) }
                }
            }
        }
    }

    fn scale_bar(&self) -> Markup {
        let Projection::Map(map) = &self.scene.projection else { return html! {} };
        let across = map.km_across(&self.scene.frame);
        let (digit, power) = round_step(across / 6.0);
        let km = times_ten_to(digit, power);
        html! {
            // No one scale holds on a map of much of the world.
            @if across < 10_000.0 {
                div #scale data-km=(km) style={ "width:" (format!("{:.2}%", 100.0 * km / across)) } {
                    (figure(km)) " km"
                }
            }
        }
    }

    fn slider(&self) -> Markup {
        let k = self.summary.k;
        html! {
            @if !self.nodes.splits.is_empty() {
                label #levels hidden {
                    span { "Fewer or more groups" }
                    input type="range" min="1" max=(k) value=(k) autocomplete="off";
                    output {}
                }
            }
        }
    }

    fn caption(&self, has_sea: bool) -> Vec<String> {
        let (scene, data) = (&self.scene, &self.outcome.data);
        let mut sentences = Vec::new();
        if scene.dots.len() < data.rows() {
            let (drawn, all) = (count(scene.dots.len() as u64), count(data.rows() as u64));
            sentences.push(format!(
                "The picture draws a sample of {drawn} of the {all} rows; the figures count them all."
            ));
        }
        if let Projection::Principal(axes) = &scene.projection {
            sentences.push(format!(
                "These two principal axes show {} of the variation in the {} columns, so groups that \
                 overlap here may be apart in others.",
                percent(axes.shares[0] + axes.shares[1]),
                data.dims()
            ));
        }
        let all_links = data.links().map_or(0, <[_]>::len);
        let notes = [
            (true, "Each dot is a row."),
            (data.weights().is_some(), "Larger dots weigh more."),
            (matches!(scene.projection, Projection::Strip), "Their height only spreads them out."),
            (self.summary.k <= MOST_OUTLINED, "Labels mark the centres."),
            (
                !scene.areas.is_empty() && self.outcome.overrides_boundaries(),
                "Areas outline each group’s members.",
            ),
            (all_links > 0, "Dashed links join different groups."),
            (scene.links.len() < all_links, "A sample of the links is drawn."),
            (self.summary.moved > Some(0), "Ringed rows changed group."),
            (has_sea, "Coasts from Natural Earth."),
        ];
        sentences.extend(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()));
        sentences
    }

    /// JSON with no `<` in it, so that no name can end the script element.
    fn facts(&self, layers: &Layers, row_name: &dyn Fn(usize) -> String) -> PreEscaped<String> {
        let rows = layers.values().flatten().map(|&(row, _)| [row_name(row), self.describe_row(row)]);
        let groups = self.nodes.own_groups().into_iter().enumerate();
        let facts = json!({
            "names": self.summary.groups.iter().map(|group| group.cluster.to_string()).collect::<Vec<_>>(),
            "named": self.outcome.model.names().is_some(),
            "leaves": self.nodes.leaves,
            "splits": self.nodes.splits,
            "ranking": if self.nodes.splits.is_empty() { Vec::new() } else { self.nodes.ranking() },
            "colours": self.colours,
            "notes": groups.map(|(node, group)| self.describe_node(node, group)).collect::<Vec<_>>(),
            "rows": rows.collect::<Vec<_>>(),
        });
        PreEscaped(facts.to_string().replace('<', "\\u003c"))
    }

    fn describe_node(&self, node: usize, group: Option<usize>) -> String {
        let mut parts = vec![counted(self.nodes.sizes[node], "row")];
        if self.summary.weighted {
            parts.push(format!("weight {}", figure(self.nodes.weights[node])));
        }
        if let Some(group) = group.filter(|_| self.summary.is_geographic()) {
            parts.push(format!("radius {} km", rounded(self.summary.groups[group].radius, 3)));
        }
        parts.join(" · ")
    }

    /// Only what the picture shows of a row: where it lies, how large it is and whether it moved.
    fn describe_row(&self, row: usize) -> String {
        let (outcome, data) = (self.outcome, &self.outcome.data);
        let mut parts = Vec::new();
        let preparation = &self.summary.preparation;
        // A filled cell would pass for the row's own value.
        if data.dims() <= 2 && preparation.filled.is_empty() && preparation.positioned == 0 {
            let values = (0..data.dims()).map(|column| outcome.unscale(column, data.get(row, column)));
            let show =
                |value: f64| if self.summary.is_geographic() { fixed(value, 3) } else { amount(value) };
            parts.push(values.map(show).collect::<Vec<_>>().join(", "));
        }
        parts.extend(data.weights().map(|weights| format!("weight {}", figure(weights[row]))));
        parts.extend(outcome.left(row).map(|from| format!("moved from {}", outcome.cluster(from))));
        parts.join(" · ")
    }
}

fn dot_style(size: usize) -> Option<String> {
    (DOT_SIZES[size] != 1.0).then(|| format!("--size:{}", DOT_SIZES[size]))
}
