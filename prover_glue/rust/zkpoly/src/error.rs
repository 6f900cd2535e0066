//! Failures, of the library and of finding it.

use std::ffi::CStr;
use std::fmt;

use crate::abi;

/// The result of any call.
pub type Result<T> = std::result::Result<T, Error>;

/// What kind of failure an [`Error`] is. All but `NoLibrary` are statuses of `zkpoly.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Status {
    NoLibrary,
    NullArgument,
    BadOption,
    BadSize,
    BadField,
    BadScalar,
    BadBuffer,
    BadIndex,
    WrongContext,
    Unsupported,
    NoDriver,
    NoDevice,
    OutOfMemory,
    DeviceLost,
    SystemError,
    VerifyFailed,
    /// A status of a library that is newer than this crate.
    Other(i32),
}

impl Status {
    fn from_code(code: i32) -> Self {
        match code {
            1 => Self::NullArgument,
            2 => Self::BadOption,
            3 => Self::BadSize,
            4 => Self::BadField,
            5 => Self::BadScalar,
            6 => Self::BadBuffer,
            7 => Self::BadIndex,
            8 => Self::WrongContext,
            9 => Self::Unsupported,
            10 => Self::NoDriver,
            11 => Self::NoDevice,
            12 => Self::OutOfMemory,
            13 => Self::DeviceLost,
            14 => Self::SystemError,
            15 => Self::VerifyFailed,
            _ => Self::Other(code),
        }
    }
}

/// A failed call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The kind of failure.
    pub status: Status,
    /// Names the argument, its value and its limit.
    pub message: String,
}

impl Error {
    /// An error that the library did not report itself.
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "zkpoly: {}", self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn checked(call: impl FnOnce(&mut abi::Message) -> i32) -> Result<()> {
    let mut message = [0; size_of::<abi::Message>()];
    match call(&mut message) {
        0 => Ok(()),
        code => Err(Error::new(Status::from_code(code), c_text(&message))),
    }
}

pub(crate) fn c_text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}
