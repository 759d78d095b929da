//! Compiles the agent with the user's JDK, and has the JVMs of a command load it.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::language::interface::*;

pub(super) const NAME: &str = "_httpmut_agent.jar";
/// Every JVM takes the options in this variable.
pub(super) const OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// This jar has the classes that must be on the boot class path.
const HOOKS: &str = "_httpmut_hooks.jar";
/// Only a command with one of these programs is worth compiling the agent for.
const STARTERS: BuildTool =
    BuildTool::new(&["mvn", "mvnw", "gradle", "gradlew", "java"], Builds::Nothing);

/// The plugin and the watcher.
const FOR_JAVA_8: Files = files![
    "httpmut/Agent.java",
    "httpmut/Json.java",
    "httpmut/Reflect.java",
    "httpmut/hooks/Call.java",
    "httpmut/hooks/Hook.java",
    "httpmut/hooks/Hooks.java",
    "httpmut/rewriting/CallSites.java",
    "httpmut/rewriting/ClassFile.java",
    "httpmut/rewriting/InlinedLines.java",
    "httpmut/rewriting/Rewriter.java",
    "httpmut/rewriting/Wrapper.java",
    "httpmut/plugin/Failures.java",
    "httpmut/plugin/Framework.java",
    "httpmut/plugin/JUnit4.java",
    "httpmut/plugin/JUnitPlatform.java",
    "httpmut/plugin/Latches.java",
    "httpmut/plugin/Main.java",
    "httpmut/plugin/Notes.java",
    "httpmut/plugin/Plugin.java",
    "httpmut/plugin/Record.java",
    "httpmut/plugin/TestNg.java",
    "httpmut/watcher/StaticType.java",
    "httpmut/watcher/Watcher.java",
];
/// The taps and the tracer.
const FOR_JAVA_11: Files = files![
    "httpmut/code/Callers.java",
    "httpmut/code/Line.java",
    "httpmut/code/Source.java",
    "httpmut/code/WeakIdentityMap.java",
    "httpmut/taps/Askers.java",
    "httpmut/taps/Driver.java",
    "httpmut/taps/EmptyQueues.java",
    "httpmut/taps/Exchange.java",
    "httpmut/taps/JdkTap.java",
    "httpmut/taps/Karate.java",
    "httpmut/taps/MockMvcTap.java",
    "httpmut/taps/OkHttpTap.java",
    "httpmut/taps/ParserTap.java",
    "httpmut/taps/RestAssured.java",
    "httpmut/taps/SpringRoutes.java",
    "httpmut/taps/TappedStream.java",
    "httpmut/taps/TappedSubscriber.java",
    "httpmut/taps/Taps.java",
    "httpmut/tracer/Document.java",
    "httpmut/tracer/Gson.java",
    "httpmut/tracer/Handing.java",
    "httpmut/tracer/Heads.java",
    "httpmut/tracer/Jackson.java",
    "httpmut/tracer/Lookahead.java",
    "httpmut/tracer/Model.java",
    "httpmut/tracer/Moshi.java",
    "httpmut/tracer/Place.java",
    "httpmut/tracer/Reads.java",
    "httpmut/tracer/Tracer.java",
    "httpmut/tracer/Tree.java",
];

/// The name and the bytes of each jar.
type Jars = [(&'static str, Vec<u8>); 2];

static JARS: LazyLock<Option<Jars>> = LazyLock::new(|| {
    let built = build(&[FOR_JAVA_8, FOR_JAVA_11].concat()).or_else(|_| build(FOR_JAVA_8));
    built.inspect_err(|error| tracing::debug!(%error, "the agent was not compiled")).ok()
});

pub(super) fn can_be_built() -> bool {
    JARS.is_some()
}

/// Has each JVM of the command load one `part` of the agent, which is told its `folder`.
pub(super) fn load(part: &str, folder: &Path, invocation: &mut Invocation) -> Result<()> {
    if !STARTERS.is_named_in(&invocation.words()) {
        return Ok(());
    }
    let Some(jars) = &*JARS else { return Ok(()) };
    for (name, bytes) in jars.iter().filter(|(name, _)| !folder.join(name).exists()) {
        // Another job may be about to start a JVM with this file.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(folder.join(name))?;
    }
    let option = format!("-javaagent:{}={part}={}", folder.join(NAME).display(), folder.display());
    let needs_quotes = option.contains(char::is_whitespace);
    let option = if needs_quotes { format!("\"{option}\"") } else { option };
    invocation.keep_option(OPTIONS, &option, &["java"]);
    Ok(())
}

/// Any JVM from Java 8 on can load the classes.
fn build(sources: &[(&str, &str)]) -> Result<Jars> {
    let folder = tempfile::tempdir()?;
    let classes = folder.path().join("classes");
    fs::create_dir(&classes)?;
    let tools =
        std::env::var_os("JAVA_HOME").map_or(PathBuf::new(), |home| Path::new(&home).join("bin"));
    let mut javac = Command::new(tools.join("javac"));
    javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn"]);
    javac.args(["-source", "8", "-target", "8", "-cp", "classes", "-d", "classes"]);
    for (path, text) in sources {
        let name = path.rsplit('/').next().unwrap_or(path);
        fs::write(folder.path().join(name), text)?;
        javac.arg(name);
    }
    let output = javac.current_dir(&folder).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let [mut agent, mut hooks] = [(); 2].map(|()| ZipWriter::new(Cursor::new(Vec::new())));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    agent.start_file("META-INF/MANIFEST.MF", stored)?;
    write!(agent, "Premain-Class: httpmut.Agent\nBoot-Class-Path: {HOOKS}\n")?;
    for file in WalkDir::new(&classes).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let path = file.path().strip_prefix(&classes)?;
        let jar = if path.starts_with("httpmut/hooks") { &mut hooks } else { &mut agent };
        jar.start_file(path.to_string_lossy(), stored)?;
        jar.write_all(&fs::read(file.path())?)?;
    }
    Ok([(NAME, agent.finish()?.into_inner()), (HOOKS, hooks.finish()?.into_inner())])
}
