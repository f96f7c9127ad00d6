//! The steps of capo-boot's commands.
