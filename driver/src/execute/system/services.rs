//! Keeps a mutant's requests from the services that were running on this machine before the tests.
//!
//! A proxy would take a request off the machine. Any other such service, like a development server or
//! a container engine, is open to a probe only if the unmutated tests use it.

use std::ffi::OsString;
use std::path::Path;

use httpmut_protocol::network;
use serde::{Deserialize, Serialize};

use crate::process_info;

/// libc talks to these by itself, to log and to look up users.
const SYSTEM_SOCKETS: [&str; 4] = ["/run/systemd", "/run/nscd", "/var/lib/sss", "/run/dbus"];

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Service {
    Port(u16),
    /// The path of a Unix socket that the tests didn't make.
    Socket(OsString),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct ServiceGuard {
    /// The port and inode number of each socket that was listening when the run began.
    listeners: Vec<(u16, u64)>,
    /// What the unmutated tests have used so far.
    pub used: Vec<Service>,
    /// Whether every other service is closed.
    is_strict: bool,
    /// The fixed ports and abstract sockets that the tests have tried to bind. No overlay makes these private.
    pub bound: Vec<String>,
}

impl ServiceGuard {
    /// A guard for the services that are running now, apart from those at the `named` ports.
    pub(super) fn new(named: &[u16]) -> Self {
        let listeners = process_info::listeners(std::process::id() as i32);
        Self {
            listeners: listeners.filter(|(port, _)| !named.contains(port)).collect(),
            ..Self::default()
        }
    }

    /// Closes all that neither this baseline nor an earlier one has `used`.
    pub(super) fn close_all_but(&mut self, used: Vec<Service>) {
        (self.used, self.is_strict) = (used, true);
    }

    /// The guard for a baseline, which shows what the tests need.
    pub(super) fn lenient(self) -> Self {
        Self { is_strict: false, ..self }
    }

    /// Takes the `sockaddr` of a call of `bind`.
    pub(super) fn note_bind(&mut self, address: &[u8]) {
        let name = match (network::address(address), address.get(2..)) {
            (Some(internet), _) if internet.port() != 0 => internet.port().to_string(),
            (None, Some([0, name @ ..])) if network::family(address) == Some(libc::AF_UNIX) => {
                format!("@{}", name.escape_ascii())
            }
            _ => return,
        };
        if !self.bound.contains(&name) {
            self.bound.push(name);
        }
    }

    /// What to call a service to which `process` may not connect. `None` if it may.
    pub(super) fn refusal(&mut self, service: Service, process: i32) -> Option<String> {
        let name = match &service {
            Service::Socket(path)
                if SYSTEM_SOCKETS.iter().any(|own| Path::new(path).starts_with(own)) =>
            {
                return None;
            }
            Service::Socket(path) => path.display().to_string(),
            Service::Port(port) if !self.is_from_before(*port, process) => return None,
            Service::Port(port)
                if process_info::environment(process).any(|it| names_proxy(&it, *port)) =>
            {
                return Some(format!("the proxy at localhost:{port}"));
            }
            Service::Port(port) => format!("localhost:{port}"),
        };
        if self.used.contains(&service) {
            return None;
        }
        if !self.is_strict {
            self.used.push(service);
        }
        self.is_strict.then(|| format!("{name}, which the unmutated tests don't use,"))
    }

    /// A test's own server may since have taken the port.
    fn is_from_before(&self, port: u16, process: i32) -> bool {
        self.listeners.iter().any(|(known, _)| *known == port)
            && process_info::listeners(process)
                .any(|now| now.0 == port && self.listeners.contains(&now))
    }
}

/// Whether an entry of the environment, such as `https_proxy=http://127.0.0.1:3128`, names a proxy at
/// this port. Java takes the port as an option: `-Dhttps.proxyPort=3128`.
fn names_proxy(entry: &str, port: u16) -> bool {
    let Some((name, value)) = entry.split_once('=') else { return false };
    let name = name.to_ascii_lowercase();
    if name.ends_with("proxy") && !name.contains("no_proxy") && !name.contains("noproxy") {
        let with_scheme =
            if value.contains("://") { value.into() } else { format!("http://{value}") };
        return url::Url::parse(&with_scheme)
            .is_ok_and(|url| url.port_or_known_default() == Some(port));
    }
    value.split_whitespace().any(|word| word.ends_with(&format!("roxyPort={port}")))
}
