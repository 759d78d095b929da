//! Things that are costly to make, between uses.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

pub(super) struct Idle<T>(Mutex<Vec<T>>);

impl<T> Default for Idle<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Idle<T> {
    pub(super) fn take(&self) -> Option<T> {
        self.all().pop()
    }

    pub(super) fn put(&self, thing: T) {
        self.all().push(thing);
    }

    /// Lends one to `work`, and makes it first if none is idle.
    pub(super) fn lend<R>(
        &self,
        make: impl FnOnce() -> Result<T>,
        work: impl FnOnce(&T) -> Result<R>,
    ) -> Result<R> {
        let thing = self.take().map_or_else(make, Ok)?;
        let result = work(&thing);
        self.put(thing);
        result
    }

    fn all(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
