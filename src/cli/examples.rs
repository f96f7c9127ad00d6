//! What `--help` shows after the options.

pub(super) const ALL: &str = "\
Examples:
  capo-boot init demo             # write demo/cluster.yaml
  capo-boot up demo --rehearse    # try it on a simulated cloud
  capo-boot up demo               # create the cluster
  capo-boot status demo
  capo-boot down demo

Exit codes: 0 done; 1 failed, and the same command resumes; 2 bad input, and nothing was \
changed; 130 interrupted.";

pub(super) const INIT: &str = "\
Examples:
  capo-boot init demo
  capo-boot init demo --os-cloud staging";

pub(super) const BUNDLE: &str = "\
Examples:
  capo-boot bundle create demo -o demo.tar
  capo-boot bundle verify demo.tar demo
  capo-boot bundle push demo.tar demo    # or let `up demo --bundle demo.tar` do it";

pub(super) const CHECK: &str = "\
Examples:
  capo-boot check demo
  capo-boot check demo -f large.yaml -o json";

pub(super) const UP: &str = "\
Examples:
  capo-boot up demo               # create it, resume, or apply edited files
  capo-boot up demo --rehearse    # needs no credentials
  capo-boot up demo -f large.yaml --timeout 1h
  capo-boot up demo -o json > events.jsonl";

pub(super) const DOWN: &str = "\
Examples:
  capo-boot down demo --dry-run
  capo-boot down demo --yes --delete-volumes
  capo-boot down --id capo-boot-0123456789ab    # if the directory is lost";

pub(super) const LIST: &str = "\
Examples:
  capo-boot list --os-cloud staging";

pub(super) const STATUS: &str = "\
Examples:
  capo-boot status demo                       # also while `up` runs
  capo-boot status --kubeconfig admin.conf    # from a fresh checkout";

pub(super) const KUBECONFIG: &str = "\
Examples:
  capo-boot kubeconfig demo > admin.conf
  capo-boot kubeconfig demo --merge";

pub(super) const GATHER: &str = "\
Examples:
  capo-boot gather demo
  capo-boot gather demo --file support.tar.gz";

pub(super) const RENDER: &str = "\
Examples:
  capo-boot render demo
  capo-boot render demo --set controlPlane.machineCount=1 -o json";

pub(super) const SERVE: &str = "\
Examples:
  capo-boot serve scratch    # then use scratch/auth/local-kubeconfig";

pub(super) const COMPLETIONS: &str = "\
Examples:
  capo-boot completions bash > ~/.local/share/bash-completion/completions/capo-boot
  capo-boot completions zsh > ~/.zfunc/_capo-boot
  capo-boot completions fish > ~/.config/fish/completions/capo-boot.fish";

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use crate::cli::{Cli, bundle};

    #[test]
    fn every_command_has_examples_that_parse() {
        let cli = Cli::command();
        let commands = cli
            .get_subcommands()
            .filter(|it| it.get_name() != "version" && !it.is_hide_set());
        for command in commands.chain([&cli]) {
            let help = command.get_after_help().unwrap().to_string();
            let examples = help.lines().filter(|line| line.starts_with("  capo-boot "));
            let examples = Vec::from_iter(examples);
            assert!(!examples.is_empty(), "{command}");
            for example in examples {
                let words = example.split_whitespace();
                let words = words.take_while(|word| !matches!(*word, "#" | ">"));
                let words = bundle::with_file_option(words.map(Into::into).collect());
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
