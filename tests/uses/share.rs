//! The share of generated clients, whose true share is known.

use std::collections::BTreeMap;
use std::fmt::Write;

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::project::Project;
use crate::results::{current_node, list, pytest, report};

const KEYS: [&str; 5] = ["name", "city", "stars", "forks", "ratio"];

/// A way to read some keys of `body`, or of its `text`. In the code, `#` is a number that makes names
/// unique, and a line with `KEY` in it stands once for each key. `take` gives the value of one key.
struct Style {
    /// False if the values escape, so that the share may be too low.
    is_followed: bool,
    declaration: &'static str,
    statements: &'static str,
    take: &'static str,
}

const fn followed(
    declaration: &'static str,
    statements: &'static str,
    take: &'static str,
) -> Style {
    Style { is_followed: true, declaration, statements, take }
}

const fn escaping(statements: &'static str, take: &'static str) -> Style {
    Style { is_followed: false, declaration: "", statements, take }
}

const MODEL: &str = "class M#(pydantic.BaseModel):\n    KEY: Value";
const ALIASED: &str = "class M#(pydantic.BaseModel):\n    my_KEY: Value = pydantic.Field(\
    validation_alias=pydantic.AliasChoices('other', 'KEY'))";
const STRUCT: &str = "class M#(msgspec.Struct):\n    KEY: Value";
const OWN_CONSTRUCT: &str = "class M#(Base):\n    KEY: Value";
const PYTHON: &[Style] = &[
    followed("", "", "body['KEY']"),
    followed("", "", "body.get('KEY')"),
    followed("", "logging.debug('%s', yaml.safe_dump(body) + json.dumps(body))", "body['KEY']"),
    followed("", "c# = dict(body)", "c#['KEY']"),
    followed("", "c# = {'plan': 'free', **body}", "c#['KEY']"),
    followed("", "c# = body | {'plan': 'free'}", "c#.get('KEY')"),
    followed("", "c# = copy.deepcopy(body)", "c#['KEY']"),
    followed("", "c# = {k.lower(): v for k, v in body.items()}", "c#['KEY']"),
    followed("", "c# = {}\nfor k in body:\n    c#[k] = body[k]", "c#['KEY']"),
    followed("", "c# = {'plan': 'free'}\nc#.update(body)", "c#['KEY']"),
    followed("def f#(**given):\n    return given", "c# = f#(**body)", "c#['KEY']"),
    followed(
        "def f#(\n    KEY,\n    **others,\n):\n    return locals()",
        "c# = f#(**body)",
        "c#['KEY']",
    ),
    followed(MODEL, "c# = M#(**body)", "c#.KEY"),
    followed(MODEL, "c# = M#.model_validate(body)", "c#.KEY"),
    followed(MODEL, "c# = M#.model_validate_json(text)", "c#.KEY"),
    followed(MODEL, "c# = M#.model_construct(**body)", "c#.KEY"),
    followed(MODEL, "c# = pydantic.TypeAdapter(M#).validate_json(text)", "c#.KEY"),
    followed(MODEL, "c# = pydantic.TypeAdapter(list[M#]).validate_python([body])[0]", "c#.KEY"),
    followed(ALIASED, "c# = M#.model_validate(body)", "c#.my_KEY"),
    followed(OWN_CONSTRUCT, "c# = M#.build(**body)", "c#.KEY"),
    followed(STRUCT, "c# = msgspec.json.decode(text, type=M#)", "c#.KEY"),
    followed(STRUCT, "c# = msgspec.json.Decoder(M#).decode(text)", "c#.KEY"),
    followed(STRUCT, "c# = msgspec.convert(body, M#)", "c#.KEY"),
    followed(
        "@dataclasses.dataclass\nclass M#:\n    KEY: Value",
        "c# = M#(**{k: v for k, v in body.items() if k in M#.__annotations__})",
        "c#.KEY",
    ),
    followed(
        "@attrs.define\nclass M#:\n    KEY: Value",
        "c# = M#(**{k: body[k] for k in attrs.fields_dict(M#)})",
        "c#.KEY",
    ),
    followed(
        "@dataclasses.dataclass\nclass M#(mashumaro.DataClassDictMixin):\n    KEY: Value",
        "c# = M#.from_dict(body)",
        "c#.KEY",
    ),
    escaping("c# = types.SimpleNamespace(**body)", "c#.KEY"),
    escaping("c# = types.new_class('Plain')()\nc#.__dict__ = body", "c#.KEY"),
    escaping("d# = dict(body)\nc# = dict([d#.popitem() for _ in range(len(d#))])", "c#['KEY']"),
    escaping("c# = collections.OrderedDict(body)", "c#['KEY']"),
    escaping("c# = pickle.loads(pickle.dumps(body))", "c#['KEY']"),
    escaping("c# = json.loads(text, object_hook=lambda o: types.SimpleNamespace(**o))", "c#.KEY"),
];
const PYTHON_HEAD: &str =
    "import collections, copy, dataclasses, json, logging, pickle, types, typing
import attrs, mashumaro, msgspec, pydantic, requests, yaml
Value = typing.Union[str, int, float]
class Base(pydantic.BaseModel):
    @classmethod
    def build(cls, **values):
        made = cls.__new__(cls)
        object.__setattr__(made, '__dict__', {k: values.get(k) for k in cls.model_fields})
        return made
";

const NODE: &[Style] = &[
    followed("", "", "body.KEY"),
    followed("", "", "body['KEY'] ?? null"),
    followed("", "log.push(JSON.stringify(body));", "body.KEY"),
    followed("", "const {\n  KEY: KEY#,\n} = body;", "KEY#"),
    followed("", "const c# = { plan: 'free', ...body };", "c#.KEY"),
    followed("", "const { unread: u#, ...c# } = { unread: 0, ...body, unread: 1 };", "c#.KEY"),
    followed("", "const c# = Object.assign({}, body);", "c#.KEY"),
    followed("", "const c# = structuredClone(body);", "c#.KEY"),
    followed("", "const c# = JSON.parse(JSON.stringify(body));", "c#.KEY"),
    followed("", "const c# = Object.fromEntries(Object.entries(body));", "c#.KEY"),
    followed("", "const c# = {};\nfor (const k in body) c#[k] = body[k];", "c#.KEY"),
    followed(
        "",
        "const c# = {};\nObject.keys(body).forEach((k) => {\n  c#[k] = body[k];\n});",
        "c#.KEY",
    ),
    followed("const S# = z.object({\n  KEY: z.any(),\n});", "const c# = S#.parse(body);", "c#.KEY"),
    escaping("const c# = new Map(Object.entries(body));", "c#.get('KEY')"),
    escaping("const c# = v8.deserialize(v8.serialize(body));", "c#.KEY"),
    escaping("const c# = JSON.parse(text, (_, value) => value);", "c#.KEY"),
];

/// A generated client's code, and what its test is to assert.
#[derive(Default)]
struct Client {
    declarations: String,
    statements: String,
    body: Value,
    /// Each read's position among the results, with the value that the test expects.
    assertions: Vec<(usize, Value)>,
    reads: usize,
    is_followed: bool,
}

impl Client {
    /// `keep` gives the statement that adds an expression to the results.
    fn new(styles: &[&Style], keep: fn(&str) -> String, random: &mut Xoshiro256PlusPlus) -> Self {
        let number = random.random_range(10..90);
        let body = json!({
            "name": format!("ann{number}"), "city": "Oslo, Norway", "stars": number + 100,
            "forks": number + 300, "ratio": 0.25, "unread": "nobody",
        });
        let share_of_assertions = *[0.0, 0.5, 0.5, 1.0].choose(random).unwrap();
        let mut client =
            Self { is_followed: styles.iter().all(|it| it.is_followed), ..Self::default() };
        for (position, style) in styles.iter().enumerate() {
            let count = random.random_range(1..=3);
            let keys = Vec::from_iter(KEYS.sample(random, count).copied());
            let filled = |code: &str| {
                let code = code.replace('#', &position.to_string());
                let lines = code.lines().flat_map(|line| {
                    let keys = if line.contains("KEY") { &keys[..] } else { &keys[..1] };
                    keys.iter().map(move |key| line.replace("KEY", key) + "\n")
                });
                lines.collect::<String>()
            };
            client.declarations += &filled(style.declaration);
            let statements = filled(style.statements) + &filled(&keep(style.take));
            client.statements.extend(statements.lines().map(|line| format!("    {line}\n")));
            for key in &keys {
                if random.random_bool(share_of_assertions) {
                    client.assertions.push((client.reads, body[key].clone()));
                }
                client.reads += 1;
            }
        }
        Self { body, ..client }
    }
}

/// Clients that have each of the `styles` at least once, beside up to two others.
fn clients(styles: &[Style], seed: u64, keep: fn(&str) -> String) -> Vec<Client> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let client = |first| {
        let count = random.random_range(0..=2);
        let mut own = Vec::from_iter(styles.sample(&mut random, count).chain([first]));
        own.shuffle(&mut random);
        Client::new(&own, keep, &mut random)
    };
    styles.iter().map(client).collect()
}

/// `SHARE_SEEDS=20` tries that many seeds.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SHARE_SEEDS").map_or(2, |count| count.parse().unwrap())
}

fn assert_true_shares(project: &Project, command: &str, clients: &[Client], extension: &str) {
    project.drive(&format!("--quick {command}")).success();
    let (report, mut counts) = (report(project), BTreeMap::<_, (usize, usize)>::new());
    assert_eq!([&report["complete"], &report["checked"]["unseen"]], [&json!(true), &json!(0)]);
    for used in list(&report, "uses") {
        let (checked, all) = counts.entry(used["file"].as_str().unwrap()).or_default();
        *checked += usize::from(used["state"] == "checked" || used["state"] == "weak");
        *all += 1;
    }
    let mut wrong = String::new();
    for (number, client) in clients.iter().enumerate() {
        let file = format!("client_{number}.{extension}");
        let (checked, all) = counts.get(&*file).copied().unwrap_or_default();
        let (asserted, reads) = (client.assertions.len(), client.reads);
        let is_right = match client.is_followed {
            true => (checked, all) == (asserted, reads),
            false => all > 0 && checked * reads <= asserted * all,
        };
        if !is_right {
            let uses = list(&report, "uses").iter().filter(|used| used["file"] == *file);
            let uses = uses.map(|it| format!("{} {} {}", it["line"], it["key"], it["state"]));
            let (uses, code) = (Vec::from_iter(uses), project.read(&file));
            let assertions = &client.assertions;
            writeln!(
                wrong,
                "{checked} of {all}, not {asserted} of {reads}: {uses:?}\n{assertions:?}\n{code}"
            )
            .unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_share_of_a_python_client_is_never_too_high_and_is_true_where_values_are_followed() {
    let Some(command) = pytest() else { return };
    for seed in seeds() {
        let (project, mut tests) = (Project::new(), "import importlib, responses\n".to_owned());
        let clients = clients(PYTHON, seed, |take| format!("results.append({take})"));
        project.write("base.py", PYTHON_HEAD);
        for (number, Client { declarations, statements, body, assertions, .. }) in
            clients.iter().enumerate()
        {
            let fetch = "    text = requests.get('http://api.test/a').text\n    body, results = json.loads(text), []";
            let code = format!(
                "from base import *\n{declarations}def get():\n{fetch}\n{statements}    return results\n"
            );
            project.write(&format!("client_{number}.py"), code);
            tests += &format!(
                "import client_{number}\n@responses.activate\ndef test_{number}():\n    \
                 responses.get('http://api.test/a', json={body})\n    results = client_{number}.get()\n"
            );
            tests.extend(
                assertions
                    .iter()
                    .map(|(at, value)| format!("    assert results[{at}] == {value}\n")),
            );
        }
        project.write("test_clients.py", tests);
        assert_true_shares(&project, &command, &clients, "py");
    }
}

#[test]
fn the_share_of_a_node_client_is_never_too_high_and_is_true_where_values_are_followed() {
    for seed in seeds() {
        let Some((project, node)) = current_node() else { return };
        let mut tests =
            "const { test } = require('node:test'), assert = require('node:assert');\n".to_owned();
        let clients = clients(NODE, seed, |take| format!("results.push({take});"));
        for (number, Client { declarations, statements, body, assertions, .. }) in
            clients.iter().enumerate()
        {
            let code = format!(
                "const {{ z }} = require('zod'), v8 = require('node:v8'), log = [];\n{declarations}exports.get = async (fetch) => {{\n    \
                 const text = await (await fetch()).text(), body = JSON.parse(text), results = [];\n\
                 {statements}    return results;\n}};\n"
            );
            project.write(&format!("client_{number}.js"), code);
            tests += &format!(
                "test('{number}', async () => {{\n  \
                 const results = await require('./client_{number}').get(async () => Response.json({body}));\n"
            );
            tests.extend(
                assertions
                    .iter()
                    .map(|(at, value)| format!("  assert.equal(results[{at}], {value});\n")),
            );
            tests += "});\n";
        }
        project.write("clients.test.js", tests);
        assert_true_shares(&project, &format!("-- {node} --test"), &clients, "js");
    }
}
