//! Turns references to a schema's `$id` or `$anchor` into JSON pointers within its file.

use std::collections::HashMap;

use httpmut_recording::syntax::pointer;
use serde_json::Value;
use url::Url;

/// What a relative `$id` is resolved against, since a file has no URL of its own.
const FILE: &str = "httpmut:/file/";

pub(super) fn to_pointers(root: &mut Value) {
    let file = Url::parse(FILE).expect("the URL is valid");
    let mut places = HashMap::new();
    visit(root, &file, "", &mut |schema, base, path| {
        if schema["$id"].is_string() {
            places.insert(base.to_string(), path.to_owned());
        }
        for anchor in ["$anchor", "$dynamicAnchor"].iter().filter_map(|key| schema[key].as_str()) {
            places.insert(format!("{base}#{anchor}"), path.to_owned());
        }
    });
    if places.is_empty() {
        return;
    }
    let original = root.clone();
    visit(root, &file, "", &mut |schema, base, _| {
        let Some(target) = schema["$ref"].as_str().and_then(|reference| base.join(reference).ok())
        else {
            return;
        };
        let (resource, fragment) = target.as_str().split_once('#').unwrap_or((target.as_str(), ""));
        let below = places.get(resource).map(|path| format!("{path}{fragment}"));
        // Many files have an `$id` and yet mean their own root by `#/components`.
        let below = below.filter(|path| original.pointer(path).is_some());
        if let Some(path) = places.get(target.as_str()).cloned().or(below) {
            schema["$ref"] = format!("#{}", path.replace('%', "%25")).into();
        }
    });
}

/// Calls `act` with each object, the URL that its references start from, and its pointer.
fn visit(value: &mut Value, base: &Url, path: &str, act: &mut impl FnMut(&mut Value, &Url, &str)) {
    let own = value
        .get("$id")
        .and_then(Value::as_str)
        .and_then(|id| base.join(id.trim_end_matches('#')).ok());
    let base = own.as_ref().unwrap_or(base);
    if value.is_object() {
        act(value, base, path);
    }
    let members: Vec<(String, &mut Value)> = match value {
        Value::Object(all) => all.iter_mut().map(|(key, member)| (key.clone(), member)).collect(),
        Value::Array(all) => {
            all.iter_mut().enumerate().map(|(at, member)| (at.to_string(), member)).collect()
        }
        _ => return,
    };
    for (key, member) in members {
        let mut path = path.to_owned();
        pointer::push(&mut path, &key);
        visit(member, base, &path, act);
    }
}
