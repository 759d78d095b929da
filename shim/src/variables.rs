//! Puts httpmut's part of variables such as `PYTHONPATH` back, as an interpreter starts.
//!
//! A stand-in on the PATH can't do that for `PYTHONPATH=src .venv/bin/pytest`.

use std::env;
use std::ffi::{CStr, c_char};

use httpmut_protocol::variable::{KEPT_OPTIONS, KEPT_PATHS};

unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
}

/// Call this only from the shim's constructor.
pub fn restore() {
    // SAFETY: libc has set this to a C string before any constructor runs.
    let program = unsafe { CStr::from_ptr(program_invocation_short_name) }.to_bytes();
    for list in [KEPT_PATHS, KEPT_OPTIONS] {
        let Some(declared) = crate::session::get(list) else { continue };
        let declared = String::from_utf8_lossy(declared.bytes());
        for (name, interpreters) in declared.split(' ').filter_map(|word| word.split_once('=')) {
            // Other programs, such as bash, replace `getenv` and `setenv` with their own.
            if !interpreters.split(',').any(|start| program.starts_with(start.as_bytes())) {
                continue;
            }
            let Ok(own) = env::var(format!("HTTPMUT_{name}")) else { continue };
            let value = match env::var(name).unwrap_or_default() {
                present if present.contains(&own) => continue,
                present if present.is_empty() => own,
                present if list == KEPT_PATHS => format!("{own}:{present}"),
                present => format!("{present} {own}"),
            };
            // SAFETY: there is no other thread yet.
            unsafe { env::set_var(name, value) };
        }
    }
}
