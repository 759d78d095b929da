//! Things that are costly to make, between uses.

use std::sync::{Mutex, MutexGuard, PoisonError};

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

    fn all(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
