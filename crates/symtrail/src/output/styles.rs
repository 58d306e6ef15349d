//! The colours of results.

use anstyle::{AnsiColor, Style};

pub const PLAIN: Style = Style::new();
pub const TITLE: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PATH: Style = AnsiColor::Magenta.on_default();
pub const NUMBER: Style = AnsiColor::Green.on_default();
pub const MATCH: Style = AnsiColor::Red.on_default().bold();
pub const SCOPE: Style = AnsiColor::Cyan.on_default();
pub const GUESS: Style = AnsiColor::Yellow.on_default();
pub const COMMIT: Style = AnsiColor::Yellow.on_default();
pub const ADDED: Style = AnsiColor::Green.on_default();
pub const REMOVED: Style = AnsiColor::Red.on_default();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
