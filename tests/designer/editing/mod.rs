//! Each editing gesture, with its undo and redo.
