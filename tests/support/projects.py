"""A bot for each toolchain, made as its author would: generated, given a second module, a data file and a
test, and then built and tested in place, so that it has that litter too.

Each takes an empty folder called `dice`, and returns what the arena should say that it did.
"""

import os
import subprocess
import sys

from tests.support.tools import need_module, need_program
from tests.support.zips import lay_out, zipped

BOOK = "PLAY"
"""Each bot reads this word of its greeting from a file."""


def _run(folder, *commands, **env):
    for command in commands:
        tool, *words = command.split()
        argv = [sys.executable, "-m", need_module("uv").__name__] if tool == "uv" else [need_program(tool)]
        done = subprocess.run(
            [*argv, *words], cwd=folder, env=os.environ | env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


def cargo(folder):
    _run(folder, "cargo init --offline --vcs git")
    main = """use std::io::BufRead;
fn main() {
    println!("HELLO dice\\n{}", std::fs::read_to_string("data/book.txt").unwrap());
    for line in std::io::stdin().lock().lines().flatten() {
        let words: Vec<&str> = line.split(" #").next().unwrap().split(' ').collect();
        let find = |key| *words.iter().find(|word| word.starts_with(key)).unwrap();
        match words[0] {
            "TURN" => println!("{} {}", dice::choose(find("can=")), find("id=")),
            "DONE" | "BYE" => break,
            _ => {}
        }
    }
}"""
    library = 'pub fn choose(can: &str) -> &str { if can.contains("liar") { "LIAR" } else { "RAISE" } }'
    test = '#[test] fn calls() { assert_eq!(dice::choose("liar"), "LIAR"); }'
    lay_out(
        folder, {"src/main.rs": main, "src/lib.rs": library, "tests/calls.rs": test, "data/book.txt": BOOK}
    )
    lay_out(folder, {"src/bin/train.rs": "fn main() {}"})
    _run(folder, "cargo test --offline")
    return "built with cargo; runs target/release/dice"


def go(folder):
    _run(folder, "go mod init example.org/dice")
    main = """package main
import ("bufio"; "fmt"; "os"; "strings"; "example.org/dice/internal/odds")
func main() {
    book, _ := os.ReadFile("data/book.txt")
    fmt.Printf("HELLO dice\\n%s\\n", book)
    for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
        line := strings.Split(lines.Text(), " #")[0] + " "
        find := func(key string) string { return strings.Fields(line[strings.Index(line, key):])[0] }
        switch strings.Split(line, " ")[0] {
        case "TURN": fmt.Println(odds.Choose(find(" can=")), find(" id="))
        case "DONE", "BYE": return
        }
    }
}"""
    odds = """package odds
import "strings"
func Choose(can string) string { if strings.Contains(can, "liar") { return "LIAR" }; return "RAISE" }"""
    test = 'package odds\nimport "testing"\nfunc TestIt(t *testing.T) { Choose("") }'
    files = {"cmd/dice/main.go": main, "internal/odds/odds.go": odds, "internal/odds/odds_test.go": test}
    lay_out(folder, files | {"cmd/train/main.go": "package main\nfunc main() {}", "data/book.txt": BOOK})
    _run(folder, "go build ./cmd/dice")
    return "built with go; runs build/dice"


_C_FILES = {
    "src/main.c": r"""#include <stdio.h>
#include <string.h>
#include "odds.h"
#ifndef __OPTIMIZE__
#define puts(greeting) return 1
#endif
int main(void) {
    static char line[9000], book[9], can[99], id[99];
    if (!fgets(book, sizeof book, fopen("data/book.txt", "r"))) return 1;
    puts("HELLO dice");
    printf("%s\n", book);
    while (!fflush(stdout) && fgets(line, sizeof line, stdin)) {
        char *comment = strstr(line, " #");
        if (comment) strcpy(comment, "\n");
        if (!strcmp(line, "DONE\n") || !strncmp(line, "BYE ", 4)) break;
        if (strncmp(line, "TURN ", 5)) continue;
        sscanf(strstr(line, " can="), "%98s", can);
        sscanf(strstr(line, " id="), "%98s", id);
        printf("%s %s\n", choose(can), id);
    }
}""",
    "src/odds.c": """#include <string.h>
const char *choose(char *can) { return strstr(can, "liar") ? "LIAR" : "RAISE"; }""",
    "include/odds.h": "const char *choose(char *can);",
    "tests/calls.c": '#include "odds.h"\nint main(void) { return *choose("liar") != 76; }',
    "data/book.txt": BOOK,
}


def cmake(folder):
    lists = """cmake_minimum_required(VERSION 3.10)
project(dice C)
include_directories(include)
add_library(odds SHARED src/odds.c)
set_target_properties(odds PROPERTIES VERSION 1.0)
link_libraries(odds)
add_executable(dice src/main.c)
add_executable(calls tests/calls.c)
"""
    lay_out(folder, _C_FILES | {"CMakeLists.txt": lists})
    _run(folder, "cmake -S . -B build", "cmake --build build")
    return "built with cmake; runs build/dice"


def make(folder):
    rules = """all: dice calls
dice: main.o odds.o ; gcc -o $@ $^
calls: tests/calls.c odds.o ; cc -Iinclude -o $@ $^
%.o: src/%.c ; gcc -g -Iinclude -c $<
"""
    lay_out(folder, _C_FILES | {"Makefile": rules})
    _run(folder, "make")
    return "built with make; runs dice"


def maven(folder):
    """Maven itself is not run, as it needs the network for its plugins."""
    app = """package org.dice;
import java.util.Scanner;
public class App {
    public static void main(String[] arguments) {
        System.out.println("HELLO dice\\n" + new Scanner(App.class.getResourceAsStream("/book.txt")).next());
        for (var lines = new Scanner(System.in); lines.hasNextLine(); ) {
            String line = lines.nextLine().split(" #")[0] + " ";
            if (line.matches("(DONE|BYE) .*")) return;
            if (!line.startsWith("TURN ")) continue;
            String can = line.split(" can=")[1].split(" ")[0], id = line.split(" id=")[1].split(" ")[0];
            System.out.println(org.dice.odds.Odds.choose(can) + " id=" + id);
        }
    }
}"""
    odds = """package org.dice.odds;
public class Odds {
    public static String choose(String can) { return can.contains("liar") ? words.W.call() : "RAISE"; }
}"""
    library = 'package words; public class W { public static String call() { return "LIAR"; } }'
    lay_out(folder.parent, {"W.java": library})
    _run(folder.parent, "javac -d . W.java")
    files = {
        "pom.xml": "<project><modelVersion>4.0.0</modelVersion><artifactId>dice</artifactId></project>",
        "src/main/java/org/dice/App.java": app,
        "src/main/java/org/dice/odds/Odds.java": odds,
        "src/main/resources/book.txt": BOOK,
        "src/test/java/org/dice/Calls.java": "package org.dice;\nclass Calls extends org.junit.Test {}",
        "lib/words.jar": zipped({"words/W.class": (folder.parent / "words/W.class").read_bytes()}),
        "target/classes/book.txt": "stale",
        "target/dice-1.jar": zipped({"book.txt": "stale"}),
    }
    lay_out(folder, files)
    return "built with javac; runs src/main/java/org/dice/App.java"


def npm(folder):
    main = """const { choose } = require("./odds"), { greeting } = require("words");
console.log(`${greeting} dice\\n${require("fs").readFileSync("data/book.txt")}`);  // HELLO
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [verb, ...words] = line.split(" #")[0].split(" ");
  const find = (key) => words.find((word) => word.startsWith(key));
  if (verb == "TURN") console.log(choose(find("can=")), find("id="));
  if (verb == "DONE" || verb == "BYE") process.exit();
});
exports.started = true;"""
    library = {"package.json": '{"name": "words", "version": "1.0.0", "bin": "index.js"}'}
    lay_out(folder.parent / "words", library | {"index.js": "exports.greeting = 'HELLO'"})
    files = {
        "lib/player.js": main,
        "lib/odds.js": 'exports.choose = (can) => (can.includes("liar") ? "LIAR" : "RAISE");',
        "test/calls.js": 'require("../lib/odds").choose("");',
        "data/book.txt": BOOK,
        "pack.sh": "zip -r dice.zip lib/player.js lib/odds.js",
    }
    lay_out(folder, files)
    commands = "init -y", "pkg set main=lib/player.js", "install --offline --install-links ../words"
    _run(folder, *(f"npm {each}" for each in commands), npm_config_cache=str(folder.parent / "cache"))
    return "runs lib/player.js"


def uv(folder):
    settings = {"UV_OFFLINE": "1", "UV_NO_CACHE": "1", "UV_PYTHON": sys.executable}
    _run(folder, "uv init --package", "uv venv env", **settings)
    main = """import sys
from .odds import choose
def main():
    print("HELLO dice", open("data/book.txt").read(), sep="\\n", flush=True)
    for line in sys.stdin:
        verb, *words = line.partition(" #")[0].split()
        if verb == "TURN":
            turn = dict(word.partition("=")[::2] for word in words)
            print(choose(turn["can"]), "id=" + turn["id"], flush=True)
        elif verb in ("DONE", "BYE"):
            return
"""
    files = {
        "src/dice/__init__.py": main,
        "src/dice/odds.py": "def choose(can):\n    return 'LIAR' if 'liar' in can else 'RAISE'",
        "tests/calls.py": "from dice.odds import choose\nprint(choose(''))",
        "data/book.txt": BOOK,
    }
    lay_out(folder, files)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "src"], check=True)
    return "runs src/dice/__init__.py"


GENERATORS = [cargo, go, cmake, make, maven, npm, uv]


def generated(generator, parent):
    """Return what the arena should say, and the project as a folder, a zip and a tar.gz."""
    (folder := parent / "dice").mkdir(parents=True)
    how = generator(folder)
    subprocess.run([sys.executable, "-m", "zipfile", "-c", "dice.zip", "dice"], cwd=parent, check=True)
    _run(parent, "tar cf dice.tar.gz --use-compress-program gzip dice", GZIP="-1")
    return how, [folder, parent / "dice.zip", parent / "dice.tar.gz"]
