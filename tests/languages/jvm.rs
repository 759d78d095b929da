//! Clients on the JVM.
