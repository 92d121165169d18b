//! The strip as an image.

use super::{Lane, Picture, Piece, ROW_BYTES, Role, shorten};
use kernarg_binary::printable;
use std::collections::BTreeSet;

// All in pixels.
const MARGIN: usize = 16;
const STRIP_LEFT: usize = 84;
const BYTE: usize = 24;
const WIDTH: usize = STRIP_LEFT + ROW_BYTES * BYTE + MARGIN;
const BYTES_HEIGHT: usize = 28;
const LANE_HEIGHT: usize = 17;
/// The width of a character of a label in the widest common monospace fonts, rounded up.
const CHARACTER: usize = 7;

const DEFINITIONS: &str = r##"<style>
text { font: 11px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #1f2328 }
.name { font-size: 15px; font-weight: bold }
.note { fill: #59636e }
.middle { text-anchor: middle }
.end { text-anchor: end }
.pointer { fill: #cfe3ff; stroke: #3b78d8 }
.value { fill: #e9defc; stroke: #8560c8 }
.hidden { fill: #eef0f2; stroke: #9aa3ad }
.padding { fill: url(#hatch); stroke: #e3b4b4 }
.preload { fill: #c6efcf; stroke: #2f9249 }
.fallback { fill: #fff; stroke: #9aa3ad; stroke-dasharray: 3 2 }
.load { fill: #ffe3b0; stroke: #c9820e }
</style>
<defs><pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect width="1.5" height="6" fill="#e3b4b4"/></pattern></defs>
<rect width="100%" height="100%" fill="#fff"/>
"##;

/// A role's class in the style sheet, and its words in the legend.
fn describe(role: Role) -> (&'static str, &'static str) {
    match role {
        Role::Pointer => ("pointer", "pointer"),
        Role::Value => ("value", "value"),
        Role::Hidden => ("hidden", "hidden"),
        Role::Padding => ("padding", "padding"),
        Role::Preload => ("preload", "preloaded register"),
        Role::Fallback => ("fallback", "load if firmware can't preload"),
        Role::Load => ("load", "load"),
    }
}

fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Kernels, one below another, and a legend of what appears in them.
#[derive(Default)]
pub struct Svg {
    body: String,
    bottom: usize,
    roles: BTreeSet<Role>,
}

impl Svg {
    /// An image of one kernel.
    pub fn new(name: &str, subtitle: &str, picture: &Picture) -> Self {
        let mut svg = Self::default();
        svg.draw(name, subtitle, picture);
        svg
    }

    /// Puts another image below this one.
    pub fn append(&mut self, Self { body, bottom, roles }: Self) {
        self.body += &format!("<g transform=\"translate(0 {})\">\n{body}</g>\n", self.bottom);
        self.bottom += bottom;
        self.roles.extend(roles);
    }

    fn draw(&mut self, name: &str, subtitle: &str, picture: &Picture) {
        self.bottom += MARGIN + 14;
        self.text(MARGIN, self.bottom, "name", &shorten(&printable(name), 90));
        self.bottom += 18;
        self.text(MARGIN, self.bottom, "note", subtitle);
        let rows = picture.rows();
        if rows.is_empty() {
            return;
        }
        self.bottom += 22;
        for byte in (0..ROW_BYTES).step_by(4) {
            self.text(STRIP_LEFT + byte * BYTE, self.bottom, "note", &format!("+{byte}"));
        }
        self.bottom += 5;
        for row in rows {
            row.lanes.iter().for_each(|lane| self.lane(row.offset, lane));
            self.bottom += 6;
            if row.then_skips {
                self.text(STRIP_LEFT - 10, self.bottom + 8, "note end", "⋮");
                self.bottom += 14;
            }
        }
    }

    fn lane(&mut self, offset: usize, lane: &Lane) {
        let (title, height) = match lane.title {
            None => (format!("byte {offset}"), BYTES_HEIGHT),
            Some(title) => (title.to_owned(), LANE_HEIGHT),
        };
        self.text(STRIP_LEFT - 8, self.bottom + height / 2 + 4, "note end", &title);
        lane.pieces.iter().for_each(|piece| self.piece(piece, height));
        self.bottom += height + 3;
    }

    fn piece(&mut self, Piece { span, bytes, opens, closes }: &Piece, height: usize) {
        self.roles.insert(span.role);
        let (left, width) = (STRIP_LEFT + bytes.start * BYTE, bytes.len() * BYTE - 2);
        let label = if span.label.is_empty() { describe(span.role).1 } else { &span.label };
        self.body += &format!("<g><title>{}: bytes {:?}</title>", escape(label), span.bytes);
        self.rectangle(span.role, left, width, height);
        let [before, after] =
            [(opens, "… "), (closes, " …")].map(|(&at, dots)| if at { "" } else { dots });
        if !span.label.is_empty() {
            let label = [before, label, after].concat();
            let label = shorten(&label, width / CHARACTER);
            self.text(left + width / 2, self.bottom + height / 2 + 4, "middle", &label);
        }
        self.body += "</g>\n";
    }

    fn rectangle(&mut self, role: Role, x: usize, width: usize, height: usize) {
        let (class, y) = (describe(role).0, self.bottom);
        self.body += &format!(
            r#"<rect class="{class}" x="{x}.5" y="{y}.5" width="{width}" height="{height}" rx="3"/>"#
        );
    }

    fn text(&mut self, x: usize, y: usize, class: &str, text: &str) {
        self.body += &format!(r#"<text class="{class}" x="{x}" y="{y}">{}</text>"#, escape(text));
    }

    pub fn finish(mut self) -> String {
        self.bottom += 10;
        let mut left = MARGIN;
        for role in std::mem::take(&mut self.roles) {
            let words = describe(role).1;
            self.rectangle(role, left, 16, 12);
            self.text(left + 22, self.bottom + 10, "note", words);
            left += 22 + words.len() * CHARACTER + 14;
        }
        let (body, height) = (self.body, self.bottom + 12 + MARGIN);
        let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
        format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size}>\n{DEFINITIONS}{body}\n</svg>\n")
    }
}
