//! Help, usage errors, and behaviour on terminals and pipes.

use std::process::Stdio;

use crate::machine::{Machine, assert_has, snapshot};

#[test]
fn every_command_has_examples_a_man_page_and_completions() {
    let machine = Machine::new();
    let help = machine.run(&["--help"], 0).stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|command| *command != "help").collect();
    assert!(commands.len() >= 12, "{help}");
    machine.run(&["man", "pages"], 0);
    let pages = snapshot(&machine.path("pages"));
    let completions = machine.run(&["completions", "bash"], 0).stdout;
    for command in &commands {
        assert_has(&machine.run(&[command, "--help"], 0).stdout, &["Example"]);
        assert!(pages.contains_key(&machine.path(&format!("pages/shadercache-{command}.1"))));
    }
    assert_has(&completions, &commands);
    assert!(completions.contains("--dir") && !completions.contains("compile-worker"));
    assert_has(&machine.run(&["man"], 0).stdout, &[".TH shadercache 1", "SHADERCACHE_MAX_SIZE"]);
}

#[test]
fn wrong_usage_is_status_2_and_still_one_json_object() {
    let machine = Machine::new();
    for args in
        [&["purge"][..], &["limit", "4"], &["limit", "1K"], &["purge", "--older-than", "30"], &["list", "racer"]]
    {
        assert!(machine.json_with_status(args, 2)["error"].is_string());
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let mut machine = Machine::with_games();
    let has_colour = |machine: &Machine| machine.run(&["inspect"], 0).stdout.contains('\x1b');
    assert!(!has_colour(&machine));
    machine.env.push(("CLICOLOR_FORCE", "1".into()));
    assert!(has_colour(&machine));
    machine.env.push(("NO_COLOR", "1".into()));
    assert!(!has_colour(&machine));
}

#[test]
fn labels_with_control_characters_print_as_text() {
    let mut machine = Machine::new();
    machine.env.push(("CLICOLOR_FORCE", "1".into()));
    machine.fill("bad\x1b]0;title\x07\napp", "bad\u{9b}2J\u{202e}driver", 0..1);
    for args in [&["inspect"][..], &["list"], &["inspect", &crate::machine::hex_key(0)], &["purge", "--app", "other"]] {
        let run = machine.run(args, 0);
        assert_has(&(run.stdout + &run.stderr), &[r"bad\u{1b}]0;title\u{7}\napp", r"bad\u{9b}2J\u{202e}driver"]);
    }
    assert_eq!(machine.count(&["--app", r"bad\u{1b}]0;title\u{7}\napp"]), 1);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let machine = Machine::with_games();
    for args in [&["list"][..], &["--json", "list"], &["inspect"], &["completions", "zsh"], &["man"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = machine.command(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{args:?}");
    }
}
