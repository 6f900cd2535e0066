//! Ties a Rust element type to one of the library's fields.

use std::any::{TypeId, type_name};
use std::ffi::CString;
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError, RwLock};
use std::{fmt, slice};

use crate::abi::{self, Scalar};
use crate::context::{Context, RawContext};
use crate::error::{Error, Result, Status, checked};
use crate::library::Object;
use crate::plan::PlanCache;

/// How an element is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// As itself.
    Plain = 0,
    /// Times 2 to its size in bits.
    Montgomery = 1,
}

/// Which prime field.
#[derive(Clone, Debug)]
pub enum Modulus {
    /// A built-in field, such as `babybear` or `bn254`.
    Named(String),
    /// A prime, as little-endian bytes.
    Bytes(Vec<u8>),
}

/// Element types that are nothing but little-endian words: `u32`, `u64` and arrays of them.
///
/// # Safety
/// The type has no padding, and every bit pattern is a value.
pub unsafe trait Words: Copy + 'static {}
// SAFETY: an integer.
unsafe impl Words for u32 {}
// SAFETY: an integer.
unsafe impl Words for u64 {}
// SAFETY: an array adds no padding.
unsafe impl<T: Words, const N: usize> Words for [T; N] {}

/// Describes a framework's element type to [`Context::foreign_field`].
#[derive(Clone, Debug)]
pub struct FieldLayout<B> {
    /// The field.
    pub modulus: Modulus,
    /// How the framework stores elements.
    pub form: Form,
    /// The framework's 1, whose bytes must be the library's.
    pub one: B,
    /// The framework's roots of unity: entry `k` has order 2^k.
    pub roots: Vec<B>,
}

pub(crate) struct RawField {
    // Members drop in this order, and plans must go before their context.
    pub plans: PlanCache,
    pub object: Arc<Object>,
    pub context: Arc<RawContext>,
    pub info: abi::FieldInfo,
    /// The bytes of the root of each order 2^k. Empty for the library's roots.
    pub roots: Vec<Vec<u8>>,
    extensions: FieldCache,
}

impl RawField {
    /// # Safety
    /// The descriptor's pointers are valid.
    unsafe fn new(context: &Arc<RawContext>, desc: &abi::FieldDesc, roots: Vec<Vec<u8>>) -> Result<Self> {
        let api = context.api;
        let mut info = abi::FieldInfo::default();
        // SAFETY: the caller's promise.
        let object = unsafe { Object::new(api.field_destroy, |out, error| (api.field_create)(desc, out, error))? };
        // SAFETY: the field is live.
        checked(|message| unsafe { (api.field_info)(object.handle(), &mut info, message) })?;
        let (plans, extensions) = Default::default();
        Ok(Self { plans, object: Arc::new(object), context: context.clone(), info, roots, extensions })
    }

    fn prime(context: &Arc<RawContext>, modulus: &Modulus, form: Form, roots: Vec<Vec<u8>>) -> Result<Self> {
        let mut desc = abi::FieldDesc { form: form as u32, ..Default::default() };
        let name;
        match modulus {
            Modulus::Bytes(bytes) => desc.modulus = Scalar::of(bytes.as_slice()),
            Modulus::Named(text) => {
                let refused = |_| Error::new(Status::BadField, format!("the field name {text:?} contains a NUL"));
                name = CString::new(text.as_str()).map_err(refused)?;
                desc.name = name.as_ptr();
            }
        }
        // SAFETY: the descriptor points into `modulus` and `name`.
        unsafe { Self::new(context, &desc, roots) }
    }

    /// The extension with this multiplication table, or with Plonky3's polynomial if the table is `Scalar::NONE`.
    ///
    /// # Safety
    /// The table's pointer is valid.
    unsafe fn extended<E>(&self, table: Scalar) -> Result<Self> {
        let element_bytes = self.info.element_bytes as usize;
        let degree = (size_of::<E>() / element_bytes) as u64;
        let mut desc = abi::FieldDesc { form: self.info.form, degree, table, ..Default::default() };
        if self.info.name[0] == 0 {
            desc.modulus = Scalar::of(&self.info.modulus[..element_bytes]);
        } else {
            desc.name = self.info.name.as_ptr().cast();
        }
        // SAFETY: the descriptor points into `self` and the table.
        unsafe { Self::new(&self.context, &desc, self.roots.clone()) }?.holding::<E>()
    }

    /// Refuses an element type of another size.
    fn holding<T>(self) -> Result<Self> {
        let (actual, expected) = (size_of::<T>(), (self.info.element_bytes * self.info.degree) as usize);
        if actual == expected {
            return Ok(self);
        }
        let message = format!("{} has {actual} bytes, but the field's elements have {expected}", type_name::<T>());
        Err(Error::new(Status::BadField, message))
    }
}

/// One field for each foreign element type, so that its plans last from call to call.
#[derive(Default)]
pub(crate) struct FieldCache(RwLock<Vec<(TypeId, Arc<RawField>)>>);

impl FieldCache {
    fn get_or_make<T: 'static>(&self, make: impl FnOnce() -> Result<RawField>) -> Result<Arc<RawField>> {
        let find = |entries: &[(TypeId, Arc<RawField>)]| {
            entries.iter().find(|(id, _)| *id == TypeId::of::<T>()).map(|(_, field)| field.clone())
        };
        if let Some(field) = find(&self.0.read().unwrap_or_else(PoisonError::into_inner)) {
            return Ok(field);
        }
        let field = Arc::new(make()?);
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(find(&entries).unwrap_or_else(|| {
            entries.push((TypeId::of::<T>(), field.clone()));
            field
        }))
    }
}

type Invariant<T> = fn(T) -> T;

/// A field on a context, whose methods are the operations. Clones share a cache of plans.
///
/// Polynomials have elements of type `B`. Points and the operands of pointwise operations have type `E`, which is `B`
/// or an extension of it.
#[derive(Clone)]
pub struct Field<B, E = B> {
    pub(crate) raw: Arc<RawField>,
    elements: PhantomData<(Invariant<B>, Invariant<E>)>,
}

impl Context {
    /// A field whose elements are words. Its roots of unity are Plonky3's and arkworks'.
    pub fn field<B: Words>(&self, modulus: Modulus, form: Form) -> Result<Field<B>> {
        let raw = RawField::prime(&self.raw, &modulus, form, Vec::new())?.holding::<B>()?;
        Ok(Field::wrap(Arc::new(raw)))
    }

    /// The field of a framework's element type. `layout` is called only the first time for each type.
    ///
    /// # Safety
    /// `B` has no padding, and every integer below the modulus, in little-endian bytes, is a valid `B`.
    pub unsafe fn foreign_field<B: Copy + 'static>(&self, layout: impl FnOnce() -> FieldLayout<B>) -> Result<Field<B>> {
        let make = || {
            let layout = layout();
            // SAFETY: the caller's promise.
            let (one, roots) = unsafe { (bytes_of(&layout.one), each_as_bytes(&layout.roots)) };
            let raw = RawField::prime(&self.raw, &layout.modulus, layout.form, roots)?.holding::<B>()?;
            if !raw.info.one.starts_with(one) {
                let message = format!("{} is not stored in {:?} form", type_name::<B>(), layout.form);
                return Err(Error::new(Status::BadField, message));
            }
            Ok(raw)
        };
        self.fields.get_or_make::<B>(make).map(Field::wrap)
    }
}

impl<B: Copy + 'static> Field<B> {
    /// The same field with other roots of unity: entry `k` has order 2^k, which is checked when it is first used.
    pub fn with_roots(&self, roots: &[B]) -> Self {
        let RawField { object, context, info, .. } = &*self.raw;
        // SAFETY: a field exists only for types with no padding.
        let roots = unsafe { each_as_bytes(roots) };
        let (plans, extensions) = Default::default();
        let (object, context) = (object.clone(), context.clone());
        Self::wrap(Arc::new(RawField { plans, object, context, info: *info, roots, extensions }))
    }

    /// The root of unity of this order, among those given to [`Context::foreign_field`] or [`Field::with_roots`].
    pub fn root(&self, order: usize) -> Option<B> {
        let bytes = self.raw.roots.get(order.checked_ilog2()? as usize).filter(|_| order.is_power_of_two())?;
        // SAFETY: these are the bytes of a `B`.
        Some(unsafe { bytes.as_ptr().cast::<B>().read_unaligned() })
    }

    /// The extension of degree `D` over Plonky3's polynomial. Its elements have the lowest coefficient first.
    pub fn extension<const D: usize>(&self) -> Result<Field<B, [B; D]>> {
        // SAFETY: there is no table.
        let raw = unsafe { self.raw.extended::<[B; D]>(Scalar::NONE) }?;
        Ok(Field::wrap(Arc::new(raw)))
    }

    /// The extension of a framework's element type. `products` is called only the first time for each type, and gives
    /// the product of each pair of basis elements, row by row. The first basis element is 1.
    ///
    /// # Safety
    /// `E` is laid out as an array of `B`, its coefficients in that basis, and every such array is a valid `E`.
    pub unsafe fn foreign_extension<E: Copy + 'static>(
        &self,
        products: impl FnOnce() -> Vec<E>,
    ) -> Result<Field<B, E>> {
        if TypeId::of::<E>() == TypeId::of::<B>() {
            return Ok(Field::wrap(self.raw.clone()));
        }
        // SAFETY: the table lives until the end of the expression.
        let make = || unsafe { self.raw.extended::<E>(Scalar::of(products().as_slice())) };
        self.raw.extensions.get_or_make::<E>(make).map(Field::wrap)
    }
}

impl<B, E> Field<B, E> {
    fn wrap(raw: Arc<RawField>) -> Self {
        Self { raw, elements: PhantomData }
    }

    /// Drops the cached plans, so that [`Context::trim`] can release their tables.
    pub fn clear_plans(&self) {
        self.raw.plans.clear();
        let extensions = self.raw.extensions.0.read().unwrap_or_else(PoisonError::into_inner);
        extensions.iter().for_each(|(_, extension)| extension.plans.clear());
    }
}

impl<B, E> fmt::Debug for Field<B, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(type_name::<Self>())
    }
}

/// # Safety
/// `T` has no padding.
unsafe fn bytes_of<T>(value: &T) -> &[u8] {
    // SAFETY: every byte of the value is initialised.
    unsafe { slice::from_raw_parts(slice::from_ref(value).as_ptr().cast(), size_of::<T>()) }
}

/// # Safety
/// `T` has no padding.
unsafe fn each_as_bytes<T>(values: &[T]) -> Vec<Vec<u8>> {
    // SAFETY: the caller's promise.
    values.iter().map(|value| unsafe { bytes_of(value) }.to_vec()).collect()
}
