use serde_json::json;

use super::flavor::FlavorSize;
use super::template::render;

#[test]
fn a_flavors_size_is_read_only_where_it_is_plain() {
    let names = [
        ("c2.r4", Some((2, 4096))),
        ("m1.small", Some((1, 2048))),
        ("4c8g", Some((4, 8192))),
        ("gp.4CPU-16GB", Some((4, 16384))),
        ("std.c8m32d100", Some((8, 32768))),
        ("SCS-2V-4-20s", Some((2, 4096))),
        ("c1.large", None),
        ("c2.r4096", None),
        ("c0.r0", None),
        ("b2-7", None),
        ("", None),
    ];
    for (name, expected) in names {
        let size = FlavorSize::from_name(name).map(|size| (size.cores, size.ram_mib));
        assert_eq!(size, expected, "{name}");
    }
}

#[test]
fn a_template_is_rendered_only_if_it_is_simple() {
    let variables = json!({"a": {"b": "x"}, "on": true, "list": [1]});
    let templates = [
        ("{{ .a.b }}-{{.on}}", Some("x-true")),
        ("{{ if .on }}yes{{ else }}no{{ end }}", Some("yes")),
        (
            "{{ if .off }}{{ if .on }}yes{{ end }}{{ else }}no{{ end }}",
            Some("no"),
        ),
        ("a \n{{- .a.b | quote -}}\n b", Some("a\"x\"b")),
        ("{{ toJson .list }}", Some("[1]")),
        ("{{ range .list }}{{ . }}{{ end }}", None),
        ("{{ .a.b", None),
        ("{{ end }}", None),
    ];
    for (template, expected) in templates {
        assert_eq!(
            render(template, &variables).as_deref(),
            expected,
            "{template}"
        );
    }
}
