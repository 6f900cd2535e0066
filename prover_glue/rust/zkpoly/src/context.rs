//! A backend with its threads, tables and memory.

use std::sync::{Arc, OnceLock};
use std::{fmt, ptr};

use crate::abi;
use crate::error::{Error, Result, Status, c_text, checked};
use crate::field::FieldCache;
use crate::library::{self, Object};
use crate::memory::Place;

/// Where work runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// What `ZKPOLY_BACKEND` says. Without it: a usable GPU, else the CPU, and the CPU for small jobs.
    #[default]
    Auto = 0,
    /// Never the GPU.
    Cpu = 1,
    /// Never the CPU.
    Cuda = 2,
}

/// How to make a [`Context`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ContextOptions {
    /// Where work runs.
    pub backend: Backend,
    /// Checks every result, as `ZKPOLY_VERIFY=1` does.
    pub verify: bool,
    /// The most host threads at work at once; by default, the processors available.
    pub threads: Option<u32>,
    /// The CUDA device's number; by default 0.
    pub device: Option<i32>,
    /// The most device bytes for staging and workspaces; by default, what is free.
    pub memory_budget: Option<u64>,
    /// Data of at least this many bytes stays on the device between steps; by default 1 MiB, or never without a GPU.
    pub resident_bytes: Option<usize>,
}

/// What a [`Context`] runs on, and what it has done.
#[derive(Clone, Debug)]
pub struct ContextInfo {
    /// `Cpu` or `Cuda`.
    pub backend: Backend,
    /// The most host threads at work at once.
    pub threads: u32,
    /// The GPU's name, or the CPU's instruction set.
    pub description: String,
    /// Why `Auto` took the CPU; otherwise empty.
    pub reason: String,
    /// The size of the twiddle tables held now.
    pub table_bytes: u64,
    /// Operations that have succeeded on the CPU.
    pub cpu_executions: u64,
    /// Operations that have succeeded on the GPU.
    pub cuda_executions: u64,
}

impl ContextInfo {
    /// Operations that have succeeded anywhere.
    pub fn executions(&self) -> u64 {
        self.cpu_executions + self.cuda_executions
    }
}

/// The library's context, which everything made from it keeps alive.
pub(crate) struct RawContext {
    pub api: &'static abi::Api,
    pub object: Object,
    pub backend: Backend,
    resident_bytes: usize,
}

impl RawContext {
    fn info(&self) -> Result<ContextInfo> {
        let mut info = abi::ContextInfo::default();
        // SAFETY: the context is live.
        checked(|message| unsafe { (self.api.context_info)(self.object.handle(), &mut info, message) })?;
        Ok(ContextInfo {
            backend: if info.backend == Backend::Cuda as u32 { Backend::Cuda } else { Backend::Cpu },
            threads: info.threads,
            description: c_text(&info.description),
            reason: c_text(&info.reason),
            table_bytes: info.table_bytes,
            cpu_executions: info.cpu_executions,
            cuda_executions: info.cuda_executions,
        })
    }

    pub fn place_for(&self, bytes: usize) -> Place {
        if bytes >= self.resident_bytes { Place::Device } else { Place::Host }
    }
}

/// A backend with its threads, tables and memory. Clones share them.
#[derive(Clone)]
pub struct Context {
    pub(crate) raw: Arc<RawContext>,
    pub(crate) fields: Arc<FieldCache>,
}

static SHARED: OnceLock<Context> = OnceLock::new();

const GPU_RESIDENT_BYTES: usize = 1 << 20;

impl Context {
    /// Opens the library if need be, and makes a context.
    pub fn new(options: ContextOptions) -> Result<Self> {
        let api = library::api()?;
        let desc = abi::ContextDesc {
            flags: abi::CONTEXT_ENVIRONMENT | if options.verify { abi::CONTEXT_VERIFY } else { 0 },
            backend: options.backend as u32,
            threads: options.threads.unwrap_or(0),
            devices: options.device.as_ref().map_or(ptr::null(), ptr::from_ref),
            device_count: options.device.is_some().into(),
            memory_budget: options.memory_budget.unwrap_or(0),
            ..Default::default()
        };
        // SAFETY: the descriptor points only into `options`.
        let object = unsafe { Object::new(api.context_destroy, |out, error| (api.context_create)(&desc, out, error))? };
        let mut raw = RawContext { api, object, backend: options.backend, resident_bytes: 0 };
        raw.backend = raw.info()?.backend;
        let usual = if raw.backend == Backend::Cuda { GPU_RESIDENT_BYTES } else { usize::MAX };
        raw.resident_bytes = options.resident_bytes.unwrap_or(usual);
        Ok(Self { raw: Arc::new(raw), fields: Arc::default() })
    }

    /// The process's context, which the adapters use. The first call makes it, with the default options.
    pub fn shared() -> Result<&'static Self> {
        if let Some(context) = SHARED.get() {
            return Ok(context);
        }
        let context = Self::new(ContextOptions::default())?;
        Ok(SHARED.get_or_init(|| context))
    }

    /// Makes this the context that [`Context::shared`] returns. Fails if there is one already.
    pub fn share(self) -> Result<()> {
        SHARED.set(self).map_err(|_| Error::new(Status::WrongContext, "the shared context is already in use"))
    }

    /// What this context runs on, and what it has done.
    pub fn info(&self) -> Result<ContextInfo> {
        self.raw.info()
    }

    /// Releases the tables that no plan uses, and idle staging and workspace memory.
    pub fn trim(&self) -> Result<()> {
        // SAFETY: the context is live.
        checked(|message| unsafe { (self.raw.api.context_trim)(self.raw.object.handle(), message) })
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Context").field(&self.raw.object.handle()).finish()
    }
}
