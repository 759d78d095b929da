//! Tells from a Python project's files whether pytest or unittest runs its tests.

use walkdir::WalkDir;

use crate::language::interface::{Proposal, existing, text_of};

const REQUIREMENTS: [&str; 4] =
    ["requirements.txt", "requirements-dev.txt", "requirements-test.txt", "test-requirements.txt"];
const MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini"];
/// Each folder that usually has the tests, with the depth to which it is searched.
const TEST_FOLDERS: [(&str, usize); 3] = [("tests", 3), ("test", 3), (".", 1)];

pub(super) fn propose() -> Option<Proposal> {
    let is_named =
        REQUIREMENTS.iter().chain(&MANIFESTS).any(|file| text_of(file).contains("pytest"))
            || existing(&["pytest.ini", "conftest.py", "tests/conftest.py"]).is_some();
    let mut folders =
        TEST_FOLDERS.into_iter().map(|(folder, depth)| (folder, test_files(folder, depth)));
    let tests = folders.find(|(_, files)| !files.is_empty());
    let command = match tests {
        None if !is_named => return None,
        Some((folder, files))
            if !is_named && files.iter().all(|file| text_of(file).contains("unittest")) =>
        {
            format!("python3 -m unittest discover -s {folder}")
        }
        _ => "pytest".to_owned(),
    };

    let mut install = vec!["pip install"];
    install.extend(existing(&MANIFESTS[..2]).map(|_| "-e ."));
    install.extend(
        REQUIREMENTS.iter().filter_map(|file| existing(&[file])).flat_map(|file| ["-r", file]),
    );
    install.extend((command == "pytest").then_some("pytest"));
    let install = if install.len() > 1 { install.join(" ") } else { "true".to_owned() };
    Some(Proposal::new(command, install).traced())
}

fn test_files(folder: &str, depth: usize) -> Vec<String> {
    let files = WalkDir::new(folder).max_depth(depth).into_iter().flatten().filter(|entry| {
        let name = entry.file_name().to_string_lossy();
        name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
    });
    files.map(|entry| entry.path().to_string_lossy().into_owned()).collect()
}
