//! A mutant described for people and scripts.

use httpmut_recording::syntax::json::{self, Syntax};
use httpmut_recording::syntax::render::compact;
use httpmut_recording::{Origin, splice_part};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Change, Kind, Mutant, MutantId, Part, RecordingTarget, Site, edits};

/// Arrays and objects that take more bytes than this are described, not shown.
const LONGEST_SHOWN: usize = 2048;

/// A row of `list --format jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub id: MutantId,
    pub file: String,
    #[serde(default)]
    pub origin: Origin,
    pub exchange: u32,
    /// The request's method and URL. None if the format keeps no request.
    pub request: Option<String>,
    pub endpoint: String,
    pub part: Part,
    pub path: String,
    pub operator: String,
    /// The recorded value. It is kept as JSON text, so that numbers keep their spelling.
    pub before: Box<RawValue>,
    /// The new value. It is null if the property or header is removed.
    pub after: Box<RawValue>,
    pub line: u32,
    pub column: u32,
    pub offset: u32,
    /// The file that changes, if `file` only refers to a body that is stored in another file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body_file: Option<String>,
    /// Whether the property or header is gone.
    #[serde(skip)]
    pub removed: bool,
}

impl RecordingTarget {
    pub fn describe(&self, mutant: Mutant) -> Row {
        let site = self.site(mutant.place);
        let exchange = site.exchange();
        let position = self.position(mutant.place);
        let name = |file: usize| self.recording().files()[file].path.to_string_lossy().into_owned();
        let body_file = exchange
            .body()
            .map(|body| body.file())
            .filter(|&file| file > 0 && site.part() == Part::Body);
        let shown = shown(&site);
        let after =
            self.change(mutant).ok().and_then(|change| after(&site, change, shown.is_some()));
        let raw = |json: String| RawValue::from_string(json).unwrap_or_default();
        Row {
            id: self.id(mutant),
            file: name(0),
            origin: exchange.origin(),
            exchange: site.place.exchange,
            request: exchange.recorded_request().map(|_| exchange.request().to_owned()),
            endpoint: exchange.endpoint().to_owned(),
            part: site.part(),
            path: site.path(),
            operator: self.rules().code(mutant.operator).to_owned(),
            before: raw(shown.unwrap_or_else(|| summary(&site, 0, ""))),
            removed: after.is_none(),
            after: after.map(raw).unwrap_or_default(),
            line: position.line,
            column: position.column,
            offset: position.offset,
            body_file: body_file.map(name),
        }
    }
}

/// The recorded value, unless it is too long to show.
fn shown(site: &Site) -> Option<String> {
    if !site.place.kind.is_container() {
        return Some(site.compact());
    }
    let may_fit = site.json().span().len() <= 8 * LONGEST_SHOWN;
    may_fit.then(|| site.compact()).filter(|json| json.len() <= LONGEST_SHOWN)
}

/// Describes an array or object that is too long to show, as a JSON string such as
/// `"[3 elements]"`. The mutant adds `gained` members, or removes some if that is negative.
fn summary(site: &Site, gained: isize, remark: &str) -> String {
    let count = site.json().children().count().saturating_add_signed(gained);
    let text = match (site.is(Kind::Array), count) {
        (true, 1) => format!("[1 element{remark}]"),
        (true, _) => format!("[{count} elements{remark}]"),
        (false, 1) => format!("{{1 property{remark}}}"),
        (false, _) => format!("{{{count} properties{remark}}}"),
    };
    serde_json::Value::from(text).to_string()
}

/// The new value as JSON, or None if it is removed. Unless `is_shown`, it is only described.
fn after(site: &Site, change: Change, is_shown: bool) -> Option<String> {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    let list =
        |positions: &[usize]| positions.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    // The members of XML can't be shown by reading its edited text as JSON.
    let is_shown = is_shown && !site.is_untyped();
    Some(match change {
        Change::Status(status) => status.to_string(),
        Change::Header(value) => string(&value?),
        Change::Remove => return None,
        Change::Replace(json) => String::from_utf8_lossy(&json).into_owned(),
        Change::Rename(key) => {
            format!("{{{}:{}}}", string(&key), shown(site).unwrap_or_else(|| summary(site, 0, "")))
        }
        Change::Truncate if !is_shown => summary(site, 0, ", cut off halfway"),
        Change::Append(members) if !is_shown => {
            let object = [b"{", &members[..], b"}"].concat();
            let count = json::parse(&object, Syntax::Strict)
                .map_or(1, |tree| tree.value(&object, 0).children().count());
            summary(site, count as isize, &format!(", with {}", String::from_utf8_lossy(&members)))
        }
        Change::Repeat(at) if !is_shown => {
            summary(site, at.len() as isize, &format!(", with a copy of {}", list(&at)))
        }
        Change::Drop(at) if !is_shown => {
            summary(site, -(at.len() as isize), &format!(", without {}", list(&at)))
        }
        Change::Move { from, to } if !is_shown => {
            summary(site, 0, &format!(", with {from} moved to {to}"))
        }
        change => {
            let value = site.json();
            let body = site.exchange().body()?.text();
            let text =
                splice_part(body, value.span(), &edits(body, [(value, None, change)])).ok()?;
            match json::parse(&text, Syntax::Loose) {
                Ok(tree) => compact(tree.value(&text, 0)),
                Err(_) => string(&String::from_utf8_lossy(&text)),
            }
        }
    })
}
