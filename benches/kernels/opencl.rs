//! Runs the kernels' OpenCL C. A benchmark is short, so programs and queues are left to its exit.

use super::{Case, Outcome, Run, Workload};
use cl3::types::{cl_command_queue, cl_context, cl_device_id, cl_int, cl_kernel, cl_mem};
use cl3::{command_queue, context, device, event, kernel, memory, platform, program};
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// One OpenCL runtime's CPU device.
pub struct Peer {
    pub name: String,
    device: cl_device_id,
    context: cl_context,
    queue: cl_command_queue,
}

fn ok<T>(result: Result<T, cl_int>) -> Outcome<T> {
    Ok(result.map_err(|code| cl3::error_codes::error_text(code).to_owned())?)
}

impl Case {
    /// The forms in `collectives.cl` that make a difference to this kernel.
    pub fn forms(&self) -> &'static [&'static str] {
        match self.name {
            "reduction" | "scan" | "softmax" => &["PLAIN", "BUILT_IN", "WAVES"],
            "saxpy" | "stencil" | "mandelbrot" => &["PLAIN", "ANY_SIZE"],
            _ => &["PLAIN"],
        }
    }
}

impl Peer {
    /// Every runtime that the OpenCL loader finds.
    pub fn all() -> Vec<Self> {
        let connect = |platform| {
            let name = platform::get_platform_info(platform, platform::CL_PLATFORM_NAME).ok()?;
            let device =
                *device::get_device_ids(platform, device::CL_DEVICE_TYPE_CPU).ok()?.first()?;
            let context = context::create_context(&[device], null(), None, null_mut()).ok()?;
            // SAFETY: the device is the context's.
            let queue = unsafe { command_queue::create_command_queue(context, device, 0) }.ok()?;
            Some(Self { name: name.to_string(), device, context, queue })
        };
        platform::get_platform_ids().unwrap_or_default().into_iter().filter_map(connect).collect()
    }

    /// Builds one form of a kernel, and gives it buffers of its own.
    pub fn load(&self, case: &Case, form: &str, workload: &dyn Workload) -> Outcome<Loaded> {
        let ([workgroups, workgroup], (n, factor)) = (workload.grid(), workload.scalars());
        let workgroup = (form != "ANY_SIZE").then_some(workgroup);
        let items =
            workgroup.map_or([n; 2], |size| [0, 1].map(|axis| workgroups[axis] * size[axis]));
        let edges = if items[0] == n { "EXACT" } else { "TESTED" };
        let program = ok(program::create_program_with_source(self.context, &[case.opencl]))?;
        let options = CString::new(format!("-cl-std=CL3.0 -D{form} -D{edges}"))?;
        ok(program::build_program(program, &[self.device], &options, None, null_mut()))?;
        let mut loaded = Loaded {
            queue: self.queue,
            kernel: ok(kernel::create_kernel(program, &CString::new(case.name)?))?,
            axes: if workload.grid()[1][1] == 1 { 1 } else { 2 },
            items,
            workgroup,
            buffers: Vec::new(),
        };
        let mut arguments = vec![i32::try_from(n)?.to_ne_bytes().to_vec()];
        arguments.extend(factor.map(|factor| factor.to_ne_bytes().to_vec()));
        for bytes in workload.buffers() {
            let (flags, from) = (memory::CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
            // SAFETY: it only reads the bytes.
            let buffer =
                ok(unsafe { memory::create_buffer(self.context, flags, bytes.len(), from) })?;
            loaded.buffers.push((buffer, bytes.len()));
            arguments.push(buffer.expose_provenance().to_ne_bytes().to_vec());
        }
        for (index, bytes) in (0..).zip(arguments) {
            // SAFETY: each kernel takes these, in this order.
            ok(unsafe {
                kernel::set_kernel_arg(loaded.kernel, index, bytes.len(), bytes.as_ptr().cast())
            })?;
        }
        Ok(loaded)
    }
}

pub struct Loaded {
    queue: cl_command_queue,
    kernel: cl_kernel,
    axes: u32,
    items: [usize; 2],
    workgroup: Option<[usize; 2]>,
    /// With their bytes. The last is the output.
    buffers: Vec<(cl_mem, usize)>,
}

impl Run for Loaded {
    fn run(&mut self) -> Outcome {
        let workgroup = self.workgroup.as_ref().map_or(null(), |size| size.as_ptr());
        let (queue, items) = (self.queue, self.items.as_ptr());
        // SAFETY: the kernel has its arguments, and stays within them on this grid.
        unsafe {
            let done = command_queue::enqueue_nd_range_kernel(
                queue,
                self.kernel,
                self.axes,
                null(),
                items,
                workgroup,
                0,
                null(),
            );
            ok(done.and_then(|done| event::release_event(done)))?;
        }
        ok(command_queue::finish(queue))
    }

    fn output(&self) -> Outcome<Vec<u8>> {
        let &(buffer, len) = self.buffers.last().ok_or("a kernel has an output")?;
        let mut bytes = vec![0; len];
        // SAFETY: the read blocks, and both sides have `len` bytes.
        unsafe {
            let done = command_queue::enqueue_read_buffer(
                self.queue,
                buffer,
                1,
                0,
                len,
                bytes.as_mut_ptr().cast(),
                0,
                null(),
            );
            ok(done.and_then(|done| event::release_event(done)))?;
        }
        Ok(bytes)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        for &(buffer, _) in &self.buffers {
            // SAFETY: nothing uses it again.
            let _ = unsafe { memory::release_mem_object(buffer) };
        }
    }
}
