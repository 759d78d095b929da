//! Puts httpmut's part of `PYTHONPATH` and `NODE_OPTIONS` back, as an interpreter starts.
//!
//! A stand-in on the PATH can't do that for `PYTHONPATH=src .venv/bin/pytest`.

use std::env;
use std::ffi::{CStr, c_char};

/// Each interpreter, the variable that loads code into it, httpmut's part of that, and its separator.
const VARIABLES: [(&str, &str, &str, &str); 3] = [
    ("python", "PYTHONPATH", "HTTPMUT_PYTHONPATH", ":"),
    ("pypy", "PYTHONPATH", "HTTPMUT_PYTHONPATH", ":"),
    ("node", "NODE_OPTIONS", "HTTPMUT_NODE_OPTIONS", " "),
];

unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
}

/// Call this only from the shim's constructor.
pub fn restore() {
    // SAFETY: libc has set this to a C string before any constructor runs.
    let program = unsafe { CStr::from_ptr(program_invocation_short_name) }.to_bytes();
    for (interpreter, name, own_name, separator) in VARIABLES {
        // Other programs, such as bash, replace `getenv` and `setenv` with their own.
        if !program.starts_with(interpreter.as_bytes()) {
            continue;
        }
        let Ok(own) = env::var(own_name) else { continue };
        let present = env::var(name).unwrap_or_default();
        if !present.contains(&own) {
            let value = if present.is_empty() { own } else { format!("{own}{separator}{present}") };
            // SAFETY: there is no other thread yet.
            unsafe { env::set_var(name, value) };
        }
    }
}
