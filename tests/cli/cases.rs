//! Whole clusters from the sample directories.
