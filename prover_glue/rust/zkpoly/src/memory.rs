//! Elements on the host or the device, owned and borrowed.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use crate::abi::{self, Buffer};
use crate::context::{Backend, RawContext};
use crate::error::{Error, Result, Status, checked};
use crate::field::Field;

/// Where elements are kept. Without a GPU both are host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a `Vec`.
    Host,
    /// In the GPU's memory.
    Device,
}

/// Owned elements, in either [`Place`].
pub struct Vector<T>(Storage<T>);

enum Storage<T> {
    Host(Vec<T>),
    Device(DeviceMemory),
}

struct DeviceMemory {
    buffer: Buffer,
    context: Arc<RawContext>,
}

// SAFETY: the memory has one owner, and any thread may free it.
unsafe impl Send for DeviceMemory {}
// SAFETY: a shared reference only reads.
unsafe impl Sync for DeviceMemory {}

impl DeviceMemory {
    fn new(context: &Arc<RawContext>, bytes: u64) -> Result<Self> {
        let mut buffer = Buffer::host::<u8>(ptr::null(), 0);
        // SAFETY: the context is live.
        checked(|message| unsafe {
            (context.api.memory_allocate)(context.object.handle(), abi::SPACE_DEVICE, bytes, &mut buffer, message)
        })?;
        Ok(Self { buffer, context: context.clone() })
    }

    /// # Safety
    /// Both buffers are valid, and `to` may be written.
    unsafe fn copy(&self, to: &Buffer, from: &Buffer) -> Result<()> {
        let context = &self.context;
        // SAFETY: the caller's promise. A copy to or from pageable memory is done on return.
        checked(|error| unsafe { (context.api.memory_copy)(context.object.handle(), to, from, ptr::null_mut(), error) })
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: the buffer came from this context, and freeing waits for pending work.
        unsafe { (self.context.api.memory_free)(self.context.object.handle(), &mut self.buffer) }
    }
}

/// Empties `vec` and gives it room for `count` elements, in huge pages if it is large.
pub fn make_room<T>(vec: &mut Vec<T>, count: usize) -> Result<()> {
    vec.clear();
    reserve_total(vec, count)
}

pub(crate) fn reserve_total<T>(vec: &mut Vec<T>, count: usize) -> Result<()> {
    const PAGE_BYTES: usize = 4 << 10;
    const LARGE_BYTES: usize = 4 << 20;
    let refused = |error| Error::new(Status::OutOfMemory, format!("no host memory for {count} elements: {error}"));
    vec.try_reserve_exact(count.saturating_sub(vec.len())).map_err(refused)?;
    let bytes = count * size_of::<T>();
    if bytes >= LARGE_BYTES {
        // Faulting a large result in by small pages takes longer than computing it on a GPU.
        let offset = vec.as_ptr().addr() % PAGE_BYTES;
        let start = vec.as_mut_ptr().wrapping_byte_sub(offset);
        // SAFETY: this advice changes no contents, and may be refused.
        unsafe { libc::madvise(start.cast(), offset + bytes, libc::MADV_HUGEPAGE) };
    }
    Ok(())
}

impl<T: Copy> Vector<T> {
    /// # Safety
    /// When `fill` succeeds, it has written valid elements to all of its buffer.
    pub(crate) unsafe fn filled(
        context: &Arc<RawContext>,
        place: Place,
        count: usize,
        fill: impl FnOnce(Buffer) -> Result<()>,
    ) -> Result<Self> {
        if place == Place::Device && count > 0 {
            let memory = DeviceMemory::new(context, (count * size_of::<T>()) as u64)?;
            fill(memory.buffer)?;
            return Ok(Self(Storage::Device(memory)));
        }
        let mut vec = Vec::new();
        make_room(&mut vec, count)?;
        fill(Buffer::host(vec.as_mut_ptr(), count))?;
        // SAFETY: the caller's promise.
        unsafe { vec.set_len(count) };
        Ok(vec.into())
    }

    /// Where the elements are.
    pub fn place(&self) -> Place {
        match self.0 {
            Storage::Host(_) => Place::Host,
            Storage::Device(_) => Place::Device,
        }
    }

    /// The elements as a `Vec`, which takes a copy only from the device.
    pub fn into_vec(self) -> Result<Vec<T>> {
        match self.0 {
            Storage::Host(vec) => Ok(vec),
            Storage::Device(_) => self.copy_into(Vec::new()),
        }
    }

    /// A copy of the elements in the memory of `spare`, which saves faulting in new pages.
    pub fn copy_into(&self, mut spare: Vec<T>) -> Result<Vec<T>> {
        match &self.0 {
            Storage::Host(vec) => spare.clone_from(vec),
            Storage::Device(memory) => {
                let count = memory.buffer.bytes as usize / size_of::<T>();
                make_room(&mut spare, count)?;
                // SAFETY: there is room for the copy, which writes every element.
                unsafe {
                    memory.copy(&Buffer::host(spare.as_mut_ptr(), count), &memory.buffer)?;
                    spare.set_len(count);
                }
            }
        }
        Ok(spare)
    }
}

impl<T> From<Vec<T>> for Vector<T> {
    fn from(vec: Vec<T>) -> Self {
        Self(Storage::Host(vec))
    }
}

impl<B: Copy, E> Field<B, E> {
    /// Where to keep `count` base elements that several operations will use.
    pub fn place_for(&self, count: usize) -> Place {
        self.raw.context.place_for(count.saturating_mul(size_of::<B>()))
    }

    /// The backend of this field's context: `Cpu` or `Cuda`.
    pub fn backend(&self) -> Backend {
        self.raw.context.backend
    }

    /// A copy of `elements` on the device.
    pub fn upload(&self, elements: &[B]) -> Result<Vector<B>> {
        if elements.is_empty() {
            return Ok(Vec::new().into());
        }
        let memory = DeviceMemory::new(&self.raw.context, size_of_val(elements) as u64)?;
        // SAFETY: the buffers have the same size.
        unsafe { memory.copy(&memory.buffer, &Input::from(elements).buffer) }?;
        Ok(Vector(Storage::Device(memory)))
    }
}

/// Elements that an operation reads: a slice, a `&Vec` or a `&Vector`.
#[derive(Clone, Copy)]
pub struct Input<'a, T> {
    pub(crate) buffer: Buffer,
    owner: Option<&'a RawContext>,
    elements: PhantomData<&'a [T]>,
}

impl<T> Input<'_, T> {
    /// The first `count` elements, or all if there are fewer.
    pub fn prefix(mut self, count: usize) -> Self {
        self.buffer.bytes = self.buffer.bytes.min(count.saturating_mul(size_of::<T>()) as u64);
        self
    }

    pub(crate) fn count(&self) -> usize {
        self.buffer.bytes as usize / size_of::<T>()
    }

    /// The buffer, if it has exactly `bytes` and `context` can reach it.
    pub(crate) fn checked(&self, name: &str, bytes: u64, context: &RawContext) -> Result<Buffer> {
        if self.owner.is_some_and(|owner| !ptr::eq(owner, context)) {
            return Err(Error::new(Status::WrongContext, format!("{name} is on the device of another context")));
        }
        if self.buffer.bytes != bytes {
            let needed = bytes as usize / size_of::<T>();
            let message = format!("{name} has {} elements, but the shape needs {needed}", self.count());
            return Err(Error::new(Status::BadBuffer, message));
        }
        Ok(self.buffer)
    }
}

impl<'a, T> From<&'a [T]> for Input<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        Self { buffer: Buffer::host(slice.as_ptr(), slice.len()), owner: None, elements: PhantomData }
    }
}

impl<'a, T> From<&'a Vec<T>> for Input<'a, T> {
    fn from(vec: &'a Vec<T>) -> Self {
        vec.as_slice().into()
    }
}

impl<'a, T> From<&'a Vector<T>> for Input<'a, T> {
    fn from(vector: &'a Vector<T>) -> Self {
        match &vector.0 {
            Storage::Host(vec) => vec.into(),
            Storage::Device(memory) => {
                Self { buffer: memory.buffer, owner: Some(&memory.context), elements: PhantomData }
            }
        }
    }
}

/// Elements that an operation overwrites: a mutable slice, a `&mut Vec` or a `&mut Vector`.
pub struct Target<'a, T>(pub(crate) Input<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T> From<&'a mut [T]> for Target<'a, T> {
    fn from(slice: &'a mut [T]) -> Self {
        let buffer = Buffer::host(slice.as_mut_ptr(), slice.len());
        Self(Input { buffer, owner: None, elements: PhantomData }, PhantomData)
    }
}

impl<'a, T> From<&'a mut Vec<T>> for Target<'a, T> {
    fn from(vec: &'a mut Vec<T>) -> Self {
        vec.as_mut_slice().into()
    }
}

impl<'a, T> From<&'a mut Vector<T>> for Target<'a, T> {
    fn from(vector: &'a mut Vector<T>) -> Self {
        match vector {
            Vector(Storage::Host(vec)) => vec.into(),
            device => Self(Input::from(&*device), PhantomData),
        }
    }
}
