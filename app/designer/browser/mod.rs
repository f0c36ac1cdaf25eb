//! The entry points of the browser's build. The page and each web worker run this same module, and share no memory.

mod memory;
mod page;
mod worker;
