//! What the driver and the shim share.
