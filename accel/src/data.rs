//! The readers and writers of users' data files.

pub mod npy;
