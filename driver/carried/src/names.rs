//! What names mean, whatever their spelling: `petId`, `pet_id`, and the `id` of a Pet.

use heck::ToSnakeCase;

/// Last words that mark a value as a reference to something.
const IDENTIFYING: &[&str] = &[
    "id",
    "uuid",
    "guid",
    "uid",
    "sid",
    "key",
    "slug",
    "number",
    "token",
    "cursor",
    "code",
    "sha",
    "handle",
    "login",
    "username",
    "arn",
    "etag",
    "identifier",
];

/// Properties that many kinds of thing have, so that the name alone doesn't say whose is meant.
const COMMON: &[&str] = &[
    "id",
    "uuid",
    "guid",
    "uid",
    "sid",
    "key",
    "slug",
    "number",
    "identifier",
    "name",
    "title",
    "description",
    "type",
    "kind",
    "state",
    "status",
    "url",
    "body",
    "text",
    "content",
    "message",
    "value",
    "path",
    "label",
];

/// Properties that hold a response's subject and say nothing about it.
const ENVELOPES: &[&str] = &[
    "data",
    "item",
    "result",
    "value",
    "content",
    "record",
    "entry",
    "element",
    "node",
    "edge",
    "payload",
    "response",
    "attribute",
    "embedded",
    "list",
    "object",
    "resource",
    "body",
    "row",
];

/// Words that schema names add to the name of the thing.
const DECORATIONS: &[&str] = &[
    "new", "create", "created", "update", "full", "simple", "minimal", "short", "base", "public",
    "private", "nullable", "response", "request", "result", "dto", "model", "schema", "detail",
    "summary", "info", "list", "page", "read", "in", "out", "output", "input", "resource", "view",
];

/// What a user is called when something else refers to one.
const ROLES: &[&str] =
    &["owner", "author", "creator", "assignee", "reviewer", "sender", "recipient"];

/// The lower-case, singular words of a name.
fn words(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').filter(|word| !word.is_empty()).map(singular).collect()
}

fn singular(word: &str) -> String {
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word {
        "people" => "person".to_owned(),
        "children" => "child".to_owned(),
        "movies" | "cookies" | "caches" => word[..word.len() - 1].to_owned(),
        _ if word.len() < 3 || ends(&["ss", "us", "sis", "alias"]) => word.to_owned(),
        _ if word.len() > 4 && ends(&["ies"]) => format!("{}y", &word[..word.len() - 3]),
        _ if ends(&["sses", "xes", "ches", "shes", "tuses", "aliases"]) => {
            word[..word.len() - 2].to_owned()
        }
        _ => word.strip_suffix('s').unwrap_or(word).to_owned(),
    }
}

/// The same for every spelling of a name. The key of a thing and that of its property, joined,
/// are the key of the two as one name.
pub fn key(name: &str) -> String {
    let name = name.strip_prefix("X-").or(name.strip_prefix("x-")).unwrap_or(name);
    match words(name).concat() {
        key if key.is_empty() => name.to_owned(),
        key => key,
    }
}

/// The keys by which a schema's or collection's name may be meant: `NewPetDto` is a `pet`, and
/// `check-runs` are also `run`s.
pub fn things(name: &str) -> Vec<String> {
    let all = words(name.rsplit('.').next().unwrap_or(name));
    let plain: Vec<_> = all.iter().filter(|word| !DECORATIONS.contains(&word.as_str())).collect();
    let last = plain.last().map(|word| word.to_string());
    let mut keys = vec![all.concat(), plain.iter().map(|word| word.as_str()).collect()];
    keys.extend(last);
    keys.dedup();
    keys.retain(|key| !key.is_empty());
    keys
}

pub fn identifies(name: &str) -> bool {
    words(name).last().is_some_and(|word| IDENTIFYING.contains(&word.as_str()))
}

pub fn is_common(key: &str) -> bool {
    COMMON.contains(&key)
}

pub fn is_role(key: &str) -> bool {
    ROLES.contains(&key)
}

pub fn is_envelope(key: &str) -> bool {
    ENVELOPES.contains(&key)
}

/// Whether a path segment is `{name}`.
pub fn is_parameter(segment: &str) -> bool {
    segment.starts_with('{') && segment.ends_with('}')
}

/// The last fixed segment of a path: what it is about.
pub fn collection(path: &str) -> Option<&str> {
    let fixed = path.rsplit('/').find(|segment| !segment.is_empty() && !segment.contains('{'))?;
    fixed.split(['.', ':']).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_key() {
        for name in ["petId", "pet_id", "PetID", "pet-id", "X-Pet-Id", "pet_ids", "petid"] {
            assert_eq!(key(name), "petid", "{name}");
        }
        assert_eq!(key("categories") + &key("id"), key("categoryId"));
        assert_eq!(key("statuses"), key("status"));
        assert_eq!(key("addresses"), key("address"));
    }

    #[test]
    fn a_schema_name_is_read_without_its_decorations() {
        assert!(things("com.shop.NewPetDto").contains(&key("pets")));
        assert!(!things("PetOwner").contains(&key("pet")));
    }
}
