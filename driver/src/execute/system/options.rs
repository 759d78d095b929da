//! The flags that choose how tests are intercepted and confined.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use super::reset::Reset;
use crate::capture::{Owners, Taps};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub(crate) enum Intercept {
    /// The shim, unless the baseline shows a reader that it misses
    #[default]
    Auto,
    /// A preloaded library: the fastest, for programs that use glibc
    Shim,
    /// Trapped system calls: for Go, static and musl programs, and cleared environments
    Seccomp,
    /// A private overlay of the working folder: needs user namespaces, or root
    Overlay,
}

/// What executions need in order to have their responses captured.
#[derive(Clone)]
pub(crate) struct Tapping {
    pub taps: Arc<Taps>,
    /// The starts of the printed lines by which test programs say which test is running.
    pub announcements: Vec<String>,
    /// Makes what follows the log of one execution.
    pub owners: fn() -> Box<dyn Owners>,
}

#[derive(Clone, Default)]
pub(crate) struct EnvironmentOptions {
    pub allow_network: bool,
    pub intercept: Intercept,
    /// Each execution gets a loopback of its own, where namespaces are allowed.
    pub sandbox: bool,
    /// The user has asked for sandboxes, so no two probes may have the same one.
    pub sandboxes_each_probe: bool,
    /// Sandboxes keep the machine's loopback, because the tests need a service there.
    pub share_loopback: bool,
    /// Forks of one process may run in turn in one sandbox, as the tests pass one after another.
    pub forks_share_sandbox: bool,
    /// Executions may build from the watched files.
    pub builds: bool,
    /// The command may compile before it tests, so what its baseline compiles is kept for probes.
    pub keeps_first_build: bool,
    /// The tests fail in the emulated overlay, so they run in the kernel's.
    pub needs_kernel_overlay: bool,
    /// The files and folders that the user lets the tests really change, by their paths without links.
    pub writable: Vec<PathBuf>,
    /// In bytes, for each process.
    pub memory_limit: Option<u64>,
    pub tapping: Option<Tapping>,
    /// The loopback ports that are tapped although the tests don't listen on them.
    pub servers: Vec<u16>,
    /// What puts a service back before each execution.
    pub reset: Option<Arc<Reset>>,
}

#[derive(Clone, Debug, Default, clap::Args, serde::Serialize)]
#[command(next_help_heading = "Interception")]
pub(crate) struct SystemArgs {
    /// Let tests reach other machines. A mutant may then make them send real, harmful requests
    #[arg(long)]
    allow_network: bool,
    /// Let tests really change this file or folder, as when they share it with a running service. A
    /// mutant may then make them destroy it. May be repeated
    #[arg(long, value_name = "PATH", env = "HTTPMUT_ALLOW_WRITE", hide_env_values = true, value_parser = existing_path)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    allow_write: Vec<PathBuf>,
    /// How mutants are handed to the tests
    #[arg(long, value_enum, default_value_t, value_name = "BACK_END")]
    intercept: Intercept,
    /// Give each probe a private loopback, besides its private view of the files
    #[arg(long)]
    sandbox: bool,
    /// The most memory that each test process may allocate, such as 512M or 2G [default: derived
    /// from the unmutated tests]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory_limit: Option<u64>,
    // These two are skipped in the run's identity, because runs compare the recordings that come of them.
    /// Take the responses on their way to the client, wherever they come from [default: if the tests
    /// open no recording]
    #[arg(long, conflicts_with = "fixtures")]
    #[serde(skip)]
    capture: bool,
    /// Also tap this loopback service, which the tests didn't start. Mutants may make the tests send
    /// it odd writes. Implies --capture; may be repeated
    #[arg(long, value_name = "HOST:PORT", value_parser = loopback_port, conflicts_with = "fixtures")]
    #[serde(skip)]
    server: Vec<u16>,
}

impl SystemArgs {
    pub(crate) fn asks_for_capture(&self) -> bool {
        self.capture || !self.server.is_empty()
    }

    pub(crate) fn environment_options(&self) -> EnvironmentOptions {
        EnvironmentOptions {
            allow_network: self.allow_network,
            writable: self.allow_write.clone(),
            intercept: self.intercept,
            sandbox: self.sandbox,
            sandboxes_each_probe: self.sandbox,
            memory_limit: self.memory_limit,
            servers: self.server.clone(),
            ..EnvironmentOptions::default()
        }
    }
}

fn existing_path(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}

fn loopback_port(text: &str) -> Result<u16, &'static str> {
    let numeric = text.to_ascii_lowercase().replacen("localhost:", "127.0.0.1:", 1);
    let address = numeric.parse::<SocketAddr>().ok();
    let is_local = |address: &SocketAddr| address.ip().is_loopback() && address.port() > 0;
    let address = address.filter(is_local);
    address.map(|address| address.port()).ok_or(
        "expected a loopback host and a port, such as localhost:4010, 127.0.0.1:4010 or [::1]:4010",
    )
}

fn size(text: &str) -> Result<u64, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_uppercase();
    let unit = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(&unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|&known| known == unit);
    (number.trim().parse::<f64>().ok().zip(power))
        .map(|(number, power)| (number * 1024_f64.powi(power as i32)) as u64)
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("expected a size of at least 1M, such as 512M or 2G")
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_take_binary_units_and_must_be_large_enough_to_start_a_program() {
        assert_eq!(size("512M"), Ok(512 << 20));
        assert_eq!(size("1.5GiB"), Ok(3 << 29));
        assert_eq!(size("2 gb"), Ok(2 << 30));
        for bad in ["512", "-1G", "lots", "1X", ""] {
            assert!(size(bad).is_err(), "{bad}");
        }
    }
}
