//! Add-ons, installed on the simulator.
