//! The table of readers against back ends.

use std::fs;
use std::os::unix::process::CommandExt;

use crate::project::{DRIVER, Ran, checkout, toolchain};
use crate::scene::{FIXTURE, LONGER, RUN, SHORTER, Scene, back_ends};

/// It prints the size and the bytes of the file `$F`.
struct Reader {
    name: &'static str,
    needs: &'static str,
    /// With the sources in `$S`.
    build: &'static str,
    command: &'static str,
    shim_sees_it: bool,
}

const fn reader(
    name: &'static str,
    needs: &'static str,
    build: &'static str,
    command: &'static str,
) -> Reader {
    Reader { name, needs, build, command, shim_sees_it: true }
}

const fn bypass(
    name: &'static str,
    needs: &'static str,
    build: &'static str,
    command: &'static str,
) -> Reader {
    Reader { shim_sees_it: false, ..reader(name, needs, build, command) }
}

#[rustfmt::skip]
const READERS: &[Reader] = &[
    reader("C open", "cc", "cc $S/read.c -o c", "./c open $F"),
    reader("C openat", "cc", "", "./c openat $F"),
    reader("C fopen", "cc", "", "./c fopen $F"),
    reader("C freopen", "cc", "", "./c freopen $F"),
    reader("C mmap", "cc", "", "./c mmap $F"),
    reader("C syscall", "cc", "", "./c syscall $F"),
    reader("C fortified open", "cc", "cc -O2 -D_FORTIFY_SOURCE=2 $S/read.c -o safe", "./safe open $F"),
    reader("C fortified openat", "cc", "", "./safe openat $F"),
    reader("C open64", "cc", "cc -D_FILE_OFFSET_BITS=64 $S/read.c -o large", "./large open $F"),
    reader("C fopen64", "cc", "", "./large fopen $F"),
    reader("C for an old glibc", "cc", "cc -DOLD_GLIBC $S/read.c -o old", "./old open $F"),
    reader("ASan", "cc", "cc -fsanitize=address $S/read.c -o asan", "./asan fopen $F"),
    reader("C++ streams", "c++", "c++ -std=c++17 $S/read.cc -o cc", "./cc $F"),
    reader("Rust", "rustc", "rustc $S/read.rs -o rust", "./rust $F"),
    reader("Python", "python3", "", r#"python3 -Sc "import os; print(os.stat('$F').st_size, open('$F').read(), end='')""#),
    reader("Node sync", "node", "", r#"node -e "process.stdout.write(fs.statSync('$F').size + ' ' + fs.readFileSync('$F'))""#),
    reader("Node async", "node", "", r#"node -e "Promise.all([fs.promises.stat('$F'), fs.promises.readFile('$F')]).then(([s, b]) => process.stdout.write(s.size + ' ' + b))""#),
    reader("Node require", "node", "", r#"node -e "process.stdout.write(fs.lstatSync('$F').size + ' ' + JSON.stringify(require('./$F')))""#),
    reader("Ruby", "ruby", "", r#"ruby --disable-gems -e "print File.size('$F'), ' ', File.read('$F')""#),
    reader("PHP", "php", "", r#"php -n -r "echo filesize('$F'), ' ', file_get_contents('$F');""#),
    reader("Perl", "perl", "", r#"perl -e 'print -s $ARGV[0], " "; print <>' $F"#),
    reader("Java streams", "javac", "javac -d . $S/Read.java", "java -XX:-UsePerfData Read stream $F"),
    reader("Java NIO", "javac", "", "java -XX:-UsePerfData Read nio $F"),
    reader("Java class path", "javac", "", "java -XX:-UsePerfData -cp . Read resource $F"),
    reader("shell", "stat", "", "stat --printf '%s ' $F; cat < $F"),
    reader("cp", "cp", "", "t=$(mktemp); cp $F $t; stat --printf '%s ' $t; cat $t; rm $t"),
    bypass("Go", "go", "go build -o go $S/read.go", "./go $F"),
    bypass("static glibc", "cc", "cc -static $S/read.c -o static", "./static fopen $F"),
    bypass("static musl", "musl-gcc", "musl-gcc -static $S/read.c -o static-musl", "./static-musl open $F"),
    bypass("dynamic musl", "musl-gcc", "musl-gcc $S/read.c -o musl", "./musl fopen $F"),
    bypass("env -i", "cc", "", "env -i ./c open $F"),
];

/// Who runs the driver: this user and, under root, an ordinary one too.
fn users() -> Vec<Option<u32>> {
    if nix::unistd::geteuid().is_root() { vec![None, Some(65534)] } else { vec![None] }
}

fn drive_as(scene: &Scene, user: Option<u32>, arguments: &str) -> Ran {
    let mut command = scene.start(scene.path("httpmut-drive"));
    if let Some(user) = user {
        command.uid(user).gid(user);
    }
    Ran::of(command.args(shlex::split(arguments).unwrap()))
}

fn script(readers: &[&Reader]) -> String {
    let line = |it: &&Reader| format!("printf '{}: '; {}; echo\n", it.name, it.command);
    format!("F={FIXTURE}\n{}", readers.iter().map(line).collect::<String>())
}

fn expected(readers: &[&Reader], bytes: &str) -> String {
    readers.iter().map(|reader| format!("{}: {} {bytes}\n", reader.name, bytes.len())).collect()
}

#[test]
fn every_reader_sees_the_right_bytes_and_size() {
    let scene = Scene::new();
    let readers: Vec<_> = READERS.iter().filter(|reader| toolchain([reader.needs])).collect();
    let sources = checkout().join("tests/interception/readers");
    for reader in readers.iter().filter(|reader| !reader.build.is_empty()) {
        Ran::of(scene.command("sh").args(["-c", reader.build]).env("S", &sources)).success();
    }
    // The checkout may be closed to the ordinary user.
    fs::copy(DRIVER, scene.path("httpmut-drive")).unwrap();
    scene
        .shell(&format!(
            "chmod -R a+rwX . {} {}",
            scene.outside.root().display(),
            scene.elsewhere.root().display()
        ))
        .success();

    for back_end in back_ends() {
        check_back_end(&scene, &readers, back_end);
    }
    // One reader that needs seccomp would hide what `auto` does for the others.
    let (together, alone): (Vec<_>, Vec<_>) = readers.iter().partition(|it| it.shim_sees_it);
    for group in [&together[..]].into_iter().chain(alone.chunks(1)) {
        check_auto(&scene, group);
    }
}

fn check_back_end(scene: &Scene, readers: &[&Reader], back_end: &str) {
    scene.script("read", &script(readers));
    for ((id, bytes), user) in
        scene.ids.iter().zip([LONGER, SHORTER]).zip(users().into_iter().cycle())
    {
        let replay = format!("replay {id} --fixtures data --intercept {back_end} -- ./read");
        let ran = drive_as(scene, user, &replay).success();
        assert_eq!(ran.stdout.lines().count(), readers.len(), "{back_end}: {ran:?}");
        for (reader, line) in readers.iter().zip(ran.stdout.lines()) {
            let is_right = line == expected(&[reader], bytes).trim_end();
            let should_be = back_end != "shim" || reader.shim_sees_it;
            assert_eq!(is_right, should_be, "{back_end} as {user:?}: {line}\n{}", ran.stderr);
        }
    }
}

/// The test fails only if every reader printed exactly a mutant's size and bytes.
fn check_auto(scene: &Scene, readers: &[&Reader]) {
    scene.script("read", &script(readers));
    scene.write("longer", expected(readers, LONGER)).write("shorter", expected(readers, SHORTER));
    scene.script(
        "test",
        r#"seen=$(./read); [ "$seen" != "$(cat longer)" ] && [ "$seen" != "$(cat shorter)" ]"#,
    );
    for user in users() {
        let output = format!("out-{}", user.unwrap_or(0));
        let ran =
            drive_as(scene, user, &format!("{RUN} --schedule solo --output {output}")).success();
        let context = format!("{} as {user:?}: {ran:?}", readers[0].name);
        assert_eq!(scene.verdicts_in(&output), ["killed"; 2], "{context}");
        assert_eq!(ran.stderr.contains("through seccomp"), !readers[0].shim_sees_it, "{context}");
    }
}
