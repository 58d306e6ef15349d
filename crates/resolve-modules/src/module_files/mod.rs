//! Finds the files that the paths in imports name, as each language's own tools would.
//!
//! Nothing here reads a declaration's type. A search never leaves the project in which it starts,
//! except into the project's dependencies.

pub mod go;
mod python;
mod rust;
mod scripts;
