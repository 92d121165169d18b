//! A driver that is missing, old or failing gives an error with its own name for the cause.

use super::{LIBRARIES, on_stand_in, with_library};
use crate::kernels::{add, fill};
use crate::{alone, device, refused};
use kernarg::prelude::*;
use kernarg_stand_in::{codes, driver};
use std::path::Path;

fn by_vendor<T>(backend: &str, hip: T, cuda: T) -> T {
    if backend == "hip" { hip } else { cuda }
}

/// What `Device::best` gives when only the named back end's driver could work.
fn best_of(backend: &str) -> kernarg::Result<Device> {
    driver().failures.insert("init", codes::NO_DEVICE);
    refused(Device::named(by_vendor(backend, "cuda", "hip")), &["there is no device"]);
    // SAFETY: the test is alone in its process.
    unsafe { std::env::remove_var("KERNARG_DEVICE") };
    Device::best()
}

#[test]
fn a_driver_that_is_named_and_missing_is_an_error() {
    let look = || {
        refused(Device::best(), &["`cuda`", "/no/such/driver.so", LIBRARIES[1]]);
        refused(Device::named("hip"), &["`hip`", "/no/such/driver.so", LIBRARIES[0]]);
        Ok(())
    };
    alone(|it| with_library(it, "cuda", Path::new("/no/such/driver.so")), look);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_driver_that_lacks_a_call_is_too_old() {
    let look = || {
        refused(Device::named("hip"), &["too old", "`hipInit`"]);
        refused(Device::best(), &["too old", "`cuInit`", "KERNARG_DEVICE=cpu"]);
        Ok(())
    };
    alone(|it| with_library(it, "", Path::new("libm.so.6")), look);
}

#[test]
fn a_gpu_is_best_and_is_not_started_by_being_listed() {
    on_stand_in(|backend| {
        let info = best_of(backend)?.info();
        assert_eq!((info.backend, &*info.name), (backend, "Stand-in 0"));
        assert_eq!(
            (&*info.chip, info.wave_size),
            by_vendor(backend, ("gfx942", 64), ("sm_90", 32))
        );
        assert_eq!(info.max_workgroup_memory, by_vendor(backend, 64 << 10, 96 << 10));
        assert_eq!(
            (info.memory, info.compute_units, info.max_workgroup),
            (Some(64 << 20), 12, 1024)
        );
        assert_eq!(Device::all().iter().filter(|it| it.info().backend == backend).count(), 3);
        assert_eq!(driver().live(), 0);
        assert!(!driver().calls.contains_key("retain_context"));
        Ok(())
    });
}

#[test]
fn a_driver_without_a_device_leaves_the_others() {
    on_stand_in(|backend| {
        driver().failures.insert("init", codes::NO_DEVICE);
        refused(Device::best(), &[by_vendor(backend, "hipErrorNoDevice", "CUDA_ERROR_NO_DEVICE")]);
        assert!(!["hip", "cuda"].contains(&best_of(backend)?.info().backend));
        Ok(())
    });
}

#[test]
fn an_old_driver_is_no_reason_to_use_the_cpu() {
    on_stand_in(|backend| {
        let (code, name) = by_vendor(
            backend,
            (codes::OLD_HIP_DRIVER, "hipErrorInsufficientDriver"),
            (codes::OLD_CUDA_DRIVER, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
        );
        driver().failures.insert("init", code);
        refused(Device::best(), &[name]);
        refused(best_of(backend), &[name, "KERNARG_DEVICE=cpu"]);
        Ok(())
    });
}

#[test]
fn a_load_that_fails_at_any_step_leaves_nothing_behind() {
    on_stand_in(|backend| {
        let (code, name) = by_vendor(
            backend,
            (codes::INVALID_IMAGE, "hipErrorInvalidImage"),
            (codes::OLD_PTX_COMPILER, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"),
        );
        let device = device();
        let (x, mut y) = (device.upload(&[2])?, device.zeros(1)?);
        let before = driver().live();
        for call in ["module_load", "module_function", "module_global", "allocate_host", "upload"] {
            driver().failures.insert(call, code);
            refused(add::launch(&device, Grid::cover(1), &x, &mut y), &[name]);
            assert_eq!(driver().live(), before, "{call}");
        }
        driver().failures.insert("launch", code);
        refused(add::launch(&device, Grid::cover(1), &x, &mut y), &["launching `add`", name]);
        add::launch(&device, Grid::cover(1), &x, &mut y)?;
        assert_eq!(y.to_vec()?, [2]);
        Ok(())
    });
}

#[test]
fn a_full_device_has_room_again_after_a_drop() {
    on_stand_in(|backend| {
        let device = device();
        let most = device.zeros::<u8>(40 << 20)?;
        let name = by_vendor(backend, "hipErrorOutOfMemory", "CUDA_ERROR_OUT_OF_MEMORY");
        refused(device.zeros::<u8>(40 << 20), &["allocating 41943040 bytes", name]);
        drop(most);
        device.zeros::<u8>(40 << 20).map(drop)
    });
}

#[test]
fn a_lost_device_fails_everything_and_hangs_nothing() {
    on_stand_in(|backend| {
        let device = device();
        let (mut y, stream, pinned) = (device.zeros(1)?, device.stream()?, &mut device.pinned(1)?);
        fill::launch(&stream, Grid::cover(1), 1, &mut y)?;
        stream.copy(&y, pinned)?;
        let event = stream.event()?;
        driver().lost = Some(codes::LAUNCH_FAILED);
        let name = [by_vendor(backend, "hipErrorLaunchFailure", "CUDA_ERROR_LAUNCH_FAILED")];
        refused(y.to_vec(), &name);
        refused(pinned.as_slice(), &name);
        refused(fill::launch(&stream, Grid::cover(1), 2, &mut y), &name);
        refused(device.synchronize(), &name);
        refused(event.has_happened(), &name);
        refused(device.upload(&[1]), &name);
        Ok(())
    });
}

#[test]
fn a_gpu_for_which_nothing_was_built_is_refused() {
    on_stand_in(|backend| {
        let device = Device::named(&format!("{backend}:2"))?;
        let target = by_vendor(backend, Target::Gfx908, Target::Sm70);
        let outcome = fill::launch(&device, Grid::cover(1), 1, &mut device.zeros(1)?);
        if fill::code_object(target).is_some() {
            return outcome;
        }
        refused(
            outcome,
            &["`fill`", &format!("nothing was built for {target}"), "KERNARG_TARGETS"],
        );
        assert!(!driver().calls.contains_key("launch"));
        Ok(())
    });
}
