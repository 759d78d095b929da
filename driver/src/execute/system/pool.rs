//! Holds idle things that are costly to make, such as keepers.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(super) struct Pool<T>(Mutex<Vec<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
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
