//! `pasteup import`.
