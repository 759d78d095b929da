//! Writes a recording's responses out as indented JSON, for when the file itself can't be shown.

use serde_json::json;

use super::Listing;
use crate::mask;
use crate::mutation::{Kind, Part};
use crate::report::outline::{Child, Outline};

pub(super) fn listing(outline: &Outline) -> Listing {
    let listing = Listing { language: "json", text: String::new(), spans: Default::default() };
    let mut page = Page { outline, listing, depth: 0 };
    let recording = outline.target.recording();
    if recording.is_bare() {
        page.body(outline.tops(0).collect());
    } else {
        page.list(['[', ']'], 0..recording.exchanges().len() as u32, Page::exchange);
    }
    page.listing
}

struct Page<'a> {
    outline: &'a Outline<'a>,
    listing: Listing,
    depth: usize,
}

enum Section {
    Request(String),
    Status(u32),
    Headers(Vec<u32>),
    Body(Vec<u32>),
}

impl Page<'_> {
    fn exchange(&mut self, exchange: u32) {
        let target = self.outline.target;
        let of = |part: Part| -> Vec<_> {
            let tops = self.outline.tops(exchange);
            tops.filter(|at| target.places()[*at as usize].part == part).collect()
        };
        let any = |places: Vec<u32>| (!places.is_empty()).then_some(places);
        let request = target.recording().exchanges()[exchange as usize].request();
        let sections = [
            (!request.is_empty()).then(|| Section::Request(mask::text(request).into_owned())),
            of(Part::Status).pop().map(Section::Status),
            any(of(Part::Header)).map(Section::Headers),
            any(of(Part::Body)).map(Section::Body),
        ];
        self.list(['{', '}'], sections.into_iter().flatten(), |page, section| match section {
            Section::Request(line) => page.key("request").listing.text += &json!(line).to_string(),
            Section::Status(place) => page.key("status").value(place),
            Section::Headers(places) => {
                page.key("headers").list(['{', '}'], places, Self::property)
            }
            Section::Body(roots) => page.key("body").body(roots),
        });
    }

    fn body(&mut self, roots: Vec<u32>) {
        match roots[..] {
            [root] => self.value(root),
            _ => self.list(['[', ']'], roots, Self::value),
        }
    }

    fn key(&mut self, key: &str) -> &mut Self {
        self.listing.text += &format!("{}: ", json!(key));
        self
    }

    fn property(&mut self, place: u32) {
        self.key(&self.outline.key(place)).value(place);
    }

    fn value(&mut self, place: u32) {
        let start = self.listing.text.len();
        let kind = self.outline.target.places()[place as usize].kind;
        if kind.is_container() {
            let brackets = if kind == Kind::Array { ['[', ']'] } else { ['{', '}'] };
            self.list(brackets, self.outline.children(place), |page, child| match child {
                Child::Place(child) if kind == Kind::Array => page.value(child),
                Child::Place(child) => page.property(child),
                Child::Gap(length) => page.listing.text += &format!("\"… {length} not shown\""),
            });
        } else {
            self.listing.text += &self.outline.leaf(place).0;
        }
        self.listing.spans.insert(place, start..self.listing.text.len());
    }

    fn list<T>(
        &mut self,
        [open, close]: [char; 2],
        members: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.listing.text.push(open);
        self.depth += 1;
        let mut separator = "";
        for member in members {
            self.listing.text += std::mem::replace(&mut separator, ",");
            self.new_line();
            write(self, member);
        }
        self.depth -= 1;
        if !separator.is_empty() {
            self.new_line();
        }
        self.listing.text.push(close);
    }

    fn new_line(&mut self) {
        self.listing.text.push('\n');
        self.listing.text.extend(std::iter::repeat_n("  ", self.depth));
    }
}
