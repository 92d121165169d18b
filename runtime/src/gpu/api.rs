//! The calls that HIP and the CUDA driver have in common, loaded at run time.

use crate::backend::Handle;
use crate::discover::Lack;
use crate::{Error, Result};
use libloading::Library;
use std::ffi::{CStr, OsString, c_char, c_int, c_uint, c_void};
use std::fmt::Display;
use std::{env, ptr};

/// `hipError_t` or `CUresult`.
pub(crate) type Status = c_int;

/// Which column of the table to use.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    Hip,
    Cuda,
}

macro_rules! calls {
    ($($call:ident = $hip:ident | $cuda:ident ($($param:ty),*);)*) => {
        pub(crate) struct Api {
            library: &'static Library,
            $(pub $call: unsafe extern "C" fn($($param),*) -> Status,)*
        }

        impl Api {
            fn bind(library: &'static Library, spelling: Spelling) -> Result<Self> {
                // SAFETY: these are the types that both vendors' headers declare.
                Ok(Self { library, $($call: unsafe {
                    symbol(library, [stringify!($hip), stringify!($cuda)][spelling as usize])?
                },)* })
            }
        }
    };
}

calls! {
    init = hipInit | cuInit(c_uint);
    error_name = hipDrvGetErrorName | cuGetErrorName(Status, *mut *const c_char);
    device_count = hipGetDeviceCount | cuDeviceGetCount(*mut c_int);
    device = hipDeviceGet | cuDeviceGet(*mut c_int, c_int);
    device_name = hipDeviceGetName | cuDeviceGetName(*mut c_char, c_int, c_int);
    device_memory = hipDeviceTotalMem | cuDeviceTotalMem_v2(*mut usize, c_int);
    device_attribute = hipDeviceGetAttribute | cuDeviceGetAttribute(*mut c_int, c_uint, c_int);
    allocate = hipMalloc | cuMemAlloc_v2(*mut *mut u8, usize);
    free = hipFree | cuMemFree_v2(*mut u8);
    allocate_host = hipHostMalloc | cuMemHostAlloc(*mut *mut u8, usize, c_uint);
    free_host = hipHostFree | cuMemFreeHost(*mut u8);
    upload = hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(*mut u8, *const u8, usize, Handle);
    download = hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(*mut u8, *const u8, usize, Handle);
    copy = hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(*mut u8, *const u8, usize, Handle);
    fill = hipMemsetD8Async | cuMemsetD8Async(*mut u8, u8, usize, Handle);
    stream_create = hipStreamCreateWithFlags | cuStreamCreate(*mut Handle, c_uint);
    stream_destroy = hipStreamDestroy | cuStreamDestroy_v2(Handle);
    stream_wait = hipStreamSynchronize | cuStreamSynchronize(Handle);
    stream_follow = hipStreamWaitEvent | cuStreamWaitEvent(Handle, Handle, c_uint);
    event_create = hipEventCreateWithFlags | cuEventCreate(*mut Handle, c_uint);
    event_destroy = hipEventDestroy | cuEventDestroy_v2(Handle);
    event_record = hipEventRecord | cuEventRecord(Handle, Handle);
    event_wait = hipEventSynchronize | cuEventSynchronize(Handle);
    event_query = hipEventQuery | cuEventQuery(Handle);
    event_elapsed = hipEventElapsedTime | cuEventElapsedTime(*mut f32, Handle, Handle);
    capture_status = hipStreamIsCapturing | cuStreamIsCapturing(Handle, *mut c_uint);
    capture_begin = hipStreamBeginCapture | cuStreamBeginCapture_v2(Handle, c_uint);
    capture_end = hipStreamEndCapture | cuStreamEndCapture(Handle, *mut Handle);
    capture_destroy = hipGraphDestroy | cuGraphDestroy(Handle);
    graph_create = hipGraphInstantiateWithFlags | cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
    graph_destroy = hipGraphExecDestroy | cuGraphExecDestroy(Handle);
    graph_launch = hipGraphLaunch | cuGraphLaunch(Handle, Handle);
    module_load = hipModuleLoadData | cuModuleLoadData(*mut Handle, *const u8);
    module_unload = hipModuleUnload | cuModuleUnload(Handle);
    module_function = hipModuleGetFunction | cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    module_global = hipModuleGetGlobal | cuModuleGetGlobal_v2(*mut *mut u8, *mut usize, Handle, *const c_char);
    launch = hipModuleLaunchKernel | cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void);
}

/// # Safety
///
/// `F` is the function's type.
unsafe fn symbol<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller vouches for the type, and the library is never unloaded.
    match unsafe { library.get::<F>(name) } {
        Ok(function) => Ok(*function),
        Err(_) => Err(Error::Device(format!("the driver is too old: it has no `{name}`"))),
    }
}

impl Api {
    /// Loads the library that `variable` names, else the first of `usual` that there is.
    pub fn open(variable: &str, usual: Vec<OsString>, spelling: Spelling) -> Result<Self, Lack> {
        let named = env::var_os(variable).filter(|path| !path.is_empty());
        let lack = if named.is_some() { Lack::Broken } else { Lack::Absent };
        let mut causes = Vec::new();
        for path in named.map_or(usual, |path| vec![path]) {
            // SAFETY: a driver's initialisers ask nothing of the caller.
            match unsafe { Library::new(&path) } {
                Ok(library) => return Ok(Self::bind(Box::leak(Box::new(library)), spelling)?),
                Err(error) => causes.push(
                    std::error::Error::source(&error).map_or(error.to_string(), <_>::to_string),
                ),
            }
        }
        // A library that is there and does not load has more to say than one that is not.
        let cause = causes.iter().min_by_key(|cause| cause.contains("No such file"));
        Err(lack(Error::Device(format!(
            "the driver did not load ({}): {variable} can name its library",
            cause.map_or("", String::as_str)
        ))))
    }

    /// A call that only this vendor has.
    ///
    /// # Safety
    ///
    /// `F` is its type.
    pub unsafe fn own<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type.
        unsafe { symbol(self.library, name) }
    }

    #[inline(always)]
    pub fn check(&self, doing: impl Display, status: Status) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(&doing, status)) }
    }

    /// What `call` writes through its argument.
    pub fn get<T: Default>(
        &self,
        doing: impl Display,
        call: impl FnOnce(*mut T) -> Status,
    ) -> Result<T> {
        let mut value = T::default();
        self.check(doing, call(&raw mut value)).map(|()| value)
    }

    pub fn attribute(&self, attribute: c_uint, device: c_int) -> Result<usize> {
        // SAFETY: it writes one integer.
        let read = |value| unsafe { (self.device_attribute)(value, attribute, device) };
        Ok(self.get("reading a device's limits", read)?.max(0) as usize)
    }

    #[cold]
    fn failure(&self, doing: &dyn Display, code: Status) -> Error {
        let mut name = ptr::null();
        // SAFETY: the driver writes the address of a static string, or nothing.
        let name = unsafe {
            (self.error_name)(code, &raw mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Error::Driver { doing: doing.to_string(), name: name.to_string_lossy().into_owned(), code }
    }
}

/// The text before the first zero.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned()
}
