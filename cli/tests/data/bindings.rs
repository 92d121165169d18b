// Written by `cargo kernarg bindings`. Check the types: a file may give only sizes.

use kernarg::kernel;

#[kernel(foreign = "saxpy", workgroup = dynamic)]
pub unsafe fn saxpy(arg0: u32, arg1: *const u8, arg2: *mut u8, arg3: u32);

#[kernel(foreign = "_ZN6shapes5mixedEc3OddPic4Wide4Line", workgroup = dynamic)]
pub unsafe fn mixed(
    arg0: u8,
    arg1: [u16; 3],
    arg2: *mut u8,
    arg3: u8,
    arg4: u128,
    _pad48: [u8; 16],
    arg5: [u128; 4],
);
