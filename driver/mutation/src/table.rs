//! Operators that users add as a table of the settings.

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::custom::{as_header, as_status, has_effect};
use super::{Effect, Kind, Operator, Part, Site};

/// An `[[operator]]` table of the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableOperator {
    code: String,
    part: Option<Part>,
    path: Option<String>,
    endpoint: Option<String>,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    set: Option<Value>,
    /// The new value as JSON text, for values that TOML lacks, such as null.
    #[serde(rename = "set-json")]
    set_json: Option<String>,
    append: Option<String>,
    /// An unset effect is not stored, so that the rules equal those that earlier versions stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<Effect>,
}

impl TableOperator {
    pub const KEYS: [&str; 9] =
        ["code", "part", "path", "endpoint", "type", "set", "set-json", "append", "effect"];

    pub(super) fn compile(&self) -> Result<impl Operator + use<>, String> {
        self.check_and_compile().map_err(|cause| format!("the operator {}: {cause}", self.code))
    }

    fn check_and_compile(&self) -> Result<Compiled, String> {
        let (part, effect) = (self.part.unwrap_or(Part::Body), self.effect.unwrap_or_default());
        let action = self.action()?;
        let sample = action.apply(|| Value::from("")).unwrap_or_default();
        match part {
            Part::Source => return Err("`part` must be body, header or status".into()),
            _ if effect == Effect::Removes => {}
            Part::Status if as_status(&sample).is_none() => {
                return Err("`set` a status from 100 to 599".into());
            }
            Part::Header if as_header(&sample).is_none() => {
                return Err("a header takes a string on one line".into());
            }
            _ => {}
        }
        if !self.old_kinds(part).into_iter().any(|old| has_effect(effect, part, old, &sample)) {
            return Err(format!(
                "it can never have the effect {}; check `effect`, `part`, `type` and the new value",
                serde_json::json!(effect)
            ));
        }
        let path = self.path.as_ref().map(|path| match part {
            Part::Header => path_glob(&path.to_ascii_lowercase()),
            _ => path_glob(path),
        });
        // Braces in an endpoint mark a placeholder, so they are escaped to match literally.
        let endpoint = self
            .endpoint
            .as_ref()
            .map(|name| Glob::new(&name.replace('{', "\\{").replace('}', "\\}")));
        let matcher = |glob: Option<Result<Glob, globset::Error>>| match glob.transpose() {
            Ok(glob) => Ok(glob.as_ref().map(Glob::compile_matcher)),
            Err(error) => Err(error.to_string()),
        };
        let (path, endpoint) = (matcher(path)?, matcher(endpoint)?);
        Ok(Compiled {
            code: self.code.clone(),
            part,
            kind: self.kind,
            path,
            endpoint,
            action,
            effect,
        })
    }

    fn action(&self) -> Result<Action, String> {
        let removes = self.effect == Some(Effect::Removes);
        match (&self.set, &self.set_json, &self.append) {
            (None, None, None) if removes => Ok(Action::Remove),
            _ if removes => Err("an operator that removes takes no new value".into()),
            (Some(value), None, None) => Ok(Action::Set(value.clone())),
            (None, Some(text), None) => serde_json::from_str(text)
                .map(Action::Set)
                .map_err(|error| format!("`set-json` is not JSON: {error}")),
            (None, None, Some(text)) => Ok(Action::Append(text.clone())),
            _ => Err("give one of `set`, `set-json` and `append`".into()),
        }
    }

    /// The types of the recorded values that the table can apply to.
    fn old_kinds(&self, part: Part) -> Vec<Kind> {
        match self.kind {
            Some(kind) => vec![kind],
            None if part == Part::Header || self.append.is_some() => vec![Kind::String],
            None => {
                vec![Kind::Null, Kind::Bool, Kind::Number, Kind::String, Kind::Array, Kind::Object]
            }
        }
    }
}

/// A glob in which `*` stays within one segment.
pub(super) fn path_glob(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).build()
}

enum Action {
    Set(Value),
    Append(String),
    Remove,
}

impl Action {
    fn apply(&self, old: impl Fn() -> Value) -> Option<Value> {
        match self {
            Self::Set(value) => Some(value.clone()),
            Self::Append(text) => Some(format!("{}{text}", old().as_str()?).into()),
            // The answer of an operator with `Effect::Removes` is not used.
            Self::Remove => Some(Value::Null),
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
    effect: Effect,
}

impl Operator for Compiled {
    fn code(&self) -> &str {
        &self.code
    }

    fn mutate(&self, site: &Site) -> Option<Value> {
        let applies = site.part() == self.part
            && self.kind.is_none_or(|kind| site.is(kind))
            && (site.is(Kind::String) || !matches!(self.action, Action::Append(_)))
            // A whole body is replaced only if the table selects it by path or by type.
            && (self.path.is_some() || self.kind.is_some() || !site.is_root_container())
            && self.endpoint.as_ref().is_none_or(|glob| glob.is_match(site.endpoint()))
            && self.path.as_ref().is_none_or(|glob| glob.is_match(site.path()));
        if applies { self.action.apply(|| site.value()) } else { None }
    }

    fn effect(&self) -> Effect {
        self.effect
    }
}
