//! Values that pass from one request to the next.
