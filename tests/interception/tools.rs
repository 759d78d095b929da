//! Tools that install, lock or cache before they test work on a machine without namespaces.

use std::process::Command;

use crate::machine::{Machine, machines};
use crate::project::{Ran, installed, toolchain};
use crate::scene::{Scene, TRUE_VERDICTS};

const PYTHON_TEST: &str = r#"import json
assert json.load(open("data/a.json"))["on"] is True
"#;
const NODE_TEST: &str = r#"const fs = require("node:fs");
require("node:assert").equal(JSON.parse(fs.readFileSync("data/a.json")).on, true);
"#;

/// Runs `prepare` as the user would, then httpmut on `command`, and checks that neither the project
/// nor the home folder has changed.
fn assert_works(scene: &Scene, prepare: &str, command: &str) {
    if !machines().contains(&Machine::WithoutNamespaces) {
        return;
    }
    let path =
        format!("{}:{}", installed("wrappers/bin").display(), std::env::var("PATH").unwrap());
    let at_home = |mut command: Command| {
        Ran::of(command.env("HOME", scene.elsewhere.root()).env("PATH", &path)).success()
    };
    let shell = |line: &str| {
        let mut command = scene.start("sh");
        command.args(["-ec", line]);
        at_home(command).stdout
    };
    let state = || shell(r#"find . "$HOME"/.[a-z]* -printf '%p %s %T@\n' | sort"#);
    shell(&format!(r#"mkdir "$HOME/.cache"; {prepare}"#));
    let (before, output) = (state(), scene.outside.path("out").display().to_string());
    let run = format!("run --fixtures data --mutants ids --output {output} -- {command}");
    at_home(Machine::WithoutNamespaces.driver(scene, &run));
    assert_eq!(scene.verdicts_in(&output), TRUE_VERDICTS);
    assert_eq!(state(), before);
}

#[test]
fn uv_makes_and_fills_an_environment_before_it_runs_the_tests() {
    if toolchain([installed("wrappers/bin/uv")]) {
        let scene = Scene::new();
        let project = "[project]\nname = 'shop'\nversion = '1'\n[build-system]\n\
                       requires = ['uv_build']\nbuild-backend = 'uv_build'\n";
        scene.write("pyproject.toml", project).write("src/shop/__init__.py", "");
        scene.write("check.py", format!("import shop\n{PYTHON_TEST}"));
        assert_works(&scene, "true", "uv run --offline python check.py");
        assert!(!scene.path(".venv").exists());
    }
}

#[test]
fn poetry_finds_the_environment_that_it_named_for_the_folders_path() {
    if toolchain([installed("wrappers/bin/poetry")]) {
        let scene = Scene::new();
        scene.write("pyproject.toml", "[tool.poetry]\npackage-mode = false\n");
        scene.write("check.py", format!("import installed_here\n{PYTHON_TEST}"));
        let install = r#"poetry install -q
            for folder in "$(poetry env info -p)"/lib/*/site-packages; do touch "$folder/installed_here.py"; done"#;
        assert_works(&scene, install, "poetry run python check.py");
    }
}

#[test]
fn node_follows_the_links_of_a_large_node_modules_that_pnpm_has_installed() {
    if toolchain([installed("wrappers/bin/pnpm"), "node".into()]) {
        let scene = Scene::new();
        scene.write(
            "runner/package.json",
            r#"{"name": "runner", "version": "1.0.0", "bin": "run.js"}"#,
        );
        let resolve = r#"require("node:fs").realpathSync("node_modules/runner/run.js");"#;
        scene.write("runner/run.js", format!("#!/usr/bin/env node\n{resolve}\n{NODE_TEST}"));
        let package =
            r#"{"scripts": {"test": "runner"}, "dependencies": {"runner": "file:runner"}}"#;
        scene.write("package.json", package);
        assert_works(&scene, "(cd runner; touch $(seq 1500)); pnpm install --offline", "pnpm test");
    }
}

#[test]
fn bundler_writes_its_lock_file() {
    if toolchain(["bundle"]) {
        let scene = Scene::new();
        scene.write("Gemfile", "gem 'json'\n");
        scene
            .write("check.rb", "require 'json'\nexit JSON.parse(File.read('data/a.json'))['on']\n");
        assert_works(&scene, "true", "bundle exec ruby check.rb");
    }
}
