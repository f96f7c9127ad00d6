//! Builds and carries upstream's controllers and their components.
