//! What an export holds, and how it is written to a folder.

mod folder;
mod names;
mod projects;
