//! Finds `libzkpoly.so`, and owns the objects that it makes.

use std::error::Error as _;
use std::ffi::OsStr;
use std::sync::OnceLock;
use std::{env, mem, ptr};

use crate::abi::{self, Api};
use crate::error::{Error, Result, Status, checked};

/// The library's functions. A failure is not remembered, so a later call looks again.
pub fn api() -> Result<&'static Api> {
    static API: OnceLock<&'static Api> = OnceLock::new();
    if let Some(api) = API.get() {
        return Ok(api);
    }
    let path = env::var_os("ZKPOLY_LIBRARY").filter(|path| !path.is_empty());
    let api = open(path.as_deref().unwrap_or("libzkpoly.so".as_ref()))?;
    Ok(API.get_or_init(|| api))
}

fn open(path: &OsStr) -> Result<&'static Api> {
    let unusable = |reason: String| {
        let advice = "Build it in a checkout of zkpoly with `./dev bazel build //plugin:libzkpoly.so`, then set \
                      ZKPOLY_LIBRARY to that file or put it on the loader's path.";
        Error::new(Status::NoLibrary, format!("cannot load {}: {reason}. {advice}", path.display()))
    };
    let failed = |error: libloading::Error| unusable(error.source().unwrap_or(&error).to_string());
    // SAFETY: the user vouches for this file, and zkpoly.h gives its entry point this type.
    let api = unsafe {
        let library = libloading::Library::new(path).map_err(failed)?;
        let get_api = library.get::<unsafe extern "C" fn(u32) -> Option<&'static Api>>(c"zkpoly_get_api");
        let api = get_api.map_err(failed)?(abi::VERSION);
        // The table must stay mapped for the rest of the process.
        mem::forget(library);
        api
    };
    api.ok_or_else(|| unusable(format!("its ABI is older than version {}", abi::VERSION)))
}

/// A context, field or plan, destroyed on drop.
#[derive(Debug)]
pub struct Object {
    handle: abi::Handle,
    destroy: abi::Destroy,
}

// SAFETY: any thread may use or destroy the library's objects.
unsafe impl Send for Object {}
// SAFETY: several threads may share a context, field or plan.
unsafe impl Sync for Object {}

impl Object {
    /// # Safety
    /// When `create` succeeds, it has written a handle that `destroy` frees.
    pub unsafe fn new(
        destroy: abi::Destroy,
        create: impl FnOnce(&mut abi::Handle, &mut abi::Message) -> i32,
    ) -> Result<Self> {
        let mut handle = ptr::null_mut();
        checked(|message| create(&mut handle, message))?;
        Ok(Self { handle, destroy })
    }

    pub fn handle(&self) -> abi::Handle {
        self.handle
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and whatever was made from it holds it until that is gone.
        unsafe { (self.destroy)(self.handle) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unusable_library_is_named_with_the_way_to_get_one() {
        for (path, reason) in [("/missing/libzkpoly.so", "No such file"), ("libm.so.6", "zkpoly_get_api")] {
            let error = open(path.as_ref()).err().unwrap();
            assert_eq!(error.status, Status::NoLibrary);
            for part in [path, reason, "bazel build", "ZKPOLY_LIBRARY"] {
                assert!(error.message.contains(part), "{error}");
            }
        }
    }
}
