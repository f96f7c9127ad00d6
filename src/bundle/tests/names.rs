use super::fixtures::direct;
use crate::reference::Reference;
use crate::{Mirror, Platforms};

#[test]
fn images_are_completed_as_docker_does() {
    for (given, full) in [
        ("nginx", "docker.io/library/nginx:latest"),
        ("index.docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("calico/node:v3", "docker.io/calico/node:v3"),
        ("localhost/a__b--c", "localhost/a__b--c:latest"),
        ("host:5000/pause", "host:5000/pause:latest"),
        ("[::1]:5000/a/b:V_1.0", "[::1]:5000/a/b:V_1.0"),
    ] {
        assert_eq!(
            Vec::from_iter(Reference::parse(given).unwrap().containerd_names()),
            [full]
        );
    }
}

#[test]
fn bad_names_are_bad_input() {
    for image in [
        "",
        "a.example/",
        "a.example/../b",
        "A",
        "a..b",
        "a:",
        "a:1?x",
        "a b",
        "a@sha256:12",
        "a.example:x/b",
        "https://a.example/b",
    ] {
        assert!(
            Reference::parse(image).unwrap_err().is_bad_input(),
            "{image}"
        );
    }
    for platform in ["", "linux", "linux/", "linux/arm/v7/x"] {
        assert!(
            platform.parse::<Platforms>().unwrap_err().is_bad_input(),
            "{platform}"
        );
    }
    for url in [
        "a.example",
        "oci://a.example",
        "https://a.example/A",
        "https://a.example?b",
    ] {
        assert!(
            Mirror::new(url, None, &direct())
                .unwrap_err()
                .is_bad_input(),
            "{url}"
        );
    }
}
