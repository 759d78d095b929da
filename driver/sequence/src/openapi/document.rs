//! Loads a specification with the files that it refers to, and follows `$ref`.

use std::path::{Path, PathBuf};

use httpmut_recording::syntax::yaml;
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// A specification. The first file is the one that the user named.
#[derive(Default)]
pub struct Document {
    /// A file that can't be read is an error only once something in it is needed.
    files: Vec<(PathBuf, Result<Value, String>)>,
}

impl Document {
    pub fn load(path: &Path) -> Result<Self, String> {
        let mut paths = vec![path.canonicalize().unwrap_or_else(|_| path.to_owned())];
        let mut files = Vec::new();
        while let Some(path) = paths.get(files.len()).cloned() {
            let mut contents = parse(&path);
            if let Ok(value) = &mut contents {
                super::identifiers::to_pointers(value);
                number_references(value, files.len(), &mut paths);
            }
            files.push((path, contents));
        }
        match &files[0].1 {
            Ok(_) => Ok(Self { files }),
            Err(cause) => Err(cause.clone()),
        }
    }

    pub(super) fn root(&self) -> &Value {
        self.files.first().and_then(|(_, root)| root.as_ref().ok()).unwrap_or(&Value::Null)
    }

    pub(crate) fn digest(&self) -> u64 {
        let texts = self.files.iter().flat_map(|(_, contents)| contents).map(Value::to_string);
        texts.fold(0, |seed, text| xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), seed))
    }

    /// What one `$ref` points at, and its name.
    pub(super) fn target<'a>(&'a self, reference: &'a str) -> Result<(&'a Value, &'a str), String> {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let index = if file.is_empty() { Some(0) } else { file.parse::<usize>().ok() };
        let (path, root) = index.and_then(|index| self.files.get(index)).ok_or_else(|| {
            format!("$ref `{reference}` is not fetched. Save that file and refer to it by its path")
        })?;
        let root = root.as_ref().map_err(|cause| format!("$ref to {}: {cause}", path.display()))?;
        let value =
            root.pointer(&percent_decode_str(pointer).decode_utf8_lossy()).ok_or_else(|| {
                format!("$ref `#{pointer}` points at nothing in {}. Correct it", path.display())
            })?;
        let stem = || path.file_stem().and_then(|stem| stem.to_str()).unwrap_or("");
        Ok((value, pointer.rsplit_once('/').map_or_else(stem, |(_, name)| name)))
    }

    /// `value`, or the end of its chain of `$ref`s.
    pub(crate) fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        let mut seen = Vec::new();
        while let Some(reference) = value.get("$ref").and_then(Value::as_str) {
            if seen.contains(&reference) {
                return Err(format!("$ref `{reference}` leads only to itself. Correct it"));
            }
            seen.push(reference);
            value = self.target(reference)?.0;
        }
        Ok(value)
    }
}

#[cfg(test)]
impl From<Value> for Document {
    fn from(root: Value) -> Self {
        Self { files: vec![(PathBuf::new(), Ok(root))] }
    }
}

fn parse(path: &Path) -> Result<Value, String> {
    let text = std::fs::read_to_string(path).map_err(|cause| format!("can't be read: {cause}"))?;
    let text = text.trim_start_matches('\u{feff}');
    match serde_json::from_str(text) {
        Ok(value) => Ok(value),
        Err(cause) if path.extension().is_some_and(|extension| extension == "json") => {
            Err(format!("not valid JSON: {cause}"))
        }
        Err(_) => from_yaml(text).map_err(|cause| format!("not valid YAML or JSON: {cause}")),
    }
}

fn from_yaml(text: &str) -> Result<Value, String> {
    let tree = yaml::parse(text.as_bytes()).map_err(|flaw| {
        let line = text.bytes().take(flaw.offset).filter(|byte| *byte == b'\n').count() + 1;
        format!("{} at line {line}", flaw.cause)
    })?;
    Ok(tree.roots(text.as_bytes()).next().map(Value::from).unwrap_or_default())
}

/// Rewrites each `$ref` to start with its file's index in `paths`, so that it means the same
/// wherever it is met. References within the first file, and URLs, stay as they are.
fn number_references(value: &mut Value, file: usize, paths: &mut Vec<PathBuf>) {
    match value {
        Value::Array(elements) => {
            elements.iter_mut().for_each(|e| number_references(e, file, paths))
        }
        Value::Object(properties) => {
            for (key, child) in properties {
                match child {
                    Value::String(reference) if key == "$ref" => number(reference, file, paths),
                    _ => number_references(child, file, paths),
                }
            }
        }
        _ => {}
    }
}

fn number(reference: &mut String, file: usize, paths: &mut Vec<PathBuf>) {
    let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    if name.contains("://") || (name.is_empty() && file == 0) {
        return;
    }
    let index = if name.is_empty() {
        file
    } else {
        let path = paths[file].with_file_name(&*percent_decode_str(name).decode_utf8_lossy());
        let path = path.canonicalize().unwrap_or(path);
        paths.iter().position(|known| *known == path).unwrap_or_else(|| {
            paths.push(path);
            paths.len() - 1
        })
    };
    *reference = format!("{index}#{pointer}");
}
