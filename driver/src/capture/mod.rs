//! Takes responses on their way to the client: to record them, and later to change them.
//!
//! | File | Job |
//! |---|---|
//! | `socket/`, `library/` | The two kinds of tap, which see a response and hand on what comes back |
//! | `server` | Answers the taps of one execution |
//! | `session`, `catalog` | Tell which captured exchange a request is |
//! | `plan`, `delivery` | Say how its response is to change, and change it as it arrives |
//! | `collected`, `pairing`, `volatile`, `clock`, `archive` | Make recordings of what two unmutated runs captured |
//! | `askers` | Tells which responses a test has asked a server for itself |
//! | `carried`, `traffic` | Tell which values later requests carry, and whether the tests change a service |
//! | `masking`, `kept_request` | Keep secrets, and most of each request, out of those recordings |

mod archive;
mod askers;
mod carried;
mod catalog;
mod clock;
mod collected;
mod cutter;
mod delivery;
mod kept_request;
mod library;
mod masking;
mod oversize;
mod pairing;
mod plan;
mod running;
mod server;
mod session;
mod socket;
mod traffic;
mod volatile;

pub(crate) use archive::{FOLDER, recordings};
pub(crate) use carried::mark_carried;
pub(crate) use clock::wait_for_other_times;
pub(crate) use collected::{Collected, Collection, Response};
pub(crate) use oversize::{LARGEST_BODY, OVERSIZE};
pub(crate) use plan::{Plan, plan_path};
pub(crate) use running::{Owners, Running};
pub(crate) use server::{Tap, foreign_ports, has_tapped_server};
pub(crate) use session::Taps;
