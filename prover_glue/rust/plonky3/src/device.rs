//! Device copies of committed matrices. The host has the matrices too, so the copies give way when memory runs out.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use zkpoly::{Result, Status, Vector};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` if there is no room.
pub fn if_room<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.status == Status::OutOfMemory => Ok(None),
        other => other.map(Some),
    }
}

/// One matrix's copy, if it has one still.
pub struct DeviceCopy<F>(Mutex<Option<Arc<Vector<F>>>>);

impl<F> DeviceCopy<F> {
    pub fn get(&self) -> Option<Arc<Vector<F>>> {
        lock(&self.0).clone()
    }
}

/// The copies that one commitment scheme has made.
#[derive(Debug, Default)]
pub struct DeviceCopies<F>(Mutex<Vec<Weak<DeviceCopy<F>>>>);

impl<F> DeviceCopies<F> {
    pub fn keep(&self, vector: Option<Vector<F>>) -> Arc<DeviceCopy<F>> {
        let copy = Arc::new(DeviceCopy(Mutex::new(vector.map(Arc::new))));
        let mut all = lock(&self.0);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&copy));
        copy
    }

    /// If `work` finds no room, frees every copy and runs it again.
    pub fn making_room<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        if let Some(result) = if_room(work())? {
            return Ok(result);
        }
        lock(&self.0).drain(..).filter_map(|copy| copy.upgrade()).for_each(|copy| *lock(&copy.0) = None);
        work()
    }
}
