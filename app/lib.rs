//! pasteup
