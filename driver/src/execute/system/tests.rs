//! Real processes in an environment.

use std::fs;
use std::process::Command;
use std::time::Duration;

use super::options::Intercept;
use super::*;

struct Scene {
    folder: tempfile::TempDir,
    environment: Environment,
    cancel: Cancel,
}

const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

impl Scene {
    fn new() -> Self {
        Self::with(&EnvironmentOptions::default())
    }

    fn with(options: &EnvironmentOptions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let files = ["a.json", "b.json"].map(|name| folder.path().join(name));
        files.iter().for_each(|file| fs::write(file, "original").unwrap());
        let environment = Environment::new(&files, options).unwrap();
        Self { folder, environment, cancel: Cancel::new().unwrap() }
    }

    /// A script that finds its folder in `$D`.
    fn script(&self, program: &str, text: &str) -> Invocation {
        let env = vec![("D".into(), self.folder.path().into())];
        Invocation { program: program.into(), args: vec!["-c".into(), text.into()], env }
    }

    fn overrides(&self, bytes: &str) -> ExecutionDir {
        let execution_dir = self.environment.execution_dir(bytes).unwrap();
        execution_dir.serve(0, bytes.as_bytes()).unwrap();
        execution_dir
    }

    fn launch(&self, text: &str, timeout: Option<Duration>) -> Execution {
        let execution_dir = self.overrides("mutant");
        self.environment
            .launch(&self.script("sh", text), &execution_dir, timeout, &self.cancel)
            .unwrap()
    }

    fn park(&self, program: &str, text: &str) -> Result<Zygote, String> {
        self.environment
            .zygote(&self.script(program, text), &[0], TriggerOn::Open, PATIENCE, &self.cancel)
            .unwrap()
    }
}

fn text(execution: &Execution) -> String {
    String::from_utf8_lossy(&execution.output).into_owned()
}

/// If they are refused, the test is named as skipped, and under `CI=true` it fails.
fn has_namespaces() -> bool {
    let tried = Command::new("unshare").args(["-rm", "true"]).output();
    let allowed = tried.is_ok_and(|output| output.status.success());
    if !allowed {
        crate::skipping::skip("user namespaces are refused");
    }
    allowed
}

/// The back ends that this machine allows.
fn back_ends() -> impl Iterator<Item = Intercept> {
    let overlay = has_namespaces().then_some(Intercept::Overlay);
    [Intercept::Shim, Intercept::Seccomp].into_iter().chain(overlay)
}

fn opened(file: FileIndex, served: bool) -> Event {
    Event::Opened { file, served }
}

fn is_alive(pid: &str) -> bool {
    fs::exists(format!("/proc/{}", pid.trim().parse::<u32>().unwrap())).unwrap()
}

#[test]
fn connections_to_local_services_are_counted_under_each_back_end() {
    let script = r#"
import os, socket
for family, address in (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, os.environ["D"] + "/s"):
    server = socket.socket(family)
    server.bind(address)
    server.listen(8)
    for _ in range(3):
        socket.socket(family).connect(server.getsockname())
"#;
    for intercept in back_ends() {
        let scene = Scene::with(&EnvironmentOptions { intercept, ..EnvironmentOptions::default() });
        let (python, execution_dir) = (scene.script("python3", script), scene.overrides("mutant"));
        let execution =
            scene.environment.launch(&python, &execution_dir, PATIENCE, &scene.cancel).unwrap();
        let counted = execution.events.contains(&Event::Connected { times: 6 });
        assert!(counted, "{intercept:?}: {:?} {}", execution.events, text(&execution));
    }
}

#[test]
fn opens_and_notes_are_logged_in_order() {
    let script = r#"cat $D/a.json; echo "N between" >> $HTTPMUT_LOG; cat $D/b.json; exit 3"#;
    let mut ran = Scene::new().launch(script, PATIENCE);
    assert_eq!((text(&ran).as_str(), ran.ending), ("mutantoriginal", Ending::Code(3)));
    ran.events.retain(|event| *event != Event::Entered);
    assert_eq!(ran.events, [opened(0, true), Event::Note("between".into()), opened(1, false)]);
}

#[test]
fn what_a_test_wrote_over_a_mutant_is_no_proof_of_serving() {
    for intercept in back_ends() {
        let scene = Scene::with(&EnvironmentOptions { intercept, ..EnvironmentOptions::default() });
        for (write, result) in [
            ("printf new > $F", "new"),
            ("printf + >> $F", "mutant+"),
            ("printf M 1<> $F", "Mutant"),
            ("python3 -c 'import os, sys; os.truncate(sys.argv[1], 3)' $F", "mut"),
        ] {
            let script = format!("F=$D/a.json; {write}; echo 'N written' >> $HTTPMUT_LOG; cat $F");
            let ran = scene.launch(&script, PATIENCE);
            assert_eq!(text(&ran), result, "{intercept:?}");
            assert!(ran.events.contains(&Event::Wrote { file: 0 }));
            let read = Event::Opened { file: 0, served: false };
            let last_open = ran.events.iter().rfind(|event| matches!(event, Event::Opened { .. }));
            assert_eq!(last_open, Some(&read), "{intercept:?}: {write}");
            assert_eq!(fs::read(scene.folder.path().join("a.json")).unwrap(), b"original");
        }
    }
}

#[test]
fn a_daemon_ends_with_its_test() {
    let ran = Scene::new().launch("setsid sleep 600 & echo $!", PATIENCE);
    assert!(!is_alive(&text(&ran)));
}

#[test]
fn a_hang_times_out_and_cancelling_ends_it_too() {
    let scene = Scene::new();
    let hang = "trap '' TERM; sleep 600";
    assert_eq!(scene.launch(hang, Some(Duration::from_millis(50))).ending, Ending::TimedOut);
    std::thread::scope(|threads| {
        let running = threads.spawn(|| scene.launch(hang, None));
        scene.cancel.cancel();
        assert_eq!(running.join().unwrap().ending, Ending::Cancelled);
    });
}

#[test]
fn each_fork_has_its_own_slot_offsets_and_temporary_files() {
    let scene = Scene::new();
    let script = "
import os, subprocess, tempfile
other = open(os.environ['D'] + '/b.json', 'rb', 0)
notes = tempfile.TemporaryFile(buffering=0)
notes.write(b'<')
os.stat(os.environ['D'] + '/a.json')
mine = open(os.environ['D'] + '/a.json', 'rb').read()
notes.write(mine)
notes.seek(0)
child = subprocess.check_output(['cat', os.environ['D'] + '/a.json'], env=os.environ)
print(b' '.join([other.read(), notes.read(), child]).decode())
exit(len(mine))";
    let mut zygote = scene.park("python3", script).unwrap();
    assert!(zygote.is_root());
    assert!(zygote.events().contains(&Event::Opened { file: 1, served: false }));
    for bytes in ["longer", "one"] {
        let ran = zygote.fork(&scene.overrides(bytes), PATIENCE, &scene.cancel).unwrap();
        assert_eq!(text(&ran), format!("original <{bytes} {bytes}\n"));
        assert_eq!(ran.ending, Ending::Code(bytes.len() as i32));
        let served = Event::Opened { file: 0, served: true };
        assert_eq!(ran.events.iter().filter(|&event| *event == served).count(), 2);
    }
}

#[test]
fn a_zygote_outlives_forks_that_hang_or_leave_daemons() {
    let scene = Scene::new();
    let script = "test -e $HTTPMUT_FORK_POINT || read how < $D/a.json
        setsid sleep 600 & echo $!; test $how = ends || wait";
    let mut zygote = scene.park("sh", script).unwrap();
    let soon = Some(Duration::from_millis(50));
    let hung = zygote.fork(&scene.overrides("hangs"), soon, &scene.cancel).unwrap();
    assert_eq!(hung.ending, Ending::TimedOut);
    let ended = zygote.fork(&scene.overrides("ends"), PATIENCE, &scene.cancel).unwrap();
    assert_eq!(ended.ending, Ending::Code(0));
    assert!(!is_alive(&text(&ended)));
}

#[test]
fn a_process_with_something_that_forks_would_share_is_not_parked() {
    let scene = Scene::new();
    for (setup, why) in [
        ("threading.Thread(target=time.sleep, args=[600]).start()", "several threads"),
        ("p = subprocess.Popen(['sleep', '600'])", "child process"),
        ("os.pipe()", "pipe"),
        ("s = socket.socket()", "socket"),
        ("m = mmap.mmap(-1, 4096)", "shared memory"),
        ("f = open(os.environ['D'] + '/db', 'w+')", "open for update"),
        ("exit()", "ended before"),
    ] {
        let script = format!(
            "import mmap, os, socket, subprocess, threading, time\n{setup}\n\
             open(os.environ['D'] + '/a.json')"
        );
        let refusal = scene.park("python3", &script).err().unwrap();
        assert!(refusal.contains(why), "{refusal}");
    }
}

#[test]
fn every_back_end_logs_the_same_events() {
    let script = r#"echo "N first" >> $HTTPMUT_LOG; cat $D/a.json; echo "N second" >> $HTTPMUT_LOG
        cat $D/b.json; printf new > $D/a.json; cat $D/a.json"#;
    for intercept in back_ends() {
        for sandbox in [false, true] {
            let options = EnvironmentOptions { intercept, sandbox, ..Default::default() };
            let scene = Scene::with(&options);
            let mut ran = scene.launch(script, PATIENCE);
            assert_eq!(text(&ran), "mutantoriginalnew", "{intercept:?}");
            assert!(ran.events.contains(&Event::Entered));
            ran.events.retain(|event| *event != Event::Entered);
            ran.events.dedup();
            let note = |text: &str| Event::Note(text.into());
            let wrote = Event::Wrote { file: 0 };
            let expected = [
                note("first"),
                opened(0, true),
                note("second"),
                opened(1, false),
                wrote,
                opened(0, false),
            ];
            assert_eq!(ran.events, expected, "{intercept:?}");
            assert_eq!(fs::read(scene.folder.path().join("a.json")).unwrap(), b"original");
        }
    }
}

#[test]
fn only_a_reader_that_the_shim_misses_makes_auto_leave_it() {
    let scene = Scene::new();
    let settle = |text| {
        let (execution_dir, mut notices) =
            (|| scene.environment.execution_dir("baseline"), Vec::new());
        scene
            .environment
            .settle(&scene.script("sh", text), execution_dir, PATIENCE, &scene.cancel, &mut notices)
            .unwrap();
        (notices.len(), scene.environment.options().intercept)
    };
    assert_eq!(settle("cat $D/a.json; echo >> $D/b.json; env -i true"), (0, Intercept::Auto));
    assert_eq!(settle("cat $D/a.json; env -i cat $D/a.json"), (1, Intercept::Seccomp));
}

#[test]
fn each_fork_finds_the_folder_as_it_was_at_parking() {
    for needs_kernel_overlay in
        [false, true].into_iter().filter(|&needs| !needs || has_namespaces())
    {
        let scene = Scene::with(&EnvironmentOptions { needs_kernel_overlay, ..Default::default() });
        scene.environment.start_sandboxes().unwrap();
        let script = "echo early > early.txt; read order < $D/a.json; echo *.txt; cat early.txt
            test $order = idle || { echo late >> early.txt; echo > late.txt; }";
        let mut zygote = scene.park("sh", script).unwrap();
        for order in ["write", "idle", "write"] {
            let ran = zygote.fork(&scene.overrides(order), PATIENCE, &scene.cancel).unwrap();
            assert_eq!(text(&ran), "early.txt\nearly\n");
        }
        assert!(!fs::exists("early.txt").unwrap());
    }
}

#[test]
fn tests_are_taken_to_hang_after_half_an_hour_without_a_sign_of_life() {
    let (scene, (reader, writer)) = (Scene::new(), std::io::pipe().unwrap());
    let output = output::Output::new(reader.into(), writer.into()).unwrap();
    let execution_dir = scene.overrides("");
    let mut patience = patience::Patience::new(std::process::id() as i32, &execution_dir);
    let start = std::time::Instant::now();
    let mut look =
        |minutes: u64| patience.look_if_due(&output, start + Duration::from_secs(minutes * 60));
    fs::write(execution_dir.dir().join(httpmut_protocol::LOG), "O 0\n").unwrap();
    assert!(look(20).is_ok() && look(45).is_ok());
    assert!(look(51).unwrap_err().to_string().contains("the tests seem to hang"));
}
