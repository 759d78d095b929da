//! Generates a small pytest suite from a seed: its recordings, its Python files and its flags.

use std::collections::BTreeMap;
use std::fmt;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde_json::{Value, json};

use super::patterns::{Code, Field, PATTERNS, Writer};

/// The number of files, the number of keys in each, and the operators. Each gives 12 mutants.
const SIZES: [(usize, usize, &str); 4] =
    [(2, 3, "NPR,OPR"), (3, 2, "NPR,OPR"), (3, 2, "NPR,NPS"), (2, 2, "NPR,OPR,NPS")];

/// Most of a run's time goes into starting pytest, so the built-in plugins that no generated suite
/// needs are not loaded.
const UNUSED_PLUGINS: [&str; 7] =
    ["cacheprovider", "doctest", "faulthandler", "junitxml", "legacypath", "logging", "pastebin"];

const URL: &str = "http://api.test/item";

const LOAD_BODY: &str = r#"
def load(name):
    with open(f"data/{name}.json") as file:
        return json.load(file)
"#;

/// Like a recorder, this refuses a cassette that has no answer to the request.
const LOAD_CASSETTE: &str = r#"
def load(name):
    with open(f"data/{name}.json") as file:
        [exchange] = json.load(file)["interactions"]
    if exchange["request"]["uri"] != "http://api.test/item":
        raise LookupError("no recorded response")
    return json.loads(exchange["response"]["body"]["string"])
"#;

const IMPORTS: &str = "import unittest\nimport pytest\nimport shared\nfrom shared import load\n";

pub struct Suite {
    /// The contents of each file, by its path in the project.
    pub files: BTreeMap<String, String>,
    /// Whether every mutant gets a verdict. If not, only the faults can be compared.
    pub is_exhaustive: bool,
    seed: u64,
    operators: &'static str,
    jobs: u8,
    stops_at_first_failure: bool,
    patterns: Vec<&'static str>,
}

impl Suite {
    pub fn generate(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let &(file_count, key_count, operators) = SIZES.choose(random).unwrap();
        let is_exhaustive = random.random_bool(0.8);
        // The cassettes all have the same endpoint, so that a fault has a mutant in each of them.
        let has_cassettes = !is_exhaustive || random.random_bool(0.2);

        let mut files = BTreeMap::new();
        let mut fields = Vec::new();
        for (file, tens) in ["first", "second", "third"].into_iter().zip(1..).take(file_count) {
            let keys = ["alpha", "beta", "gamma"].into_iter().zip(1..).take(key_count);
            let own: Vec<_> =
                keys.map(|(key, ones)| Field { file, key, value: 10 * tens + ones }).collect();
            let body: Value = own.iter().map(|field| (field.key, field.value)).collect();
            let contents = if has_cassettes { cassette(&body) } else { body };
            files.insert(format!("data/{file}.json"), format!("{contents}\n"));
            fields.push(own);
        }

        // Every file has a pattern that reads it, and up to two files have a second one.
        let mut read_files: Vec<_> = (0..file_count).collect();
        for _ in 0..random.random_range(0..=2) {
            read_files.push(random.random_range(0..file_count));
        }
        let (mut patterns, mut pieces) = (Vec::new(), Vec::new());
        for (number, file) in read_files.into_iter().enumerate() {
            let &(name, write) = PATTERNS.choose(random).unwrap();
            let mut own = fields[file].clone();
            own.shuffle(random);
            let other_file = (file + random.random_range(1..file_count)) % file_count;
            let elsewhere = *fields[other_file].choose(random).unwrap();
            let mut writer = Writer::new(random, number, own[0], own[1], elsewhere);
            write(&mut writer);
            pieces.push(writer.finish());
            patterns.push(name);
        }
        files.extend(python_files(pieces, has_cassettes, random));

        let jobs = if random.random_bool(0.25) { 2 } else { 1 };
        let stops_at_first_failure = random.random_bool(0.2);
        Self { files, is_exhaustive, seed, operators, jobs, stops_at_first_failure, patterns }
    }

    pub fn driver_flags(&self) -> String {
        let Self { seed, operators, jobs, .. } = self;
        let strategy = if self.is_exhaustive { "exhaustive" } else { "fields" };
        format!(
            "--fixtures data --operators {operators} --strategy {strategy} --seed {seed} --jobs {jobs}"
        )
    }

    pub fn pytest_flags(&self) -> String {
        let mut flags = "-q".to_owned();
        for plugin in UNUSED_PLUGINS {
            flags += &format!(" -p no:{plugin}");
        }
        if self.stops_at_first_failure {
            flags += " -x";
        }
        flags
    }

    /// The names of the suite's patterns.
    pub fn summary(&self) -> String {
        self.patterns.join(", ")
    }
}

/// Shows all that is needed to run the suite by hand.
impl fmt::Display for Suite {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "httpmut-drive {} -- pytest {}", self.driver_flags(), self.pytest_flags())?;
        for (name, contents) in &self.files {
            write!(out, "----- {name}\n{contents}")?;
        }
        Ok(())
    }
}

fn cassette(body: &Value) -> Value {
    let request = json!({"method": "GET", "uri": URL, "body": null, "headers": {}});
    let status = json!({"code": 200, "message": "OK"});
    let response = json!({"status": status, "headers": {}, "body": {"string": body.to_string()}});
    json!({"version": 1, "interactions": [{"request": request, "response": response}]})
}

/// Joins the patterns' code into `shared.py`, `conftest.py` and one or two test modules.
fn python_files(
    pieces: Vec<Code>,
    has_cassettes: bool,
    random: &mut Random,
) -> Vec<(String, String)> {
    let mut shared =
        format!("import json\n{}", if has_cassettes { LOAD_CASSETTE } else { LOAD_BODY });
    let mut conftest = IMPORTS.to_owned();
    for piece in &pieces {
        shared += &piece.shared;
        conftest += &piece.conftest;
    }
    let mut files = vec![("shared.py".to_owned(), shared), ("conftest.py".to_owned(), conftest)];

    // The patterns' tests are interleaved at random, and those of each pattern keep their order.
    let mut turns = Vec::new();
    for (number, piece) in pieces.iter().enumerate() {
        turns.extend(std::iter::repeat_n(number, piece.tests.len()));
    }
    turns.shuffle(random);
    let mut remaining: Vec<_> = pieces.into_iter().map(|piece| piece.tests.into_iter()).collect();
    let tests: Vec<_> = turns.into_iter().filter_map(|number| remaining[number].next()).collect();

    let (early, late) = tests.split_at(random.random_range(1..=tests.len()));
    for (name, tests) in [("test_early.py", early), ("test_late.py", late)] {
        if !tests.is_empty() {
            files.push((name.to_owned(), format!("{IMPORTS}{}", tests.concat())));
        }
    }
    files
}
