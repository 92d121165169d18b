//! The expansions need no prelude, no primitive's name and no lint allowed.
#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, unused_qualifications, unused_results)]

#[allow(dead_code, non_camel_case_types)]
mod shadows {
    pub struct str;
    pub struct u8;
    pub struct usize;
    pub struct bool;
}
#[allow(unused_imports)]
use shadows::{bool, str, u8, usize};

/// An enum.
#[derive(::kernarg::KernelArg)]
pub enum Step {
    /// Nothing.
    Keep,
    /// A sum.
    Add(u32),
}

/// A struct that borrows.
#[derive(::kernarg::KernelArg)]
pub struct Job<'a> {
    /// What to do.
    pub step: Step,
    /// What to do it to.
    pub y: ::kernarg::Each<'a, u32>,
}

/// A kernel.
#[::kernarg::kernel]
pub fn apply(mut job: Job<'_>) {
    if let Step::Add(more) = job.step {
        *job.y += more;
    }
}

/// A generic one, which warns only its callers.
#[::kernarg::kernel(instances(u32))]
#[deprecated]
pub fn ignore<T>(_value: T) {}

fn main() -> ::kernarg::Result<()> {
    let device = ::kernarg::Device::cpu();
    let mut y = device.upload(&[1])?;
    apply::launch(&device, ::kernarg::Grid::cover(1), JobHost { step: Step::Add(2), y: &mut y })?;
    ::std::assert_eq!(y.to_vec()?, [3]);
    ::std::assert!(apply::code_object(::kernarg::Target::Gfx942).is_some());
    ::std::result::Result::Ok(())
}
