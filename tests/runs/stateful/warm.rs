//! The same comparison for runners that stay warm. A suite's statements are both JavaScript and Java.
//!
//! `own` is a store in the client's module, or in a static field, which each probe should find empty.
//! `global` is one in the runtime's library, which lasts as long as the process.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::project::{Project, checkout, installed, toolchain};
use crate::results::text;

const FILES: [&str; 3] = ["a", "b", "c"];
const KEYS: [&str; 3] = ["x", "y", "z"];

/// The tests of each pattern. `#` stands for a field, `@` for another, and `$` for a store's name and key.
const PATTERNS: [&[&str]; 6] = [
    &["check(load(#) == 1);"],
    // One test hands a value to the next.
    &["set($, load(#));", "check(get($) == 1);"],
    // A client caches its first response.
    &["if (get($) == 0) set($, load(#)); check(get($) == 1);"],
    // A bad value stays behind, and would fail the test if that ran again.
    &["check(get($) == 0); if (load(#) != 1) set($, 1); load(@);"],
    // A bad value fails an earlier test, which has already passed.
    &["load(@); check(get($) == 0);", "if (load(#) != 1) set($, 1);"],
    // An earlier test makes a later one tolerant.
    &["set($, 1);", "check(load(#) == 1 || get($) == 1);"],
];

fn generate(seed: u64) -> Vec<String> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut tests = Vec::new();
    for number in 0..4 {
        let [field, other] = [(); 2].map(|()| {
            format!(
                "{:?}, {:?}",
                FILES.choose(&mut random).unwrap(),
                KEYS.choose(&mut random).unwrap()
            )
        });
        let store = format!("{}, \"s{number}\"", random.random_bool(0.5));
        let fill =
            |test: &&str| test.replace('#', &field).replace('@', &other).replace('$', &store);
        tests.extend(PATTERNS.choose(&mut random).unwrap().iter().map(fill));
    }
    tests
}

fn assert_agreement(seeds: Vec<u64>, command: &str, write: impl Fn(&Project, &[String])) {
    for seed in seeds {
        let tests = generate(seed);
        let [solo, pooled] = ["solo", "pooled"].map(|schedule| {
            let project = Project::new();
            for file in FILES {
                project.write(&format!("data/{file}.json"), r#"{"x": 1, "y": 1, "z": 1}"#);
            }
            write(&project, &tests);
            let flags = "--fixtures data --operators NPR --skip-operators NNR --timeout 300";
            project.drive(&format!("{flags} --schedule {schedule} -- {command}")).success();
            let rows = project.drive("report --format jsonl").success().rows();
            let line = |row: &serde_json::Value| {
                ["file", "path", "status"].map(|key| text(&row[key])).join(" ")
            };
            Vec::from_iter(rows.iter().map(line))
        });
        assert!(solo.len() == 9 && !solo.iter().any(|line| line.ends_with("error")), "{solo:?}");
        assert_eq!(pooled, solo, "seed {seed}: {tests:#?}");
        println!("seed {seed}: the verdicts agree");
    }
}

#[test]
fn pooled_verdicts_equal_solo_verdicts_under_mocha() {
    let mocha = installed("node/node_modules/.bin/mocha");
    if !toolchain([&mocha]) {
        return;
    }
    assert_agreement(super::seeds_or(&[1]), mocha.to_str().unwrap(), |project, tests| {
        let client = "const fs = require('fs'), own = {}, global = (require('os').store ??= {});
            exports.load = (file, key) => JSON.parse(fs.readFileSync(`data/${file}.json`))[key];
            exports.get = (isOwn, key) => (isOwn ? own : global)[key] ?? 0;
            exports.set = (isOwn, key, value) => ((isOwn ? own : global)[key] = value);";
        let mut file =
            "const { load, get, set } = require('../client'), check = require('assert');"
                .to_owned();
        for (number, test) in tests.iter().enumerate() {
            file += &format!("\nit('t{number}', () => {{ {test} }});");
        }
        project.write("client.js", client).write("test/a.js", file);
    });
}

#[test]
fn pooled_verdicts_equal_solo_verdicts_under_junit() {
    if !toolchain(["mvn".into(), installed("maven/frameworks")]) {
        return;
    }
    let options =
        format!("-Dmaven.repo.local={} -XX:TieredStopAtLevel=1", installed("maven").display());
    let command = format!("env 'MAVEN_OPTS={options}' mvn -q -o -Pjunit5 test");
    assert_agreement(super::seeds_or(&[1]), &command, |project, tests| {
        let mut file = r#"import java.nio.file.*; import java.util.*; import org.junit.jupiter.api.*;
            @TestMethodOrder(MethodOrderer.MethodName.class) class ApiTest {
            static final Map<Object, Object> OWN = new HashMap<>();
            static Map<Object, Object> store(boolean isOwn) {
                return isOwn ? OWN : java.security.Security.getProviders()[0];
            }
            static int get(boolean isOwn, String key) { return Integer.parseInt((String) store(isOwn).getOrDefault(key, "0")); }
            static void set(boolean isOwn, String key, int value) { store(isOwn).put(key, "" + value); }
            static void check(boolean condition) { Assertions.assertTrue(condition); }
            static int load(String file, String key) throws Exception {
                String text = Files.readString(Path.of("data/" + file + ".json")).replace(" ", "");
                return Integer.parseInt(text.split(key + "\":")[1].split("[,}]")[0].trim());
            }"#
        .to_owned();
        for (number, test) in tests.iter().enumerate() {
            file += &format!("\n@Test void t{number}() throws Exception {{ {test} }}");
        }
        project.write("src/test/java/ApiTest.java", file + "}");
        project
            .write("pom.xml", std::fs::read(checkout().join("tests/runners/jvm/pom.xml")).unwrap());
    });
}
