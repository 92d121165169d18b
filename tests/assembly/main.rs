//! Assembly kernels, and the allocator, loader and signatures under them.

mod allocator;
mod assembler;
mod bundles;
mod c_header;
mod device;
mod encoding;
mod foreign;
mod kernels;
mod loader;
mod samples;
#[path = "../support/mod.rs"]
mod support;
mod template;
mod wave;
