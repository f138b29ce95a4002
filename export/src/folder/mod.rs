//! The files of an export, and writing them into a folder that may hold others.

mod disk;
mod files;
mod manifest;
mod owners;
mod update;

pub use self::{files::*, update::*};
