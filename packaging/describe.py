"""describe.py PROGRAM SHARE: writes the man page and the shells' completions below SHARE, from --help."""

import gzip
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ENDING = """.SH FILES
.TP
.I /etc/relan/relan.conf
The settings of relan.service, which "systemctl enable \\-\\-now relan" starts.
.TP
.I /usr/share/doc/relan
The manual.
"""


@dataclass
class Option:
    name: str
    value: str
    help: str


@dataclass
class Command:
    name: str
    usage: str
    about: str
    options: list[Option]


def help_of(*words: str) -> str:
    result = subprocess.run([*words, "--help"], capture_output=True, text=True, check=True)
    return result.stdout + result.stderr


def read_command(program: str, name: str) -> Command:
    head, _, tail = help_of(program, *name.split()).partition("\nOptions:")
    usage, _, about = head.removeprefix("Usage: ").partition("\n")
    found = re.findall(r"(?m)^  (?:-h,)?(--[\w-]+)(?: ([^ \n]+))?\s+(.*)", tail)
    return Command(name, usage, about.strip(), [Option(*parts) for parts in found])


def read_commands(program: str) -> list[Command]:
    names: list[str] = []
    for first, second, other in re.findall(
        r"(?m)^  relan ([a-z]+)( [a-z]+)?(?: \| ([a-z]+))?", help_of(program)
    ):
        names += [first + second] + ([f"{first} {other}"] if other else [])
    return [read_command(program, name) for name in names]


def roff(text: str) -> str:
    return re.sub(r"(?m)^(?=['.])", r"\\&", text.replace("\\", "\\e").replace("-", "\\-"))


def man_page(commands: list[Command]) -> str:
    text = ".TH RELAN 1\n.SH NAME\nrelan \\- the LAN that old games were written for, across the internet\n"
    text += (
        ".SH SYNOPSIS\n" + "\n.br\n".join(roff(command.usage) for command in commands) + "\n.SH COMMANDS\n"
    )
    for command in commands:
        text += f".SS relan {command.name}\n{roff(command.about)}\n"
        for option in command.options[1:]:
            text += f".TP\n\\fB{roff(option.name)}\\fR {roff(option.value)}\n{roff(option.help)}\n"
    return text + ENDING


def next_words(commands: list[Command]) -> dict[str, str]:
    """What can follow each command, or its beginning. The longest come first."""
    words = {command.name: [option.name for option in command.options] for command in commands}
    for command in commands:
        first, _, second = command.name.partition(" ")
        if second:
            words.setdefault(first, []).append(second)
    words[""] = sorted({name.split()[0] for name in words})
    return {name: " ".join(words[name]) for name in sorted(words, key=len, reverse=True)}


def cases(commands: list[Command]) -> str:
    return "".join(
        f"    '{name and name + ' '}'*) offered='{words}' ;;\n"
        for name, words in next_words(commands).items()
    )


def for_bash(commands: list[Command]) -> str:
    return f"""_relan() {{
  local offered
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
    *' -- ') mapfile -t COMPREPLY < <(compgen -c -- "$2") && return ;;
    *' -- '*) return ;;
{cases(commands)}  esac
  [[ $offered == -* && $2 != -* ]] || mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$2")
}}
complete -o default -F _relan relan
"""


def for_zsh(commands: list[Command]) -> str:
    return f"""#compdef relan
local offered
case "${{words[2,CURRENT-1]}} " in
    *' -- ') _command_names -e; return ;;
    *' -- '*) _files; return ;;
{cases(commands)}esac
if [[ $offered == -* && $PREFIX != -* ]]; then _files; else compadd -- ${{=offered}}; fi
"""


def for_fish(commands: list[Command]) -> str:
    def line(pattern: str, rest: str) -> str:
        return f'complete -c relan -n \'string match -qr "^\\S+{pattern}" -- "$(commandline -pc)"\' {rest}\n'

    text = ""
    for name, words in next_words(commands).items():
        if not words.startswith("-"):
            text += line(f"{name and ' ' + name} \\S*\\z", f"-f -a '{words}'")
    for command in commands:
        for option in command.options:
            about = option.help.replace("'", "\\'")
            text += line(f" {command.name} ", f"-l {option.name[2:]}{option.value and ' -r'} -d '{about}'")
    return text


def main() -> None:
    commands = read_commands(sys.argv[1])
    files = {
        "man/man1/relan.1.gz": gzip.compress(man_page(commands).encode(), mtime=0),
        "bash-completion/completions/relan": for_bash(commands).encode(),
        "zsh/vendor-completions/_relan": for_zsh(commands).encode(),
        "fish/vendor_completions.d/relan.fish": for_fish(commands).encode(),
    }
    for name, data in files.items():
        path = Path(sys.argv[2], name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


main()
