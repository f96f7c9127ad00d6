//! `machineImage` in `capo-boot.yaml`.

use super::{Case, VALUES};

const DIGEST: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

fn with(case: Case, keys: &str) -> Case {
    let settings = format!("machineImage: {{{}}}", keys.replace("DIGEST", DIGEST));
    case.file("capo-boot.yaml", settings)
}

fn values_without_an_image() -> Case {
    Case::new(&VALUES.replace("machineImage: node\n", ""))
}

#[test]
fn values_that_name_no_image_get_this_one() {
    let keys = "url: 'https://example.org/a/ubuntu-1.34.qcow2?key=x', sha256: DIGEST";
    let case = with(values_without_an_image(), keys);
    assert_eq!(case.plan().machine_image.unwrap().name, "ubuntu-1.34");
    let objects = case.objects();
    let machine = &objects.spec("OpenStackMachineTemplate", "demo-md-0")["template"]["spec"];
    assert_eq!(machine["image"]["filter"]["name"], "ubuntu-1.34");
}

#[test]
fn the_image_takes_the_name_that_the_machines_ask_for() {
    for case in [Case::new(VALUES), Case::stock()] {
        let case = with(case, "file: disks/a.img, sha256: DIGEST");
        let image = case.plan().machine_image.unwrap();
        assert_eq!(image.name, "node");
        let file = case.request.dir.canonicalize().unwrap().join("disks/a.img");
        assert_eq!(image.content.source.to_string(), file.to_string_lossy());
        with(case, "file: a.img, sha256: DIGEST, name: other")
            .fails_with("set `name` to one that they ask for: node");
    }
}

#[test]
fn a_digest_may_be_pasted_as_tools_print_it() {
    let digits = "0".repeat(63) + "1";
    for (written, meant) in [
        (format!("'sha256:{DIGEST}'"), DIGEST),
        (format!("{DIGEST}  a.img"), DIGEST),
        (DIGEST.to_uppercase(), DIGEST),
        (digits.clone(), &digits),
    ] {
        let case = with(Case::new(VALUES), &format!("file: a, sha256: {written}"));
        assert_eq!(case.plan().machine_image.unwrap().content.sha256, meant);
    }
}

#[test]
fn a_mistake_is_named() {
    for (keys, words) in [
        ("sha256: DIGEST", "needs either url or file"),
        (
            "file: a, url: 'http://a', sha256: DIGEST",
            "either url or file",
        ),
        ("file: a", "machineImage.sha256: is required"),
        ("file: a, sha256: abc", "must be 64 hex digits"),
        ("url: a.img, sha256: DIGEST", "a path goes under `file`"),
        ("file: a, sha256: DIGEST, name: 'a:b'", "no colon"),
        ("file: a, sha256: DIGEST, diskFormat: ova", "must be one of"),
        (
            "file: a, sha256: DIGEST, properties: {visibility: public}",
            "properties.visibility",
        ),
    ] {
        with(values_without_an_image(), keys).fails_with(words);
    }
}
