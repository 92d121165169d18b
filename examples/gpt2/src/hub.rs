//! Fetches a file from Hugging Face, once.

use anyhow::{Context, Result};
use hf_hub::Cache;
use hf_hub::api::sync::{ApiBuilder, ApiError};
use indicatif::{ProgressBar, ProgressStyle};
use std::path::{Path, PathBuf};

pub fn fetch(model: &str, name: &str) -> Result<PathBuf> {
    let copy = Cache::from_env().path().with_file_name("kernarg").join(model).join(name);
    if copy.is_file() {
        return Ok(copy);
    }
    let repository = ApiBuilder::from_env().build()?.model(model.into());
    match repository.get(name) {
        // Some mirrors leave out the headers by which hf-hub names a file in its cache.
        Err(ApiError::MissingHeader(_)) => download(&repository.url(name), &copy).map(|()| copy),
        file => Ok(file?),
    }
}

/// The file appears only when it is whole.
fn download(url: &str, to: &Path) -> Result<()> {
    let folder = to.parent().context("the cache has no folder")?;
    std::fs::create_dir_all(folder)?;
    let (response, mut partial) =
        (ureq::get(url).call()?, tempfile::NamedTempFile::new_in(folder)?);
    let progress = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{msg}: {bytes}")?)
        .with_message(url.to_owned());
    std::io::copy(&mut progress.wrap_read(response.into_reader()), &mut partial)?;
    partial.persist(to)?;
    Ok(())
}
