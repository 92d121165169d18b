//! Proves from machine code that arguments arrive.
