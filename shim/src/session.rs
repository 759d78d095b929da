//! The slot that this process was started in.

use std::ffi::{CStr, c_char};

use httpmut_protocol::event::Line;
use httpmut_protocol::marks::{self, Marks};
use httpmut_protocol::text::Text;
use httpmut_protocol::variable;
use httpmut_protocol::view::View;
use once_cell::sync::OnceCell;

pub struct Session {
    pub view: View,
    /// Set where the driver wants a fork server.
    pub fork_point: Option<Text>,
    /// Set where reads may take the [shortcut](crate::shortcut).
    pub marks: Option<Marks>,
}

unsafe extern "C" {
    static mut environ: *const *const c_char;
}

/// Reads the environment before the test can change it, and before there are threads to race.
#[ctor::ctor(unsafe)]
fn enter() {
    if current().is_some() {
        crate::variables::restore();
    }
}

/// `None` if the shim was loaded without a slot. Other libraries' constructors may call hooks
/// before this one's has run, so it starts on first use.
pub fn current() -> Option<&'static Session> {
    static SESSION: OnceCell<Option<Session>> = OnceCell::new();
    // The environment is null until libc has started, and sanitizers call hooks earlier.
    if SESSION.get().is_none() && environment().is_null() {
        return None;
    }
    SESSION.get_or_init(start).as_ref()
}

pub fn view() -> Option<&'static View> {
    current().map(|session| &session.view)
}

fn start() -> Option<Session> {
    let (table, slot) = (get(variable::TABLE)?, get(variable::SLOT)?);
    let Ok(view) = View::load(table.c_str(), slot.c_str()) else {
        let why = b"httpmut: the files that HTTPMUT_TABLE names are gone or unreadable; \
            unset LD_PRELOAD, or prepare the mutant again\n";
        // SAFETY: the length is the message's own. Going on would leave fixtures unprotected.
        unsafe {
            libc::write(2, why.as_ptr().cast(), why.len());
            libc::_exit(70);
        }
    };
    view.log(Line::Entered);
    // The shortcut would go past the hooks of another preloaded library.
    let is_alone =
        get("LD_PRELOAD").is_some_and(|list| !list.bytes().iter().any(|it| b": ".contains(it)));
    let marks = is_alone.then(|| Marks::load(view.path(marks::FILE).c_str())).flatten();
    Some(Session { view, fork_point: get(variable::FORK_POINT), marks })
}

fn environment() -> *const *const c_char {
    // SAFETY: libc defines the variable, and it is read by value, with no reference to it.
    unsafe { (&raw const environ).read() }
}

/// A copy of a variable's value. Not `getenv`, which some programs, such as bash, replace with
/// their own.
pub fn get(name: &str) -> Option<Text> {
    let environment = Some(environment()).filter(|entries| !entries.is_null())?;
    // SAFETY: the environment is an array that ends with a null pointer, where the search stops.
    let entries = (0..).map(|index| unsafe { *environment.add(index) });
    entries.take_while(|entry| !entry.is_null()).find_map(|entry| {
        // SAFETY: each entry is a C string, and the borrow ends in this closure.
        let entry = unsafe { CStr::from_ptr(entry) }.to_bytes();
        entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=").map(Text::new)
    })
}
