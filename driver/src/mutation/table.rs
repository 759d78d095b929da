//! Operators that users add as a table of the settings.

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::custom::{as_header, as_status};
use super::{Kind, Operator, Part, Site};

/// An `[[operator]]` table of the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableOperator {
    code: String,
    part: Option<Part>,
    path: Option<String>,
    endpoint: Option<String>,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    set: Option<Value>,
    /// For what TOML can't spell, such as null.
    #[serde(rename = "set-json")]
    set_json: Option<String>,
    append: Option<String>,
}

impl TableOperator {
    pub(crate) const KEYS: [&str; 8] =
        ["code", "part", "path", "endpoint", "type", "set", "set-json", "append"];

    pub(super) fn compile(&self) -> Result<impl Operator + use<>, String> {
        let wrong = |cause: &str| format!("the operator {}: {cause}", self.code);
        let part = self.part.unwrap_or(Part::Body);
        let action = match (&self.set, &self.set_json, &self.append) {
            (Some(value), None, None) => Action::Set(value.clone()),
            (None, Some(text), None) => Action::Set(
                serde_json::from_str(text)
                    .map_err(|error| wrong(&format!("`set-json` is not JSON: {error}")))?,
            ),
            (None, None, Some(text)) => Action::Append(text.clone()),
            _ => return Err(wrong("give one of `set`, `set-json` and `append`")),
        };
        let sample = action.apply(|| Value::from("")).unwrap_or_default();
        match part {
            Part::Source => return Err(wrong("`part` must be body, header or status")),
            Part::Status if as_status(&sample).is_none() => {
                Err(wrong("`set` a status from 100 to 599"))
            }
            Part::Header if as_header(&sample).is_none() => {
                Err(wrong("a header takes a string on one line"))
            }
            _ => Ok(()),
        }?;
        let path = self.path.as_ref().map(|path| match part {
            Part::Header => path_glob(&path.to_ascii_lowercase()),
            _ => path_glob(path),
        });
        // In an endpoint, braces are the placeholder's own.
        let endpoint = self
            .endpoint
            .as_ref()
            .map(|name| Glob::new(&name.replace('{', "\\{").replace('}', "\\}")));
        let matcher = |glob: Option<Result<Glob, globset::Error>>| match glob.transpose() {
            Ok(glob) => Ok(glob.as_ref().map(Glob::compile_matcher)),
            Err(error) => Err(wrong(&error.to_string())),
        };
        let (path, endpoint) = (matcher(path)?, matcher(endpoint)?);
        Ok(Compiled { code: self.code.clone(), part, kind: self.kind, path, endpoint, action })
    }
}

/// A glob in which `*` stays within one segment.
pub(super) fn path_glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

enum Action {
    Set(Value),
    Append(String),
}

impl Action {
    fn apply(&self, old: impl Fn() -> Value) -> Option<Value> {
        match self {
            Self::Set(value) => Some(value.clone()),
            Self::Append(text) => Some(format!("{}{text}", old().as_str()?).into()),
        }
    }
}

struct Compiled {
    code: String,
    part: Part,
    kind: Option<Kind>,
    path: Option<GlobMatcher>,
    endpoint: Option<GlobMatcher>,
    action: Action,
}

impl Operator for Compiled {
    fn code(&self) -> &str {
        &self.code
    }

    fn mutate(&self, site: &Site) -> Option<Value> {
        let applies = site.part() == self.part
            && self.kind.is_none_or(|kind| site.is(kind))
            && (site.is(Kind::String) || matches!(self.action, Action::Set(_)))
            // A whole body is replaced only by one who asks for it by path or by type.
            && (self.path.is_some() || self.kind.is_some() || !site.is_root_container())
            && self.endpoint.as_ref().is_none_or(|glob| glob.is_match(site.endpoint()))
            && self.path.as_ref().is_none_or(|glob| glob.is_match(site.path()));
        applies.then(|| self.action.apply(|| site.value()))?
    }
}
