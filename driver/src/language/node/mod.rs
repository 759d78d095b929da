//! JavaScript and TypeScript, with the runners of Node.

mod bun;
mod chains;
mod copies;
mod points;
mod runners;
mod schemas;
mod style;

use crate::language::interface::*;
use runners::preload;

pub(super) static LANGUAGE: Language = Language {
    name: "node",
    runners: &[&runners::RUNNER, &bun::RUNNER],
    taps: Some(AgentPart {
        files: &[
            FOR_TAPS_AND_TRACER,
            files!["taps/start.cjs", "taps/exchange.cjs", "taps/parser.cjs"],
            files!["taps/fetch.cjs", "taps/http.cjs", "taps/dispatcher.cjs"],
            files!["taps/askers.cjs", "taps/deferring.cjs", "taps/express.cjs", "taps/koa.cjs"],
            files!["taps/fastify.cjs", "taps/hono.cjs"],
        ],
        load: |folder, command| preload(folder, &["taps/start.cjs"], command),
    }),
    tapped_libraries: &[
        "fetch",
        "undici",
        "node:http",
        "supertest",
        "Fastify's inject",
        "Hono's request",
        "Playwright's request",
    ],
    untapped: &["mocks under Bun or Deno"],
    tracer: Some(AgentPart {
        files: &[
            FOR_TAPS_AND_TRACER,
            files![
                "tracer/start.cjs",
                "tracer/callers.cjs",
                "tracer/notes.cjs",
                "tracer/handing.cjs"
            ],
            files![
                "tracer/objects.cjs",
                "tracer/bodies.cjs",
                "tracer/calls.cjs",
                "tracer/copies.cjs",
                "tracer/heads.cjs"
            ],
        ],
        load: |folder, command| preload(folder, &["tracer/start.cjs"], command),
    }),
    rewrite_for_tracer: Some(copies::rewrite),
    find_schemas: Some(schemas::find),
    flow: Some(Flow {
        parse: points::parse,
        calls: &["call_expression"],
        wrappers: &[
            "await_expression",
            "parenthesized_expression",
            "as_expression",
            "non_null_expression",
        ],
        drops: &["expression_statement", "unary_expression"],
        returns: &["return_statement", "arrow_function"],
        members: &["member_expression"],
        bindings: &["variable_declarator", "assignment_expression"],
        functions: &[
            "function_declaration",
            "function_expression",
            "arrow_function",
            "method_definition",
        ],
        handlers: &["catch_clause"],
        raises: &["throw_statement"],
        continuations: &["then", "catch", "finally"],
    }),
    patching: Some(Patching {
        watcher: Some(("watcher.cjs", include_str!("agent/watcher.cjs"))),
        is_compiled: false,
        parse,
    }),
    extensions: &[
        ("javascript", &["js", "jsx", "mjs", "cjs"]),
        ("typescript", &["ts", "tsx", "mts", "cts"]),
    ],
    test_path: Some(r"(^|[/._-])(test|spec)\.[cm]?[jt]sx?$"),
    import: Some(r#"(?:\bfrom|\bimport\(?|\brequire\() *["'][.@~#][^"']*"#),
    test_code: Some(concat!(
        r#"(?m)^(import .*|\} from |(const|let|var) .*require\()["']"#,
        r#"(vitest|@jest/globals|node:test|chai|nock|msw|sinon|fetch-mock"#,
        r#"|supertest|hono/testing|@playwright/test)["'/]"#,
        r"|^(describe|it|test)\(|\bnew (\w+\.)?MockAgent\(",
    )),
    status_tests: &["==", r"\bcase"],
    negations: &["!=="],
    inline_snapshot: Some("InlineSnapshot("),
    signs: FailureSigns {
        assertions: &["AssertionError", "ERR_ASSERTION", "expect(received)"],
        exceptions: &["TypeError"],
        // A mock of `fetch` that has no answer left for a retry gives undefined.
        artefacts: &[
            "of undefined (reading 'ok')",
            "of undefined (reading 'status')",
            "of undefined (reading 'headers')",
            "of undefined (reading 'json')",
            "of undefined (reading 'then')",
        ],
        ..FailureSigns::NONE
    },
    folders: &[FolderRule::named(Contents::Dependencies, "node_modules")],
    assertion_styles: &[
        AssertionStyle {
            words: &["jest", "vitest"],
            equals: |actual, expected| format!("expect({actual}).toBe({expected})"),
            ..STYLE
        },
        STYLE,
    ],
    build_files: &[r"package\.json", r".*-lock\.(json|yaml)"],
    settings: &[
        "package.json",
        "package-lock.json",
        "tsconfig.json",
        "jest.config.json",
        "babel.config.json",
        ".babelrc",
        ".mocharc.json",
    ],
    products: Products {
        compiled: &["js", "mjs", "cjs", "tsbuildinfo"],
        folders: &["node-compile-cache", "_npx"],
        packages: &[("node_modules", ".cache")],
        cache_prefixes: &["jest_", "playwright-transform-cache-", "tsx-", "v8-compile-cache-"],
        homes: &[(".cache/node/corepack", "COREPACK_HOME")],
        ..Products::NONE
    },
    ..Language::EMPTY
};

const FOR_TAPS_AND_TRACER: Files = files![
    "awaits.cjs",
    "files.cjs",
    "packages.cjs",
    "positions.cjs",
    "realms.cjs",
    "source_maps.cjs",
    "sources.cjs",
    "stack.cjs"
];

const STYLE: AssertionStyle = AssertionStyle {
    words: &["js", "mjs", "cjs", "ts", "node", "npm", "npx", "mocha", "nock"],
    escapes: Escapes::Braced,
    length: |list| format!("{list}.length"),
    equals: |actual, expected| format!("assert.strictEqual({actual}, {expected})"),
    test_clients: &[
        (r"@playwright/", test_client("res.status()", "(await res.json())")),
        (r"\.inject\(", test_client("res.statusCode", "res.json()")),
        (
            r"supertest|chai-http|\.expect\(|\bres(ponse)?\.body\b",
            test_client("res.status", "res.body"),
        ),
        (r"\baxios\b", test_client("res.status", "res.data")),
        ("", test_client("res.status", "(await res.json())")),
    ],
    ..AssertionStyle::NEUTRAL
};

const fn test_client(status: &'static str, body: &'static str) -> TestClient {
    TestClient::Response {
        status,
        body,
        member: |key| style::is_identifier(key).then(|| format!(".{key}")),
    }
}

fn parse(source: TestSource) -> Parsed {
    let tree = points::parse(source.path, source.text);
    (points::points(source, &tree), Box::new(style::JavaScriptStyle::of(source, &tree)))
}
