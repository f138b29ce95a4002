//! What an export holds, and how it is written to a folder.

mod analysis;
mod clocks;
mod folder;
mod names;
mod projects;
