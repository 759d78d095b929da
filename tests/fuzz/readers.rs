//! Feeds any bytes to the readers, and to the operators if they are a recording.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| httpmut::check_recording(bytes));
