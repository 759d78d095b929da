//! Python, with pytest and unittest.

mod points;
mod project;
mod pytest;
mod start_up;
mod style;
mod unittest;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "python",
    runners: &[&pytest::RUNNER, &unittest::RUNNER],
    taps: Some(AgentPart {
        files: &[start_up::FILES, FOR_TAPS_AND_TRACER, TAPS],
        load: start_up::load,
    }),
    tapped_libraries: &[
        "requests",
        "httpx",
        "httpx2",
        "aiohttp",
        "Flask's test client",
        "Django's test client",
    ],
    tracer: Some(AgentPart {
        files: &[start_up::FILES, FOR_TAPS_AND_TRACER, TRACER],
        load: start_up::load,
    }),
    flow: Some(Flow {
        parse: |_, text| syntax::parse(text, tree_sitter_python::LANGUAGE),
        calls: &["call"],
        wrappers: &["await", "parenthesized_expression"],
        drops: &["expression_statement", "with_item"],
        returns: &["return_statement", "lambda"],
        members: &["attribute"],
        bindings: &["assignment", "as_pattern"],
        functions: &["function_definition"],
        handlers: &["except_clause"],
        raises: &["raise_statement"],
        continuations: &[],
    }),
    patching: Some(Patching {
        watcher: Some(("_httpmut_watcher.py", include_str!("agent/_httpmut_watcher.py"))),
        is_compiled: false,
        parse: |source| (points::points(source), Box::new(style::PythonStyle)),
    }),
    extensions: &[("python", &["py", "pyi", "pyx"])],
    test_path: Some(r"(^|/)(conftest|tests?|test_[^/]*|[^/]*_tests?)\.py$"),
    import: Some(r"(?m)^[ \t]*(from [\w.]+ import (\([^)]*\)|.*)|import .*)"),
    test_code: Some(r"(?m)^(import|from) (pytest|unittest|respx|requests_mock|aioresponses)\b"),
    titles: |titles| titles.split('[').take(1).flat_map(|path| path.split("::")).collect(),
    status_tests: &["==", r"\bin +[(\[{]", r"\bcase"],
    negations: &["not in"],
    test_variables: &["PYTEST_CURRENT_TEST"],
    signs: FailureSigns {
        assertions: &["AssertionError", "Failed: DID NOT"],
        exceptions: &["Traceback (most recent call last)", "TypeError"],
        // A mock has no answer left for a retry, or the client waits until a date that is past.
        artefacts: &["StopIteration", "StopAsyncIteration", "sleep length must be non-negative"],
        accessors: &["__getattr__", "__getattribute__", "__getitem__"],
        ..FailureSigns::NONE
    },
    folders: &[
        FolderRule::named(Contents::ToolState, "__pycache__"),
        FolderRule::named(Contents::ToolState, ".{pytest,mypy,ruff}_cache"),
        FolderRule::named(Contents::Dependencies, ".{tox,nox}"),
        FolderRule::named(Contents::Dependencies, "site-packages"),
        FolderRule::containing(Contents::Dependencies, &["pyvenv.cfg"]),
    ],
    assertion_styles: &[
        AssertionStyle {
            words: &["unittest"],
            equals: |actual, expected| format!("self.assertEqual({actual}, {expected})"),
            ..STYLE
        },
        STYLE,
    ],
    build_files: &[r"requirements.*\.txt", r"pyproject\.toml"],
    products: Products {
        compiled: &["pyc"],
        bytecode: &["__pycache__"],
        folders: &[".tox", ".nox"],
        package_markers: &["pyvenv.cfg"],
        homes: &[(".cache/uv", "UV_CACHE_DIR"), (".cache/pypoetry", "POETRY_CACHE_DIR")],
        ..Products::NONE
    },
    ..Language::EMPTY
};

const STYLE: AssertionStyle = AssertionStyle {
    words: &["py", "pytest", "python", "python3", "tox", "vcrpy"],
    status: "response.status_code",
    constants: ["True", "False", "None"],
    escapes: Escapes::FixedWidth,
    length: |list| format!("len({list})"),
    equals: |actual, expected| format!("assert {actual} == {expected}"),
    test_clients: &[
        (r"\baiohttp", TestClient::new("response.status", "(await response.json())")),
        (r"\brest_framework\b|\.data\[", TestClient::new("response.status_code", "response.data")),
        (r"\.json\(\)", TestClient::new("response.status_code", "response.json()")),
        (
            r"\bflask\b|\.test_client\(|\.json\[|\.get_json\(",
            TestClient::new("response.status_code", "response.json"),
        ),
        ("", TestClient::new("response.status_code", "response.json()")),
    ],
    ..AssertionStyle::NEUTRAL
};

const FOR_TAPS_AND_TRACER: Files = files!["_httpmut_files.py", "_httpmut_parsers.py"];
const TAPS: Files = files![
    "_httpmut_tap/__init__.py",
    "_httpmut_tap/asked.py",
    "_httpmut_tap/askers.py",
    "_httpmut_tap/exchange.py",
    "_httpmut_tap/for_aiohttp.py",
    "_httpmut_tap/for_django.py",
    "_httpmut_tap/for_httpx.py",
    "_httpmut_tap/for_imitations.py",
    "_httpmut_tap/for_parsers.py",
    "_httpmut_tap/for_requests.py",
    "_httpmut_tap/for_unittest.py",
    "_httpmut_tap/for_werkzeug.py",
    "_httpmut_tap/listeners.py",
    "_httpmut_tap/routed.py",
    "_httpmut_tap/unrendered.py",
];
const TRACER: Files = files![
    "_httpmut_tracer/__init__.py",
    "_httpmut_tracer/bodies.py",
    "_httpmut_tracer/callers.py",
    "_httpmut_tracer/calls.py",
    "_httpmut_tracer/copies.py",
    "_httpmut_tracer/declarations.py",
    "_httpmut_tracer/elements.py",
    "_httpmut_tracer/handing.py",
    "_httpmut_tracer/heads.py",
    "_httpmut_tracer/models.py",
    "_httpmut_tracer/notes.py",
    "_httpmut_tracer/objects.py",
    "_httpmut_tracer/rewriting.py",
    "_httpmut_tracer/sources.py",
];
