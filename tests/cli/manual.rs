//! The manual's examples, links and tables. `src/cli/man/tests.rs` parses its command lines.

mod examples;
mod page;
mod tables;
mod walk;

use self::page::{Page, entries, project_file};

#[test]
fn every_relative_link_leads_somewhere() {
    let (mut broken, mut count) = (Vec::new(), 0);
    for page in Page::all() {
        let folder = page.name.trim_end_matches(|it| it != '/');
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.name.clone(),
                _ => format!("{folder}{file}"),
            };
            let has_anchor = || Page::read(&target).anchors.iter().any(|it| it == anchor);
            if !(project_file(&target).exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.name));
            }
            count += 1;
        }
    }
    assert_eq!(broken, [""; 0]);
    assert!(count > 100, "only {count} were found");
}

#[test]
fn the_readme_lists_every_page() {
    let listed = Page::read("README.md").tables.pop().unwrap();
    let listed = listed.concat().concat();
    let mut missing = entries("docs");
    missing.retain(|name| name.ends_with(".md") && !listed.contains(&format!("({name})")));
    assert_eq!(missing, [""; 0]);
}
