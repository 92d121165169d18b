//! Loaded code stays for the life of the process, as embedded code does: a queued launch or a graph
//! may need it at any time. What is loaded again is found here, and takes no more memory.

use crate::order::lock;
use crate::record::KernelRecord;
use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

/// The one lasting copy of these bytes.
pub(crate) fn bytes(bytes: &[u8]) -> &'static [u8] {
    static ALL: Mutex<BTreeSet<&'static [u8]>> = Mutex::new(BTreeSet::new());
    let mut all = lock(&ALL);
    all.get(bytes).copied().unwrap_or_else(|| {
        let copy = bytes.to_vec().leak();
        all.insert(copy);
        copy
    })
}

pub(crate) fn text(text: &str) -> &'static str {
    str::from_utf8(bytes(text.as_bytes())).expect("it is a copy of text")
}

/// A part of a new record.
pub(crate) fn value<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// The one record for a declaration and the kept bytes that it is made from.
pub(crate) fn record(
    declaration: Option<TypeId>,
    parts: Vec<&'static [u8]>,
    make: impl FnOnce() -> KernelRecord,
) -> &'static KernelRecord {
    type Key = (Option<TypeId>, Vec<usize>);
    static ALL: Mutex<BTreeMap<Key, &'static KernelRecord>> = Mutex::new(BTreeMap::new());
    let addresses = parts.iter().map(|part| part.as_ptr().addr()).collect();
    lock(&ALL).entry((declaration, addresses)).or_insert_with(|| value(make()))
}
