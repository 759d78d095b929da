//! The tarball, the wheel and the npm package, installed and used outside the checkout.

use crate::project::{DRIVER, Project, Ran, checkout, toolchain};

#[test]
fn each_package_installs_a_working_program() {
    if !toolchain(["python3", "tar", "man", "bash", "npm"]) {
        return;
    }
    let project = Project::new();
    let mut package = project.command(checkout().join("driver/package"));
    Ran::of(package.args(["--binary", DRIVER, "--output", "dist"])).success();
    project.shell("cd dist && sha256sum -c SHA256SUMS").success();
    project.shell("mkdir tar && tar -xzf dist/*.tar.gz -C tar --strip-components 1").success();
    project.shell("python3 -m venv wheel && wheel/bin/pip install --no-index dist/*.whl").success();
    assert!(project.read("tar/share/doc/httpmut/docs/install.md").contains("wheel"));

    project.write("a.json", r#"{"a": 7, "b": 8}"#).script("check", "grep -q 7 a.json");
    project
        .shell("npm install --offline --ignore-scripts --no-audit --prefix npm ./dist/*.tgz")
        .success();
    project.shell("npm/node_modules/.bin/httpmut-drive --fixtures a.json --operators NPR --test-exe ./check").success();
    assert_eq!(project.drive("report --format json").json()["counts"]["killed"], 1);

    for prefix in ["tar", "wheel"] {
        let shell = |line: &str| {
            let mut bash = project.command("/bin/bash");
            bash.env_clear()
                .env("PATH", format!("{}/bin:/usr/bin:/bin", project.path(prefix).display()));
            Ran::of(bash.env("PREFIX", prefix).args(["-ec", line])).success()
        };
        shell("httpmut-drive --fixtures a.json --test-exe ./check");
        let counts = &shell("httpmut-drive report --format json").json()["counts"];
        assert!(counts["killed"].as_u64() > Some(0) && counts["survived"].as_u64() > Some(0));

        assert!(shell("man httpmut-drive-run").stdout.contains("--fixtures"));
        let completed = shell(
            ". $PREFIX/share/bash-completion/completions/httpmut-drive
             COMP_WORDS=(httpmut-drive report --format sa) COMP_CWORD=3
             $(complete -p httpmut-drive | grep -o ' _[^ ]*') httpmut-drive sa --format
             echo ${COMPREPLY[@]}",
        );
        assert_eq!(completed.stdout, "sarif\n");
        for file in
            ["zsh/site-functions/_httpmut-drive", "fish/vendor_completions.d/httpmut-drive.fish"]
        {
            assert!(project.read(&format!("{prefix}/share/{file}")).contains("sarif"));
        }
    }
    project
        .shell("wheel/bin/pip uninstall -y httpmut && ! test -e wheel/bin/httpmut-drive")
        .success();
}
