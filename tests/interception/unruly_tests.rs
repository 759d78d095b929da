//! Tests that hang, linger, flood or are cut short leave nothing behind.

use std::fs;
use std::io::BufRead;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::project::{Ran, SKIP_WAITS, toolchain};
use crate::scene::{CHECK, RUN, Scene, TRUE_VERDICTS, back_ends, eventually};

/// Its standard input is a pipe that stays open.
fn in_background(scene: &Scene, arguments: &str) -> Child {
    let mut command = scene.driver(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_hang_that_ignores_sigterm_times_out_and_daemons_end() {
    let daemon = "(setsid sh -c 'trap \"\" TERM HUP; sleep 600 & sleep 600' &)";
    std::thread::scope(|threads| {
        for back_end in back_ends() {
            threads.spawn(move || {
                let scene = Scene::with(&format!("{daemon}; trap '' TERM; {CHECK} || sleep 600"));
                scene.run(&format!("--intercept {back_end}")).success();
                assert_eq!(scene.verdicts(), ["timeout", "survived"], "{back_end}");
                scene.assert_unharmed();
            });
        }
    });
}

#[test]
fn a_replay_ends_at_its_timeout_and_says_if_the_mutant_was_never_opened() {
    let scene = Scene::with("sleep 600");
    scene.replay("--timeout 50ms").exits(124).says("longer than --timeout").says("never opened");
    scene.assert_unharmed();
    assert_eq!(scene.test("cat data/a.json").replay("").success().stderr, "");
}

#[test]
fn gigabytes_of_output_are_not_kept() {
    let scene = Scene::with(&format!("{CHECK} || {{ head -c 2G /dev/zero; exit 1; }}"));
    // The driver may allocate, and write to any file, far less than is printed.
    let limited =
        format!("ulimit -d 500000; ulimit -f 20000; exec $DRIVE {RUN} --timeout 300 --jobs 2");
    Ran::of(scene.start("sh").args(["-c", &limited])).success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    scene.assert_unharmed();
}

#[test]
fn a_memory_limit_stops_a_test_that_allocates() {
    if !toolchain(["perl"]) {
        return;
    }
    // It is bounded, so that without the limit the mutant survives and the machine does too.
    let scene = Scene::with(&format!("{CHECK} || perl -e 'push @all, 1 x 1e6 for 1..300'"));
    scene.run("--memory-limit 64M --timeout 300").success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    scene.assert_unharmed();
    scene.replay("").success();
}

#[test]
fn a_test_that_reads_standard_input_finds_it_empty() {
    let scene = Scene::with(&format!("cat; {CHECK}"));
    let mut driver = in_background(&scene, RUN);
    let _never_closed = driver.stdin.take();
    assert!(driver.wait().unwrap().success());
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
}

#[test]
fn a_test_that_fails_one_time_in_ten_kills_nothing() {
    let count = r#"flock "$OUTSIDE" sh -c 'echo >> "$OUTSIDE/runs"; wc -l < "$OUTSIDE/runs"'"#;
    let scene = Scene::with(&format!("cat data/a.json; [ $(($({count}) % 10)) != 0 ]"));
    let run = "run --fixtures data --test-exe ./test --strategy exhaustive --schedule solo";
    // Only the repeats of the unmutated tests show that they are flaky.
    Ran::of(scene.driver(run).env(SKIP_WAITS, "")).success();
    let counts = &scene.drive("report --format json").success().json()["counts"];
    assert!(counts["survived"].as_u64().unwrap() > 10, "{counts}");
    assert_eq!(counts["killed"].as_u64().unwrap_or(0), 0, "{counts}");
    scene.assert_unharmed();
}

#[test]
fn a_second_run_on_one_output_folder_is_refused() {
    let wait = r#"touch "$OUTSIDE/started"; until [ -e "$OUTSIDE/go" ]; do sleep 0.02; done"#;
    let scene = Scene::with(&format!("{CHECK} || {{ {wait}; exit 1; }}"));
    std::thread::scope(|threads| {
        let first = threads.spawn(|| scene.run("--timeout 300"));
        eventually("a probe starts", || scene.outside.path("started").exists());
        let second = scene.run("--timeout 3");
        scene.outside.write("go", "");
        second.exits(2).says("httpmut.out");
        first.join().unwrap().success();
    });
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    scene.assert_unharmed();
}

#[test]
fn nothing_outlives_a_killed_driver_and_the_run_resumes() {
    let linger = r#"(setsid sleep 600 &); touch "$OUTSIDE/started"; sleep 600"#;
    let test = format!(r#"{CHECK} || {{ [ -e "$OUTSIDE/started" ] || {{ {linger}; }}; exit 1; }}"#);
    for flags in
        back_ends().map(|back_end| format!("--intercept {back_end}")).chain(["--sandbox".into()])
    {
        let scene = Scene::with(&test);
        let mut driver = in_background(&scene, &format!("{RUN} {flags} --timeout 300"));
        eventually("a probe starts", || scene.outside.path("started").exists());
        driver.kill().unwrap();
        driver.wait().unwrap();
        eventually("every process ends", || scene.processes().is_empty());
        scene.assert_unharmed();
        scene.run(&format!("{flags} --timeout 300 --resume")).success();
        assert_eq!(scene.verdicts(), TRUE_VERDICTS, "{flags}");
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_catches_the_same_faults() {
    // Slow to start and read by the shell itself, so that it is forked.
    let read = "sleep 0.06; read -r body < data/a.json; (setsid sleep 600 &); sleep 0.02";
    let scene = Scene::with(&format!("{read}; case $body in *true*) ;; *) exit 1; esac"));
    let run = "run --fixtures data --test-exe ./test --schedule pooled --timeout 300";
    let outcome = || {
        let report = scene.drive("report --format json").success().json();
        (report["score"].clone(), report["fields"].clone())
    };
    for round in 0..12 {
        let mut driver = in_background(&scene, &format!("{run} --resume"));
        std::thread::sleep(Duration::from_millis(round * round * 12));
        driver.kill().unwrap();
        driver.wait().unwrap();
        eventually("every process ends", || scene.processes().is_empty());
    }
    Ran::of(&mut scene.driver(&format!("{run} --resume"))).success();
    let resumed = outcome();
    Ran::of(&mut scene.driver(run)).success();
    assert_eq!(resumed, outcome());
    assert!(resumed.0.as_f64().is_some_and(|score| 0.0 < score && score < 100.0));
    scene.assert_unharmed();
}

#[test]
fn a_crash_leaves_no_core_file() {
    let scene = Scene::with(&format!("ulimit -c >> \"$OUTSIDE/limits\"; {CHECK} || kill -SEGV $$"));
    let with_cores = format!("ulimit -Sc $(ulimit -Hc); exec $DRIVE {RUN}");
    Ran::of(scene.start("sh").args(["-c", &with_cores])).success();
    assert_eq!(scene.verdicts(), TRUE_VERDICTS);
    assert!(fs::read_to_string(scene.outside.path("limits")).unwrap().lines().all(|it| it == "0"));
}

#[test]
fn a_first_run_that_hangs_is_named_while_it_does() {
    let scene = Scene::with("sleep 600");
    let mut driver = scene.driver(RUN).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines =
        std::io::BufReader::new(driver.stderr.take().unwrap()).lines().map(Result::unwrap);
    let notice = lines.find(|line| line.contains("Still waiting")).unwrap();
    driver.kill().and_then(|()| driver.wait()).unwrap();
    assert!(notice.contains("sleep") && notice.contains("--timeout"), "{notice}");
}
