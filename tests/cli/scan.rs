//! `pasteup scan`.
