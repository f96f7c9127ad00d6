//! That the manual and the argument parser agree.

#[path = "../../../tests/cli/manual/page.rs"]
mod page;

use std::ffi::OsString;
use std::{env, fs};

use clap::builder::Resettable;
use clap::{Command, CommandFactory, Parser};
use clap_markdown::MarkdownOptions;

use self::page::{Page, project_file};
use crate::cli::{Cli, bundle};

const REFERENCE: &str = "docs/options.md";
const HEADER: &str = "\
# Options

<!-- Generated from src/cli. `UPDATE_EXPECTED=1 cargo test --bins` rewrites it. -->

Every command's arguments, as `--help` gives them. Those of `capo-boot` itself go with any command.
[Commands](commands.md) says what each one does.

";

fn reference() -> String {
    // The examples are laid out for a terminal.
    let without_examples = |command: Command| command.after_help(Resettable::Reset);
    let command = without_examples(Cli::command()).mut_subcommands(without_examples);
    let options = MarkdownOptions::new()
        .show_footer(false)
        .show_table_of_contents(false);
    let text = clap_markdown::help_markdown_command_custom(&command, &options);
    let commands = &text[text.find("## ").unwrap()..];
    let commands = commands.replace("\n\n\n\n", "\n\n");
    format!("{HEADER}{}\n", commands.trim_end())
}

/// The arguments of each run of capo-boot in a line of shell.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line.trim_end_matches('\\')).unwrap();
    let commands = words.split(|word| matches!(word.as_str(), "&&" | "&" | "|" | ">"));
    let arguments = |command: &[String]| match command {
        [program, arguments @ ..] if program.rsplit('/').next() == Some("capo-boot") => {
            Some(arguments.to_vec())
        }
        [cargo, run, rest @ ..] if cargo == "cargo" && run == "run" => {
            Some(rest.splitn(2, |word| word == "--").nth(1)?.to_vec())
        }
        _ => None,
    };
    commands.filter_map(arguments).collect()
}

#[test]
fn the_manuals_reference_is_current() {
    let (path, reference) = (project_file(REFERENCE), reference());
    if env::var_os("UPDATE_EXPECTED").is_some() {
        fs::write(&path, &reference).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap();
    assert!(
        committed == reference,
        "{REFERENCE} is stale; run this test with UPDATE_EXPECTED=1"
    );
}

#[test]
fn every_command_line_in_the_manual_parses() {
    let mut count = 0;
    for page in Page::all() {
        for arguments in page.shell_lines().flat_map(invocations) {
            let words = ["capo-boot".to_owned()].into_iter().chain(arguments);
            let words = bundle::with_file_option(words.map(OsString::from).collect());
            let refusal = Cli::try_parse_from(&words).err().map(|it| it.to_string());
            assert_eq!(refusal, None, "{}: {words:?}", page.name);
            count += 1;
        }
    }
    assert!(count > 25, "only {count} were found");
}

#[test]
fn the_manual_has_a_section_for_every_command() {
    let anchors = Page::read("docs/commands.md").anchors;
    for command in Cli::command().get_subcommands() {
        let is_its = |anchor: &String| anchor.split('-').next() == Some(command.get_name());
        assert_eq!(
            anchors.iter().any(is_its),
            !command.is_hide_set(),
            "{command}"
        );
    }
}
