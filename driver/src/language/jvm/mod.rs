//! Tests on the JVM. `jar` builds the agent, whose plugin records how `maven` or `gradle` starts a JVM for the
//! tests, and `process` starts one like it. `classes` reads the client's source, and `points`, `chains`,
//! `imports` and `style` the tests'.

mod chains;
mod classes;
mod gradle;
mod imports;
mod jar;
mod maven;
mod points;
mod process;
mod style;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "jvm",
    runners: &[&maven::RUNNER, &gradle::RUNNER],
    taps: Some(AgentPart {
        files: &[],
        load: |folder, invocation| jar::load("taps", folder, invocation),
    }),
    tapped_libraries: &["OkHttp", "java.net.http", "MockMvc", "REST Assured", "Karate"],
    tracer: Some(AgentPart {
        files: &[],
        load: |folder, invocation| jar::load("tracer", folder, invocation),
    }),
    find_schemas: Some(classes::find),
    flow: Some(Flow {
        parse: classes::parse_java,
        calls: &["method_invocation"],
        wrappers: &["parenthesized_expression", "cast_expression"],
        drops: &["expression_statement"],
        returns: &["return_statement", "lambda_expression"],
        members: &["method_invocation", "field_access"],
        bindings: &["variable_declarator", "assignment_expression"],
        functions: &["method_declaration", "constructor_declaration"],
        handlers: &["catch_clause"],
        raises: &["throw_statement"],
        continuations: &["thenApply", "thenAccept", "thenCompose", "handle", "whenComplete"],
    }),
    patching: Some(Patching { watcher: None, is_compiled: true, parse: points::parse }),
    file_of_test: classes::file_of_test,
    status_read: Some(
        r"\b(code|isSuccessful|statusCode|get(Status|Response)?Code|getStatus)\(\)|\.(code|isSuccessful)\b",
    ),
    extensions: &[
        ("java", &["java"]),
        ("kotlin", &["kt"]),
        ("scala", &["scala"]),
        ("groovy", &["groovy"]),
        ("clojure", &["clj"]),
    ],
    test_path: Some(r"((Tests?|IT)|(^|/)src/(\w+Test|testFixtures)/.*)\.(java|kt)$"),
    signs: FailureSigns {
        assertions: &["AssertionError", "AssertionFailedError", "ComparisonFailure"],
        exceptions: &["Exception in thread"],
        // A mock server has no answer left for a retry.
        artefacts: &["SocketTimeoutException", "HttpTimeoutException"],
        ..FailureSigns::NONE
    },
    assertion_styles: &[AssertionStyle {
        words: &["java", "kt", "mvn", "mvnw", "gradle", "gradlew"],
        status: "response.statusCode()",
        header: |name| format!("response.headers().firstValue({name}).get()"),
        member: |key| Some(format!(".get{}()", member_name(key)?)),
        field: |_, name| Some(format!(".get{}()", member_name(name)?)),
        element: |index| format!(".get({index})"),
        length: |list| format!("{list}.size()"),
        test_clients: &[
            (
                "restassured",
                TestClient::Chain(|steps, it| chains::Library::RestAssured.link(steps, it)),
            ),
            ("MockMvc", TestClient::Chain(|steps, it| chains::Library::MockMvc.link(steps, it))),
        ],
        equals: |actual, expected| {
            let is_long = expected.parse::<i64>().is_ok() && expected.parse::<i32>().is_err();
            format!("assertEquals({expected}{}, {actual});", if is_long { "L" } else { "" })
        },
        ..AssertionStyle::NEUTRAL
    }],
    folders: &[FolderRule::named(Contents::ToolState, ".gradle")],
    build_files: &[r"pom\.xml", r".*\.(gradle|kts)"],
    build_folders: &[
        ("build.gradle", "build"),
        ("build.gradle.kts", "build"),
        ("settings.gradle", "build"),
        ("settings.gradle.kts", "build"),
        ("build.gradle", ".gradle"),
        ("build.gradle.kts", ".gradle"),
        ("settings.gradle", ".gradle"),
        ("settings.gradle.kts", ".gradle"),
        ("pom.xml", "target"),
        ("build.sbt", "target"),
    ],
    products: Products {
        compiled: &["class", "jar"],
        build_state: &[".gradle"],
        folders: &[".m2"],
        homes: &[(".gradle", "GRADLE_USER_HOME")],
        ..Products::NONE
    },
    ..Language::EMPTY
};
