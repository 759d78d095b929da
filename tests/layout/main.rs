//! Imports point one way: no folder of the driver's crates imports one that imports it.
//!
//! Siblings are compared at every depth. Plain files of one folder may import each other, except at
//! the top of the `httpmut` crate. Cargo keeps the crates themselves in order.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use walkdir::WalkDir;

/// A module's path from the top of its crate.
type Module = Vec<String>;

/// The code of each module, without comments and tests.
struct Crate(BTreeMap<Module, String>);

impl Crate {
    /// Each file has its path from the crate's `src`, and its text.
    fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let other = Regex::new(r"//.*|pub\(in [^)]*\)|(?s)#\[cfg\(test\)\]\nmod \w+ \{.*").unwrap();
        let modules = files.into_iter().map(|(path, text)| {
            let names = path.trim_end_matches(".rs").split('/');
            let module: Module =
                names.filter(|name| !["mod", "lib"].contains(name)).map(String::from).collect();
            (module, other.replace_all(text, "").into_owned())
        });
        Self(modules.filter(|(module, _)| !module.iter().any(|name| name == "tests")).collect())
    }

    fn read(sources: &Path) -> Self {
        let paths = WalkDir::new(sources).into_iter().map(|entry| entry.unwrap().into_path());
        let files: Vec<_> = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
            .map(|path| (fs::read_to_string(&path).unwrap(), path))
            .collect();
        Self::new(files.iter().map(|(text, path)| {
            (path.strip_prefix(sources).unwrap().to_str().unwrap(), text.as_str())
        }))
    }

    fn is_folder(&self, module: &Module) -> bool {
        self.0.keys().any(|other| other.len() > module.len() && other.starts_with(module))
    }

    /// The child of `parent` that is called `name`, or from which `parent` takes that name.
    fn child(&self, parent: &[String], name: &str) -> Option<Module> {
        let mut imports = paths_in(&self.0[parent]).into_iter();
        let source = imports.find(|path| path.last().is_some_and(|last| last == name));
        let names = [name.to_owned()].into_iter().chain(source.map(|path| path[0].clone()));
        names.map(|name| [parent, &[name]].concat()).find(|child| self.0.contains_key(child))
    }

    /// Each pair of siblings of which the first imports the second, with a module that does so.
    fn imports(&self) -> BTreeMap<(Module, Module), &Module> {
        let mut imports = BTreeMap::new();
        for (module, code) in &self.0 {
            for path in paths_in(code) {
                let ups = path.iter().take_while(|name| *name == "super").count();
                let full = match path[0].as_str() {
                    "crate" => path[1..].to_vec(),
                    "super" => [&module[..module.len().saturating_sub(ups)], &path[ups..]].concat(),
                    _ => continue,
                };
                let shared = module.iter().zip(&full).take_while(|(own, its)| own == its).count();
                if let (Some(own), Some(name)) = (module.get(..=shared), full.get(shared))
                    && let Some(sibling) = self.child(&module[..shared], name)
                    && sibling != own
                {
                    imports.entry((own.to_vec(), sibling)).or_insert(module);
                }
            }
        }
        imports
    }

    /// The imports that lead round a cycle with a folder in it or, if `is_strict`, any cycle at the top.
    fn circular_imports(&self, is_strict: bool) -> Vec<String> {
        let imports = self.imports();
        let reach = |start: &Module| {
            let (mut reached, mut due) = (BTreeSet::new(), vec![start.clone()]);
            while let Some(module) = due.pop() {
                let next = imports.keys().filter(|(from, _)| *from == module);
                due.extend(next.map(|(_, to)| to.clone()).filter(|to| reached.insert(to.clone())));
            }
            reached
        };
        let reached: BTreeMap<_, _> = self.0.keys().map(|module| (module, reach(module))).collect();
        let is_forbidden = |(from, to): &(Module, Module)| {
            let mut cycle = reached[to].iter().filter(|other| reached[other].contains(from));
            cycle.any(|member| self.is_folder(member) || (is_strict && member.len() == 1))
        };
        let circular = imports.iter().filter(|(pair, _)| is_forbidden(pair));
        circular
            .map(|((_, to), by)| format!("{} imports {}", by.join("::"), to.join("::")))
            .collect()
    }
}

/// The paths in `use` items, with their braces spelt out, and those in code that start at `crate` or `super`.
fn paths_in(code: &str) -> Vec<Module> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\buse ([^;]*);|\b((?:crate|super)(?:::\w+)+)").unwrap());
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\w*]+|[{},]").unwrap());
    let mut paths = Vec::new();
    for found in PATH.captures_iter(code) {
        let (mut path, mut depths) = (Module::new(), Vec::new());
        for token in TOKEN.find_iter(found.get(1).or(found.get(2)).unwrap().as_str()) {
            match token.as_str() {
                "{" => depths.push(path.len()),
                end @ ("," | "}") => {
                    paths.push(path.clone());
                    path.truncate(depths.last().copied().unwrap_or(0));
                    depths.pop_if(|_| end == "}");
                }
                name => path.push(name.to_owned()),
            }
        }
        paths.push(path);
    }
    paths.retain(|path| !path.is_empty());
    paths
}

#[test]
fn no_folder_imports_one_that_imports_it() {
    let driver = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut circular = Crate::read(&driver.join("src")).circular_imports(true);
    let inner = fs::read_dir(driver).unwrap().map(|entry| entry.unwrap().path().join("src"));
    let inner: Vec<_> = inner.filter(|sources| sources.is_dir()).collect();
    assert!(!inner.is_empty());
    for sources in inner {
        circular.extend(Crate::read(&sources).circular_imports(false));
    }
    assert!(circular.is_empty(), "these imports go round in a circle: {circular:#?}");
}

#[test]
fn a_long_cycle_is_found_however_its_imports_are_spelt() {
    let files = |last_import| {
        [
            ("lib.rs", "use c::Three;"),
            ("a/mod.rs", ""),
            ("a/one.rs", "use crate::{b::{Two, two}, d};"),
            ("b.rs", "fn two() -> super::Three {}"),
            ("c.rs", last_import),
            ("d.rs", ""),
        ]
    };
    assert_eq!(
        Crate::new(files("use crate::a::one;")).circular_imports(false),
        ["a::one imports b", "b imports c", "c imports a"]
    );
    for harmless in ["// crate::a", "#[cfg(test)]\nmod tests { use crate::a; }", "use crate::d;"] {
        assert_eq!(Crate::new(files(harmless)).circular_imports(true), [""; 0], "{harmless}");
    }
}

#[test]
fn plain_files_may_import_each_other_only_below_the_top() {
    let top = Crate::new([("lib.rs", ""), ("a.rs", "use super::b;"), ("b.rs", "use super::a;")]);
    assert_eq!(top.circular_imports(true).len(), 2);
    let files = [("x/mod.rs", ""), ("x/a.rs", "use super::b;"), ("x/b.rs", "use super::a;")];
    assert_eq!(Crate::new(files).circular_imports(true), [""; 0]);
}
