//! Builds the kernels' C with nvcc, and runs it through cudarc.

use crate::kernels::{CASES, Case, Outcome, Run, Workload};
use cudarc::driver::{CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

/// OpenCL's keywords in CUDA C. A macro could not redefine them: CUDA's own headers use the words.
const KEYWORDS: [(&str, &str); 9] = [
    ("kernel ", "extern \"C\" __global__ "),
    ("global ", ""),
    ("local float *", "float *"),
    ("local uint *", "uint *"),
    ("local ", "__shared__ "),
    ("restrict", "__restrict__"),
    ("static inline", "static __device__ inline"),
    ("__attribute__((reqd_work_group_size(x, y, 1)))", "__launch_bounds__(x * y)"),
    ("(float4)(0.0f)", "float4{}"),
];

/// The forms of a kernel that CUDA has.
pub fn forms(case: &Case) -> impl Iterator<Item = &'static str> {
    case.forms().iter().copied().filter(|form| ["PLAIN", "WAVES"].contains(form))
}

fn file(folder: &Path, case: &Case, form: &str) -> PathBuf {
    folder.join(format!("{}-{form}.fatbin", case.name))
}

/// Builds every form of every kernel into `folder`, for an architecture as nvcc spells it.
pub fn build(folder: &Path, architecture: &str) -> Outcome {
    let scratch = tempfile::tempdir()?;
    let source = scratch.path().join("kernel.cu");
    fs::create_dir_all(folder)?;
    for case in CASES {
        let text =
            KEYWORDS.iter().fold(case.opencl.to_owned(), |text, (from, to)| text.replace(from, to));
        fs::write(&source, [include_str!("opencl.cuh"), &text].concat())?;
        let contracts = !case.opencl.contains("FP_CONTRACT OFF");
        for form in forms(case) {
            let mut nvcc = Command::new("nvcc");
            nvcc.args([
                "-fatbin",
                "-O3",
                "-w",
                "-Wno-deprecated-gpu-targets",
                "-arch",
                architecture,
                "-D",
                form,
            ]);
            nvcc.arg(format!("-fmad={contracts}"))
                .arg("-o")
                .args([&file(folder, case, form), &source]);
            if !nvcc.status().map_err(|error| format!("running nvcc: {error}"))?.success() {
                return Err(format!("nvcc failed on {}", case.name).into());
            }
        }
    }
    Ok(())
}

/// The kernels as nvcc built them.
pub struct Peer {
    stream: Arc<CudaStream>,
    folder: PathBuf,
}

impl Peer {
    /// Takes the folder `peers` beside the program, or else builds for `chip` into `scratch`.
    pub fn new(stream: Arc<CudaStream>, chip: &str, scratch: &Path) -> Outcome<Self> {
        let mut folder = env::current_exe()?.with_file_name("peers");
        if !folder.is_dir() {
            build(scratch, chip)?;
            folder = scratch.to_owned();
        }
        Ok(Self { stream, folder })
    }

    pub fn load(&self, case: &Case, form: &str, workload: &dyn Workload) -> Outcome<Loaded> {
        let code = Ptx::from_file(file(&self.folder, case, form));
        let ([grid_dim, block_dim], (n, factor)) =
            (workload.grid().map(|[x, y]| (x as u32, y as u32, 1)), workload.scalars());
        let buffers = workload.buffers().into_iter().map(|bytes| self.stream.clone_htod(bytes));
        Ok(Loaded {
            stream: self.stream.clone(),
            function: self.stream.context().load_module(code)?.load_function(case.name)?,
            grid: LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 },
            scalars: (n.try_into()?, factor),
            buffers: buffers.collect::<Result<_, _>>()?,
        })
    }
}

pub struct Loaded {
    stream: Arc<CudaStream>,
    function: CudaFunction,
    grid: LaunchConfig,
    scalars: (i32, Option<f32>),
    /// The last is the output.
    buffers: Vec<CudaSlice<u8>>,
}

impl Run for Loaded {
    fn start(&mut self) -> Outcome {
        let mut launch = self.stream.launch_builder(&self.function);
        launch.arg(&self.scalars.0);
        self.scalars.1.iter().for_each(|factor| _ = launch.arg(factor));
        self.buffers.iter_mut().for_each(|buffer| _ = launch.arg(buffer));
        // SAFETY: each kernel takes these, in this order, and stays within them on this grid.
        Ok(unsafe { launch.launch(self.grid) }.map(drop)?)
    }

    fn run(&mut self) -> Outcome {
        self.start()?;
        Ok(self.stream.synchronize()?)
    }

    fn output(&self) -> Outcome<Vec<u8>> {
        Ok(self.stream.clone_dtoh(self.buffers.last().ok_or("a kernel has an output")?)?)
    }
}
