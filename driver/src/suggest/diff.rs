//! Writes a unified diff that both `patch -p1` and `git apply` take.

use similar::TextDiff;

/// The diff is empty if the texts are the same.
pub(super) fn unified(path: &str, old: &str, new: &str) -> String {
    // To both programs only a line feed ends a line.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    let [old_name, new_name] = ["a", "b"].map(|side| name(&format!("{side}/{path}")));
    diff.unified_diff().header(&old_name, &new_name).to_string()
}

/// A name that is not plain is quoted as git quotes it.
fn name(path: &str) -> String {
    if path.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte)) {
        return path.to_owned();
    }
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.bytes().map(escape).collect::<String>())
}
