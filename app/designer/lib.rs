//! The designer: a node editor with a live preview.
//!
//! Panels read a [`context::PanelContext`]. What the user does in them becomes [`action::Action`]s,
//! which [`Designer`] carries out at the end of the frame.
//!
//! A module imports only from its own layer and those above it in this list, and never in a cycle:
//!
//! 1. `theme`, `widgets`, `drawing`, `platform`, `background`
//! 2. `preferences`, `command`, `action`, `context`, `command_buttons`
//! 3. `preview` and `files`, which several panels use
//! 4. the panels, such as `canvas`, `inspector`, `viewer` and `debugger`
//! 5. `app`, the shell
//! 6. `window` and `browser`, the entry points

mod action;
mod add_node;
mod app;
mod background;
mod bars;
#[cfg(target_arch = "wasm32")]
mod browser;
mod canvas;
mod code;
mod command;
mod command_buttons;
mod context;
mod debugger;
mod drawing;
mod files;
mod help;
mod inspector;
mod palette;
mod paste_inspector;
mod platform;
mod preferences;
mod preview;
mod running;
mod start;
mod theme;
mod viewer;
mod widgets;
#[cfg(not(target_arch = "wasm32"))]
mod window;

pub use app::Designer;
pub use theme::install as install_theme;
#[cfg(not(target_arch = "wasm32"))]
pub use window::open;

const IN_BROWSER: bool = cfg!(target_arch = "wasm32");

const fn desktop_or_browser<T: Copy>(desktop: T, browser: T) -> T {
    if IN_BROWSER { browser } else { desktop }
}

/// The wgpu back end's name in the UI.
const WGPU: &str = desktop_or_browser("wgpu", "WebGPU");
