//! What the cloud offers a project, and how much of it is left.
