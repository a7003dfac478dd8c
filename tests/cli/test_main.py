"""What every command has in common."""

import re
import sys
from importlib import import_module
from pkgutil import iter_modules

import click
import pytest

from arena import cli
from arena.cli import admin


@pytest.fixture
def run(monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["arena", *line.split()])
        status = 0
        try:
            cli.main()
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mach", "there is no command 'mach'; did you mean match?"),
        ("admin frob", "see arena admin --help"),
        ("match", "missing argument 'BOT BOT...'; see arena match --help"),
        ("match a b --sed 1", "there is no option --sed; did you mean --seed?"),
        ("match a b --log", "'--log' requires an argument"),
        ("match a b --sprt --alpha nan", "'nan' is not a number from 0.0001 to 0.49"),
        ("tournament a b --startup nan", "'nan' is not a number from"),
        ("tournament a b --seats 2.5", "'2.5' is not a whole number from 2 to 12"),
        ("play -n 0", "'0' is not a whole number from 1 to"),
        ("rank log --since \x1b[2J", "is not a time"),
        ("rules clasic", "did you mean classic?"),
    ],
)
def test_bad_usage_is_one_line_on_stderr_and_status_2(run, line, cause):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert err.startswith("arena: ")
    assert err.removesuffix("\n").isprintable()
    assert cause in err


def test_ctrl_c_is_status_1_without_a_traceback(run, monkeypatch):
    def interrupt(text):
        raise KeyboardInterrupt

    monkeypatch.setattr("arena.cli.rules.parse_rules", interrupt)
    status, out, err = run("rules classic")
    assert (status, out, err.strip()) == (1, "", "arena: interrupted")


def test_no_command_shows_the_help(run):
    status, _, err = run("")
    assert status == 2
    assert "tournament" in err


@pytest.mark.parametrize("group", ["", "admin"])
def test_no_summary_of_a_command_is_cut_off(run, group, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    status, out, _ = run(f"{group} --help")
    assert status == 0
    assert "..." not in out.split("Options:")[1]
    assert not re.search(r"\n {9,}\S", out.split("Options:")[1])


def test_the_help_lists_every_command_once():
    context = click.Context(cli.arena)
    modules = (import_module(f"arena.cli.{module.name}") for module in iter_modules(cli.__path__))
    commands = [module.__name__.split(".")[-1] for module in modules if hasattr(module, "command")]
    assert sorted(cli.arena.list_commands(context)) == sorted(commands)
    assert sorted(admin.command.list_commands(context)) == sorted(admin.command.commands)


def test_a_flag_is_spelt_alike_in_every_command_that_has_it():
    context = click.Context(cli.arena)
    commands = [cli.arena.get_command(context, name) for name in cli.arena.list_commands(context)]
    spellings = {}
    for command in (*commands, *admin.command.commands.values()):
        for option in (param for param in command.params if isinstance(param, click.Option)):
            assert option.help
            assert option.is_flag or option.metavar, option.opts
            spelling = (option.opts, isinstance(option.type, click.Choice) or option.metavar)
            assert spellings.setdefault(option.opts[0], spelling) == spelling, command.name
