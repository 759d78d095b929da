//! Builds the shim, which the driver embeds because `cargo install` installs no libraries.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));
    let workspace = PathBuf::from(variable("CARGO_MANIFEST_DIR")).join("..");
    // A folder of its own, since the outer cargo holds the lock on the usual one.
    let build = PathBuf::from(variable("OUT_DIR")).join("shim");
    // The shim enters the user's programs, so it is for glibc whatever the driver is for.
    let target = variable("TARGET").to_string_lossy().replace("-musl", "-gnu");
    let status = Command::new(variable("CARGO"))
        .args(["build", "--package", "httpmut-shim", "--profile", "shim", "--target", &target])
        .arg("--manifest-path")
        .arg(workspace.join("Cargo.toml"))
        .arg("--target-dir")
        .arg(&build)
        // Lints, coverage and sanitizers are meant for the driver.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env("CARGO_BUILD_BUILD_DIR", &build)
        .status()
        .expect("cargo can be started");
    assert!(status.success(), "the shim didn't build; see cargo's messages above");
    let library = build.join(target).join("shim/libhttpmut_shim.so");
    println!("cargo::rustc-env=HTTPMUT_SHIM={}", library.display());
    println!("cargo::rerun-if-changed={}", workspace.join("shim").display());
}
