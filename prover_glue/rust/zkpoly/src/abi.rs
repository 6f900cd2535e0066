//! The part of `zkpoly.h` that this crate uses.

use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::ptr;

pub const VERSION: u32 = 1;
pub const CONTEXT_VERIFY: u32 = 1;
pub const CONTEXT_ENVIRONMENT: u32 = 2;
pub const SPACE_HOST: u32 = 0;
pub const SPACE_DEVICE: u32 = 2;
pub const PLAN_FROM_VALUES: u64 = 1;
pub const PLAN_ACCUMULATE: u64 = 4;
pub const PLAN_CIRCLE: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Ntt = 1,
    Intt = 2,
    Extend = 3,
    Evaluate = 4,
    Quotient = 5,
    Add = 6,
    Subtract = 7,
    Multiply = 8,
    Scale = 10,
    Invert = 11,
}

pub type Handle = *mut c_void;
pub type Message = [u8; 512];
pub type Destroy = unsafe extern "C" fn(Handle);
type Unused<const COUNT: usize> = [*const c_void; COUNT];

/// Declares a C struct, and pins its size and the offset of every member.
macro_rules! c_struct {
    ($name:ident, $size:literal, { $($offset:literal $member:ident: $type:ty,)* }) => {
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name {
            $(pub $member: $type,)*
        }
        const _: () = {
            assert!(size_of::<$name>() == $size);
            $(assert!(offset_of!($name, $member) == $offset);)*
        };
    };
}

/// Gives structs that start with `size` the header's default: that size, then zeros.
macro_rules! sized_default {
    ($($name:ident),*) => {$(
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: the members are integers and raw pointers, for which zero is valid.
                Self { size: size_of::<Self>() as u32, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

c_struct!(Scalar, 16, {
    0 data: *const c_void,
    8 bytes: u64,
});

c_struct!(Buffer, 24, {
    0 data: *mut c_void,
    8 bytes: u64,
    16 space: u32,
    20 reserved: u32,
});

c_struct!(View, 16, {
    0 layout: u32,
    4 order: u32,
    8 stride: u64,
});

c_struct!(ContextDesc, 40, {
    0 size: u32,
    4 flags: u32,
    8 backend: u32,
    12 threads: u32,
    16 devices: *const i32,
    24 device_count: u64,
    32 memory_budget: u64,
});

c_struct!(ContextInfo, 688, {
    0 size: u32,
    4 backend: u32,
    8 threads: u32,
    12 device: i32,
    16 table_bytes: u64,
    24 cpu_executions: u64,
    32 cuda_executions: u64,
    40 description: [u8; 128],
    168 reason: [u8; 512],
    680 peak_staging_bytes: u64,
});

c_struct!(FieldDesc, 72, {
    0 size: u32,
    4 form: u32,
    8 name: *const c_char,
    16 modulus: Scalar,
    32 degree: u64,
    40 polynomial: Scalar,
    56 table: Scalar,
});

c_struct!(FieldInfo, 344, {
    0 size: u32,
    4 form: u32,
    8 bits: u32,
    12 element_bytes: u32,
    16 two_adicity: u32,
    20 degree: u32,
    24 name: [u8; 32],
    56 modulus: [u8; 96],
    152 one: [u8; 96],
    248 generator: [u8; 96],
});

c_struct!(PlanDesc, 176, {
    0 size: u32,
    4 operation: u32,
    8 field: Handle,
    16 flags: u64,
    24 length: u64,
    32 batch: u64,
    40 input: View,
    56 output: View,
    72 coefficients: View,
    88 root: Scalar,
    104 input_length: u64,
    112 blowup: u64,
    120 point_count: u64,
    128 pairs: *const c_void,
    136 pair_count: u64,
    144 input_start: Scalar,
    160 output_start: Scalar,
});

c_struct!(PlanInfo, 64, {
    0 size: u32,
    4 reserved: u32,
    8 input_bytes: u64,
    16 output_bytes: u64,
    24 coefficients_bytes: u64,
    32 points_bytes: u64,
    40 openings_bytes: u64,
    48 workspace_bytes: u64,
    56 out_of_place_workspace_bytes: u64,
});

c_struct!(ExecuteArgs, 272, {
    0 size: u32,
    4 flags: u32,
    8 stream: Handle,
    16 input: Buffer,
    40 output: Buffer,
    64 workspace: Buffer,
    88 second: Buffer,
    112 third: Buffer,
    136 coefficients: Buffer,
    160 points: Buffer,
    184 openings: Buffer,
    208 shift: Scalar,
    224 factor: Scalar,
    240 point: Scalar,
    256 challenge: Scalar,
});

c_struct!(Api, 248, {
    0 size: u32,
    4 version: u32,
    8 release: *const c_char,
    16 status_and_devices: Unused<3>,
    40 context_create: unsafe extern "C" fn(&ContextDesc, &mut Handle, &mut Message) -> i32,
    48 context_info: unsafe extern "C" fn(Handle, &mut ContextInfo, &mut Message) -> i32,
    56 context_trim: unsafe extern "C" fn(Handle, &mut Message) -> i32,
    64 context_destroy: Destroy,
    72 field_name: Unused<1>,
    80 field_create: unsafe extern "C" fn(&FieldDesc, &mut Handle, &mut Message) -> i32,
    88 field_info: unsafe extern "C" fn(Handle, &mut FieldInfo, &mut Message) -> i32,
    96 field_root: Unused<1>,
    104 field_destroy: Destroy,
    112 streams_and_events: Unused<10>,
    192 memory_allocate: unsafe extern "C" fn(Handle, u32, u64, &mut Buffer, &mut Message) -> i32,
    200 memory_copy: unsafe extern "C" fn(Handle, &Buffer, &Buffer, Handle, &mut Message) -> i32,
    208 memory_free: unsafe extern "C" fn(Handle, &mut Buffer),
    216 plan_create: unsafe extern "C" fn(Handle, &PlanDesc, &mut Handle, &mut Message) -> i32,
    224 plan_info: unsafe extern "C" fn(Handle, &mut PlanInfo, &mut Message) -> i32,
    232 plan_destroy: Destroy,
    240 execute: unsafe extern "C" fn(Handle, &ExecuteArgs, &mut Message) -> i32,
});

sized_default!(ContextDesc, ContextInfo, FieldDesc, FieldInfo, PlanDesc, PlanInfo, ExecuteArgs);

// SAFETY: the table is constant, and any thread may make any call.
unsafe impl Sync for Api {}

impl Scalar {
    pub const NONE: Self = Self { data: ptr::null(), bytes: 0 };

    pub fn of<T: ?Sized>(value: &T) -> Self {
        Self { data: ptr::from_ref(value).cast(), bytes: size_of_val(value) as u64 }
    }

    pub fn optional<T>(value: &Option<T>) -> Self {
        value.as_ref().map_or(Self::NONE, Self::of)
    }
}

impl Buffer {
    pub fn host<T>(elements: *const T, count: usize) -> Self {
        let data = if count == 0 { ptr::null_mut() } else { elements.cast_mut().cast() };
        Self { data, bytes: (count * size_of::<T>()) as u64, space: SPACE_HOST, reserved: 0 }
    }
}
