//! Gets the agent into Go's standard library, by an overlay that `go` compiles in place of some of its files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::Result;
use regex::{Regex, regex};
use serde::{Deserialize, Serialize};

use crate::language::interface::*;
use crate::language::test_files::{SOURCE_FILES, is_test_file};

/// This is in the path of each file of the overlay, and so in the compiler's complaints about it.
pub(super) const NAME: &str = "httpmut_agent";
/// The variable that names the agent's settings. Only a program that has the agent has this text.
pub(super) const VARIABLE: &str = "HTTPMUT_GO_AGENT";

/// Each package of the standard library, with the files that it gains.
const ADDED: [(&str, Files); 8] = [
    (
        "internal/sysinfo",
        files![
            "core/askers.go",
            "core/decoding.go",
            "core/failures.go",
            "core/frames.go",
            "core/handing.go",
            "core/models.go",
            "core/pauses.go",
            "core/plugin.go",
            "core/recorders.go",
            "core/requests.go",
            "core/session.go",
            "core/sockets.go",
            "core/tap.go",
            "core/tracer.go",
            "core/watcher.go",
        ],
    ),
    ("bytes", files!["bytes/hooks.go"]),
    ("encoding/json", files!["json/hooks.go"]),
    ("net", files!["net/hooks.go"]),
    ("net/http", files!["http/hooks.go", "http/serving.go"]),
    ("net/http/httptest", files!["httptest/hooks.go"]),
    ("time", files!["time/hooks.go"]),
    ("testing", files!["testing/hooks.go"]),
];

/// A file, a pattern and its replacement, which keeps each line in its place. Every pattern must match.
type Edit = (&'static str, &'static str, &'static str);

const EDITS: [Edit; 29] = [
    ("encoding/json/encode.go", r"(?m)^func Marshal\(", "func HttpmutMarshal("),
    ("encoding/json/decode.go", r"(?m)^func Unmarshal\(", "func HttpmutUnmarshal("),
    ("encoding/json/stream.go", r"(?m)^(func \(dec \*Decoder\)) Decode\(", "$1 HttpmutDecode("),
    (
        "encoding/json/stream.go",
        r"dec\.d\.unmarshal\(v\)",
        "httpmutDecode(dec.d.data, v, func(data []byte) error { return dec.d.init(data).unmarshal(v) })",
    ),
    (
        "net/http/client.go",
        r"= rt\.RoundTrip\(req\)",
        "= httpmutRoundTrip(req, false, rt.RoundTrip)",
    ),
    ("net/http/roundtrip.go", r"t\.roundTrip\(req\)", "httpmutRoundTrip(req, true, t.roundTrip)"),
    ("net/http/header.go", r"(?m)^(func \(h Header\)) (Get|Values)\(", "$1 httpmut$2("),
    ("net/http/request.go", r"(?m)^func (NewRequestWithContext)\(", "func httpmut$1("),
    (
        "net/http/server.go",
        r"(?m)^func \((f HandlerFunc|mux \*ServeMux)\) ServeHTTP\(w ResponseWriter, r \*Request\) \{$",
        "$0 httpmutServe(w, r);",
    ),
    ("net/http/server.go", r"(?m)r\.matches = mux\.findHandler\(r\)$", "$0; httpmutRouteOfMux(r)"),
    (
        "net/http/httptest/httptest.go",
        r"(?m)^\treturn req$",
        "\treturn http.HttpmutMade(req, body)",
    ),
    ("net/http/httptest/recorder.go", r"(?m)^func NewRecorder\(", "func httpmutNewRecorder("),
    (
        "net/http/httptest/recorder.go",
        r"(?m)^(func \(rw \*ResponseRecorder\)) (Write|WriteString|Result)\(",
        "$1 httpmut$2(",
    ),
    ("net/http/httptest/recorder.go", r"(?m)^\t(rw\.snapHeader = )", "\trw.httpmutBegin(); $1"),
    (
        "bytes/buffer.go",
        r"(?m)^func \(b \*Buffer\) (Bytes|String|Len|Peek|Next|Read(Byte|Rune|Bytes|String)?|WriteTo|Reset)\([^{]*\{",
        "$0 b.httpmutBeforeRead();",
    ),
    ("testing/testing.go", r"(?m)^func MainStart\(.*\{$", "$0 httpmutMainStart();"),
    ("testing/testing.go", r"(?m)^func \(m \*M\) before\(\) \{$", "$0 httpmutPrepare(m);"),
    (
        "testing/testing.go",
        r"(?m)^\tfn\(t\)$",
        "\thttpmutBegin(&t.common); defer httpmutRecover(&t.common); fn(t)",
    ),
    ("testing/testing.go", r"(?m)^\t(t\.signal <- true\b)", "\tdefer httpmutWait(&t.common)(); $1"),
    ("testing/testing.go", r"(?m)^func \(c \*common\) log\(s string.*\{$", "$0 httpmutLog(c, s);"),
    (
        "testing/testing.go",
        r"(?m)^func \(c \*common\) (Error|Fatal)f?\(.*args \.\.\.any\) \{$",
        "$0 httpmutReport(c, args);",
    ),
    ("testing/testing.go", r"(?m)^func \(c \*common\) Fail\(\) \{$", "$0 httpmutFail(c);"),
    ("testing/fuzz.go", r"(?m)^\tfn\(f\)$", "\thttpmutBegin(&f.common); fn(f)"),
    ("testing/run_example.go", r"(?m)^func runExample\(", "func httpmutRunExample("),
    ("runtime/time.go", r"(?m)^(//go:linkname timeSleep time)\.Sleep$", "$1.httpmutSleep"),
    ("time/sleep.go", r"(?m)^func Sleep\(", "func httpmutSleep("),
    (
        "time/sleep.go",
        r"(?m)^func (NewTimer|\(t \*Timer\) Reset)\(d Duration\).*\{$",
        "$0 d = HttpmutShorten(d);",
    ),
    // The last two change nothing. The agent needs these variables, and `slices.Concat` from Go 1.22.
    ("net/hook_unix.go", r"connectFunc .*\n\tlistenFunc ", "$0"),
    ("slices/slices.go", r"(?m)^func Concat\[", "$0"),
];

/// From Go 1.25 there is a second `encoding/json`, of which a build takes one.
const EDITS_OF_NEWER_JSON: [Edit; 4] = [
    ("encoding/json/v2_encode.go", EDITS[0].1, EDITS[0].2),
    ("encoding/json/v2_decode.go", EDITS[1].1, EDITS[1].2),
    ("encoding/json/v2_stream.go", EDITS[2].1, EDITS[2].2),
    (
        "encoding/json/v2_stream.go",
        r"jsonv2\.Unmarshal\(b, v, dec\.opts\)",
        "httpmutDecode(b, v, func(b []byte) error { return $0 })",
    ),
];

/// What `go env` says in the working folder.
#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct GoEnv {
    goroot: PathBuf,
    gomodcache: PathBuf,
    pub gocache: PathBuf,
    pub goflags: String,
}

/// None if there is no Go. Go may switch to another toolchain, but must not download one here.
pub(super) static GO_ENV: LazyLock<Option<GoEnv>> = LazyLock::new(|| {
    let mut go = Command::new("go");
    go.args(["env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE", "GOFLAGS"]).env("GOPROXY", "off");
    serde_json::from_value(read_settings(&mut go)?).ok()
});

/// The file that `-overlay` names.
#[derive(Default, Serialize, Deserialize)]
struct Overlay {
    #[serde(rename = "Replace", default)]
    replace: BTreeMap<PathBuf, PathBuf>,
}

/// Has `go` build with the agent, unless the overlay doesn't fit its version.
pub(super) fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    // Only a command that may involve Go has been given `GOFLAGS`.
    let Some(go) = invocation.variable("GOFLAGS").and_then(|_| GO_ENV.as_ref()) else {
        return Ok(());
    };
    let folder = hook_folder.join(NAME);
    fs::create_dir_all(&folder)?;
    // Go takes no overlay for a toolchain that it has downloaded, unless that is reached by another path.
    let is_downloaded = go.goroot.starts_with(&go.gomodcache);
    let root = if is_downloaded { folder.join("toolchain") } else { go.goroot.clone() };
    if !root.exists() {
        std::os::unix::fs::symlink(&go.goroot, &root)?;
    }

    let mut command = invocation.clone();
    let Some(mut overlay) = take_users_overlay(&mut command) else { return Ok(()) };
    let Some(texts) = texts(&root.join("src"), &overlay) else { return Ok(()) };
    for (path, text) in texts {
        let own = folder.join("src").join(&path);
        fs::create_dir_all(own.parent().unwrap_or(&folder))?;
        fs::write(&own, text)?;
        overlay.replace.insert(root.join("src").join(path), own);
    }
    let file = folder.join("overlay.json");
    fs::write(&file, serde_json::to_vec(&overlay)?)?;
    let helpers = SOURCE_FILES
        .iter()
        .filter(|path| path.ends_with(".go") && !path.ends_with("_test.go") && is_test_file(path));
    let settings = serde_json::json!({
        "working_folder": std::env::current_dir()?.to_string_lossy(),
        "pauses": hook_folder.join("pauses").to_string_lossy(),
        "pass": httpmut_protocol::kernel::PASS,
        "helpers": Vec::from_iter(helpers),
    });
    fs::write(settings_file(hook_folder), settings.to_string())?;

    *invocation = command;
    invocation.append("GOFLAGS", &format!("'-overlay={}'", file.display()));
    invocation.env.push((VARIABLE.into(), settings_file(hook_folder).into()));
    if is_downloaded {
        invocation.prepend("PATH", root.join("bin"), ":");
        invocation.env.push(("GOROOT".into(), root.clone().into()));
        if Path::new(&invocation.program).ends_with("go") {
            invocation.program = root.join("bin/go").into();
        }
    }
    Ok(())
}

pub(super) fn settings_file(hook_folder: &Path) -> PathBuf {
    hook_folder.join(NAME).join("settings.json")
}

/// The overlay that the `command` names, which then no longer does. Go takes only one. None if it can't be read.
fn take_users_overlay(command: &mut Invocation) -> Option<Overlay> {
    let flags = command.variable("GOFLAGS").map(|flags| flags.to_string_lossy().into_owned());
    let in_flags = regex!(r#"-overlay=([^\s'"]+)"#).captures_iter(flags.as_deref()?).last();
    let in_arguments = ["-overlay", "--overlay"].map(|flag| take_flag(&mut command.args, flag));
    let mut named =
        in_arguments.iter().map(String::as_str).chain(in_flags.map(|it| it.extract::<1>().1[0]));
    match named.find(|path| !path.is_empty()) {
        Some(path) => serde_json::from_slice(&fs::read(path).ok()?).ok(),
        None => Some(Overlay::default()),
    }
}

/// The new and the edited files, by their paths in the standard `library`. None if an edit doesn't fit.
fn texts(library: &Path, users: &Overlay) -> Option<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    let has_newer_json = library.join(EDITS_OF_NEWER_JSON[0].0).exists();
    for &(file, pattern, replacement) in
        EDITS.iter().chain(EDITS_OF_NEWER_JSON.iter().filter(|_| has_newer_json))
    {
        let path = library.join(file);
        let original = || fs::read_to_string(users.replace.get(&path).unwrap_or(&path)).ok();
        let text = texts.remove(file).or_else(original)?;
        let pattern =
            Some(Regex::new(pattern).expect("it is valid")).filter(|it| it.is_match(&text))?;
        texts.insert(file.to_owned(), pattern.replace_all(&text, replacement).into_owned());
    }
    for (package, files) in ADDED {
        for (path, text) in files {
            let name = path.rsplit('/').next()?;
            texts.insert(format!("{package}/{NAME}_{name}"), (*text).to_owned());
        }
    }
    Some(texts)
}

/// Removes every use of `flag`, and returns the value of the last one.
pub(super) fn take_flag(args: &mut Vec<OsString>, flag: &str) -> String {
    let mut last = String::new();
    let mut words = std::mem::take(args).into_iter();
    while let Some(word) = words.next() {
        if word == flag {
            last = words.next().unwrap_or_default().to_string_lossy().into_owned();
        } else if let Some(value) = word.to_string_lossy().strip_prefix(&format!("{flag}=")) {
            last = value.to_owned();
        } else {
            args.push(word);
        }
    }
    last
}
