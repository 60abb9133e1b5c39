//! The map or plot at the top of the page, its controls and its caption.

use maud::{Html, html};

use super::Page;
use super::frame::{self, WIDTH, round_step};
use super::map::MOST_KM_FOR_SCALE;
use super::projection::Projection;
use super::scene::MOST_OUTLINED;
use crate::numbers::{count, figure, percent, times_ten_to};

impl Page<'_> {
    pub(super) fn picture(&self) -> Html {
        let scene = &self.scene;
        let boldness = if scene.links.is_empty() { 48.0 } else { 38.0 };
        let dot = (boldness / libm::pow(scene.dots.len() as f64, 0.3)).clamp(2.4, 9.0);
        let shape = WIDTH as f64 / scene.frame.height as f64;
        let stage = html! {
            div #canvas {
                div #stage .map[scene.projection.map().is_some()] role="group" aria-label="The picture"
                    aria-describedby="keys" style=(format!("--dot:{dot:.1}px;--shape:{shape:.5}")) {
                    @if self.tiles().is_some() { div #tiles {} }
                    (scene.frame.svg(&self.summary.headline(), self.drawing()))
                    svg #overlay aria-hidden="true" { g #towns {} g #leaders {} g #chosen {} }
                    (self.centres())
                    (self.scale_bar())
                }
                div #zoom .control {
                    button type="button" data-factor="2" aria-label="Zoom in" { "+" }
                    button type="button" data-factor="0.5" aria-label="Zoom out" { "−" }
                    button type="button" data-factor="0" aria-label="Show everything" title="Show everything" { "⤢" }
                }
                div #keys .control { "Arrows move, + and − zoom, 0 shows everything, Enter picks the row at the cross" }
            }
        };
        html! {
            figure #picture {
                @match scene.projection.axes(&scene.frame, self.outcome, &self.summary.headings) {
                    Some(axes) => (scene.frame.with_axes(&axes, stage)),
                    None => (stage),
                }
                (self.slider())
                div #panel .control {
                    input #search type="search" placeholder="Search by name" aria-label="Search by name"
                        autocomplete="off" spellcheck="false";
                    div #heading {
                        div #status role="status" { b {} " " small {} }
                        button #back type="button" { "All groups" }
                    }
                    ul #list {}
                }
                figcaption {
                    (self.caption().join(" "))
                    span #key-note { " Groups go by their numbers in the table until there is room for names." }
                    span.control { " Point at a row or a group to identify it, and click or tap to list it." }
                    @if let Some(advice) = self.summary.preparation.naming_advice() {
                        " " span #naming .control { "Rows go by their numbers; " (advice) "." }
                    }
                }
            }
            div #tip hidden {}
        }
    }

    fn drawing(&self) -> Html {
        let atlas = &self.scene.atlas;
        let [countries, provinces] =
            atlas.borders.each_ref().map(|lines| frame::lines(lines.iter().map(Vec::as_slice)));
        let background = html! {
            @if !atlas.sea.is_empty() { path.sea d=(frame::rings(&atlas.sea)) {} }
            @if !provinces.is_empty() { path.border.province d=(provinces) {} }
            @if !countries.is_empty() { path.border d=(countries) {} }
        };
        html! {
            // The sea veils areas that Kleave drew, so that coasts stay clear. The rows' own have true coasts.
            @if self.outcome.areas.is_some() { (background) (self.shapes()) (self.areas()) }
            @else { (self.areas()) (background) }
            (self.links())
            (self.dots())
        }
    }

    fn centres(&self) -> Html {
        let [own, others] = self.levels.listed(MOST_OUTLINED);
        let names = self
            .summary
            .groups
            .iter()
            .map(|group| (self.summary.k <= MOST_OUTLINED).then_some(&group.cluster));
        let labels = own.into_iter().zip(names).chain(others.into_iter().map(|node| (node, None)));
        html! {
            @for (node, name) in labels.filter(|&(node, name)| name.is_some() || self.levels.is_early(node, MOST_OUTLINED)) {
                span.centre.away[name.is_none()] data-node=(node) data-colour=(self.colours[node])
                    style=(self.scene.frame.pin(self.scene.centres[node])) {
                    @if let Some(name) = name { (name) }
                }
            }
        }
    }

    /// The script keeps it right as the view moves.
    fn scale_bar(&self) -> Html {
        let Some(map) = self.scene.projection.map() else { return html! {} };
        let across = map.km_across(&self.scene.frame);
        let (digit, power) = round_step(across / 5.0);
        let km = times_ten_to(digit, power);
        html! {
            div #scale hidden[across > MOST_KM_FOR_SCALE] style=(format!("width:{:.2}%", 100.0 * km / across)) {
                (figure(km)) " km"
            }
            div #whereabouts {}
        }
    }

    fn slider(&self) -> Html {
        let (stops, k) = (self.levels.stops().count(), count(self.summary.k as u64));
        html! {
            @if stops > 0 {
                label #levels .control {
                    span { "Fewer or more groups" }
                    input type="range" min="1" max=(stops) value=(stops) autocomplete="off";
                    output { (k) " of " (k) " groups" }
                }
            }
        }
    }

    fn caption(&self) -> Vec<String> {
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
        let (has_shapes, has_links) =
            (scene.dots.iter().any(|dot| !dot.shape.is_empty()), !scene.links.is_empty());
        let is_layout = matches!(scene.projection, Projection::Layout(_));
        let has_moves = self.summary.moved > Some(0);
        let notes = [
            (has_shapes, "Each area is a row, and dark lines run between groups."),
            (!has_shapes, "Each dot is a row."),
            (!has_shapes && data.weights().is_some(), "Larger dots weigh more."),
            (matches!(scene.projection, Projection::Strip), "Their height only spreads them out."),
            (is_layout && has_links, "They have no positions, so linked ones are drawn close."),
            (is_layout && !has_links, "They have no positions, so each group is drawn as a bunch."),
            (self.summary.k <= MOST_OUTLINED, "Labels mark the centres."),
            (
                !scene.areas.is_empty() && !has_shapes && self.outcome.overrides_boundaries(),
                "Areas outline each group’s members.",
            ),
            (has_links, "Dashed links join different groups."),
            (
                has_links && scene.links.len() < data.links().map_or(0, <[_]>::len),
                "A sample of the links is drawn.",
            ),
            (has_moves, "Ringed rows changed group."),
            (self.summary.left_out > 0, "Grey rows were left out."),
            (!scene.atlas.is_empty(), "The background is from Natural Earth."),
        ];
        sentences.extend(notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()));
        sentences.extend(
            self.tiles()
                .map(|tiles| format!("Street map: {}.", tiles.credit.as_ref().unwrap_or(&tiles.origin))),
        );
        sentences
    }
}
