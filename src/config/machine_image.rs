//! `machineImage` in `capo-boot.yaml`: an image to upload if Glance lacks it.

#[derive(Clone, Debug)]
pub struct MachineImage {}
