//! Reads version control systems.
