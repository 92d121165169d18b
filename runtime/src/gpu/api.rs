//! The calls that HIP and the CUDA driver have in common, loaded at run time.

use crate::backend::Handle;
use crate::{Error, Result};
use libloading::Library;
use std::ffi::{CStr, OsString, c_char, c_int, c_uint, c_void};
use std::{env, ptr};

/// `hipError_t` or `CUresult`.
pub(crate) type Status = c_int;

/// Which column of the table to use.
#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    Hip,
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
    device_name = hipDeviceGetName | cuDeviceGetName(*mut c_char, c_int, c_int);
    allocate = hipMalloc | cuMemAlloc_v2(*mut *mut u8, usize);
    free = hipFree | cuMemFree_v2(*mut u8);
    allocate_host = hipHostMalloc | cuMemHostAlloc(*mut *mut u8, usize, c_uint);
    upload = hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(*mut u8, *const u8, usize, Handle);
    download = hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(*mut u8, *const u8, usize, Handle);
    fill = hipMemsetD8Async | cuMemsetD8Async(*mut u8, u8, usize, Handle);
    stream_create = hipStreamCreateWithFlags | cuStreamCreate(*mut Handle, c_uint);
    stream_synchronize = hipStreamSynchronize | cuStreamSynchronize(Handle);
    module_load = hipModuleLoadData | cuModuleLoadData(*mut Handle, *const u8);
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
    pub fn open(variable: &str, usual: Vec<OsString>, spelling: Spelling) -> Result<Self> {
        let named = env::var_os(variable).filter(|path| !path.is_empty());
        let mut causes = Vec::new();
        for path in named.map_or(usual, |path| vec![path]) {
            // SAFETY: a driver's initialisers ask nothing of the caller.
            match unsafe { Library::new(&path) } {
                Ok(library) => return Self::bind(Box::leak(Box::new(library)), spelling),
                Err(error) => causes.push(
                    std::error::Error::source(&error).map_or(error.to_string(), <_>::to_string),
                ),
            }
        }
        // A library that is there and does not load has more to say than one that is not.
        let cause = causes.iter().min_by_key(|cause| cause.contains("No such file"));
        Err(Error::Device(format!(
            "the driver did not load ({}): {variable} can name its library",
            cause.map_or("", String::as_str)
        )))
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
    pub fn check(&self, doing: &'static str, status: Status) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(doing, status)) }
    }

    /// What `call` writes through its argument.
    pub fn get<T: Default>(
        &self,
        doing: &'static str,
        call: impl FnOnce(*mut T) -> Status,
    ) -> Result<T> {
        let mut value = T::default();
        self.check(doing, call(&raw mut value)).map(|()| value)
    }

    #[cold]
    fn failure(&self, doing: &'static str, code: Status) -> Error {
        let mut name = ptr::null();
        // SAFETY: the driver writes the address of a static string, or nothing.
        let name = unsafe {
            (self.error_name)(code, &raw mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Error::Driver { doing, name: name.to_string_lossy().into_owned(), code }
    }
}

/// The text before the first zero.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned()
}
