//! The slot that this process was started in.

use std::ffi::{CStr, c_char};

use httpmut_protocol::event::Line;
use httpmut_protocol::text::Text;
use httpmut_protocol::variable;
use httpmut_protocol::view::View;
use once_cell::sync::OnceCell;

pub struct Session {
    pub view: View,
    /// Set where the driver wants a fork server.
    pub fork_point: Option<Text>,
}

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// Reads the environment before the test can change it, and before there are threads to race.
#[ctor::ctor(unsafe)]
fn enter() {
    current();
}

/// `None` if the shim was loaded without a slot. Other libraries' constructors may call hooks
/// before this one's has run, so it starts on first use.
pub fn current() -> Option<&'static Session> {
    static SESSION: OnceCell<Option<Session>> = OnceCell::new();
    // SAFETY: a plain read. It is null until libc has started, and sanitizers call hooks earlier.
    if SESSION.get().is_none() && unsafe { environ.is_null() } {
        return None;
    }
    SESSION.get_or_init(start).as_ref()
}

pub fn view() -> Option<&'static View> {
    current().map(|session| &session.view)
}

fn start() -> Option<Session> {
    let Ok(view) = View::load(get(variable::TABLE)?, get(variable::SLOT)?) else {
        let why = b"httpmut: the files that HTTPMUT_TABLE names are gone or unreadable; \
            unset LD_PRELOAD, or prepare the mutant again\n";
        // SAFETY: the length is the message's own. Going on would leave fixtures unprotected.
        unsafe {
            libc::write(2, why.as_ptr().cast(), why.len());
            libc::_exit(70);
        }
    };
    view.log(Line::Entered);
    Some(Session { view, fork_point: get(variable::FORK_POINT).map(|at| Text::new(at.to_bytes())) })
}

/// Not `getenv`, which some programs, such as bash, replace with their own.
fn get(name: &str) -> Option<&'static CStr> {
    // SAFETY: `environ` is a null-terminated array of C strings, and they are copied at once.
    let entries = (0..).map(|index| unsafe { *environ.add(index) });
    entries.take_while(|entry| !entry.is_null()).find_map(|entry| {
        // SAFETY: as above.
        let entry = unsafe { CStr::from_ptr(entry) }.to_bytes_with_nul();
        CStr::from_bytes_with_nul(entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?).ok()
    })
}
