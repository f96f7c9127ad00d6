//! That the manual names the keys of the readers to which `capo-boot.yaml` is passed.

use std::path::Path;

use crate::fields::schema::describe;
use crate::machine_image::MachineImage;
use crate::premises::Premises;

#[test]
fn the_manual_names_the_settings() {
    let dir = Path::new("");
    let settings = include_str!("../../../docs/configuration.md");
    for (schema, page) in [
        (describe(crate::store::read).1, settings),
        (describe(|it| Premises::read(it, dir, false)).1, settings),
        (
            describe(|it| MachineImage::read(it, dir)).1,
            include_str!("../../../docs/machine-image.md"),
        ),
    ] {
        let keys = schema["properties"].as_object().unwrap();
        assert!(!keys.is_empty());
        for key in keys.keys() {
            assert!(page.contains(&format!("`{key}`")), "{key}");
        }
    }
}
