//! The three files as editors, shells and people save them. Each form gives the same plan.

use machinery::yaml;

use super::Case;

const VALUES: &str = "\
kubernetesVersion: 1.34.3
machineImage: node-é
controlPlane:
  machineFlavor: small
  kubeadmConfigSpec:
    files:
      - path: /etc/motd
        content: |
          one
          two
nodeGroups: []
";
const CLOUDS: &str = "\
clouds:
  openstack:
    auth:
      auth_url: https://keystone.example.org
      username: builder
      password: geheim-ä
      user_domain_name: Default
      project_id: abc
";
const SETTINGS: &str = "\
name: chosen
timeouts:
  up: 5m
";
const FILES: [(&str, &str); 3] = [
    ("cluster.yaml", VALUES),
    ("clouds.yaml", CLOUDS),
    ("capo-boot.yaml", SETTINGS),
];

fn clean() -> Case {
    let case = Case::new("");
    FILES
        .iter()
        .fold(case, |case, (name, text)| case.file(name, text))
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(bytes).collect()
}

fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = text.replace('\n', "\r\n");
    let indented = text.lines().map(|line| format!("  {line}\n"));
    let json = serde_json::to_string_pretty(&yaml::from_str(text).unwrap()).unwrap();
    vec![
        ("UTF-16", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16, big-endian", utf16(text, u16::to_be_bytes)),
        ("a mark and CRLF", format!("\u{feff}{windows}").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("no last newline", text.trim_end().into()),
        ("blank lines", format!("\n\n{text}\n  \n\n").into()),
        ("spaces after keys", text.replace(":\n", ":  \t\n").into()),
        ("comments", text.replace(":\n", ": # why\n# more\n").into()),
        ("markers", format!("%YAML 1.1\n---\n{text}...\n").into()),
        ("empty documents", format!("# a\n---\n{text}---\n").into()),
        ("indented", indented.collect::<String>().into()),
        ("JSON with tabs", json.replace("  ", "\t").into()),
    ]
}

#[test]
fn every_ordinary_form_gives_the_same_objects() {
    let objects = |case: &Case| {
        let plan = crate::Plan::load(&case.request).map_err(|error| error.to_string())?;
        let objects = plan.objects(&super::installation()).unwrap().into_iter();
        Ok::<_, String>((plan.timeout, Vec::from_iter(objects.map(|it| it.value))))
    };
    let expected = objects(&clean()).unwrap();
    for (name, text) in FILES {
        for (form, bytes) in forms(text) {
            let found = objects(&clean().file(name, bytes));
            assert_eq!(found.as_ref(), Ok(&expected), "{name}: {form}");
        }
    }
}

#[test]
fn a_form_that_would_need_a_guess_is_refused_with_its_line() {
    let latin1 = |text: &str| Vec::from_iter(text.chars().map(|it| u8::try_from(it).unwrap()));
    for (name, bytes, words) in [
        ("cluster.yaml", latin1(VALUES), "line 2 is not UTF-8"),
        ("clouds.yaml", latin1(CLOUDS), "line 6 is not UTF-8"),
        (
            "clouds.yaml",
            CLOUDS.replace("  ", "\t").into(),
            "clouds.yaml:2",
        ),
        (
            "capo-boot.yaml",
            SETTINGS.repeat(2).into(),
            ":4: this key is already set on line 1",
        ),
    ] {
        clean().file(name, bytes).fails_with(words);
    }
}

#[test]
fn what_pasting_leaves_is_named_with_its_line() {
    for (name, text) in FILES {
        let fenced = format!("```yaml\n{text}```\n");
        let case = clean().file(name, fenced);
        case.fails_with(&format!("{name}:1: this is a Markdown fence"));
        for (plain, pasted) in [(": ", ":\u{a0}"), ("\n  ", "\n\u{a0}\u{a0}")] {
            let (before, _) = text.split_once(plain).unwrap();
            let line = format!("{before}{plain}").lines().count();
            let case = clean().file(name, text.replacen(plain, pasted, 1));
            case.fails_with(&format!("{name}:{line}: a no-break space"));
        }
    }
}

#[test]
fn a_cluster_file_with_no_cluster_says_what_it_has() {
    Case::new("\n").fails_with("cluster.yaml: is empty");
    Case::stock_with("kind: Cluster\n", "kind: cluster\n").fails_with("Secret, cluster");
}

#[test]
fn text_keeps_its_unicode_form() {
    let decomposed = "geheim-a\u{308}\u{a0}b";
    let case = clean().file("clouds.yaml", CLOUDS.replace("geheim-ä", decomposed));
    let written = super::decoded(case.objects().get("Secret", "chosen-cloud"), "clouds.yaml");
    let written = yaml::from_str(&written).unwrap();
    assert_eq!(
        written["clouds"]["openstack"]["auth"]["password"],
        decomposed
    );
}
