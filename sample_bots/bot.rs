//! A Liar's Dice bot. Edit choose().
//!
//! A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
//! wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
//! protocol.md has the rest.
//!
//! With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
//! [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::{env, process};

const NAME: &str = "sample-rust";

/// Returns a move. A turn is like {"dice": "1,3,3", "bid": "2x4", "can": "bid,raise,liar"}.
fn choose(turn: &HashMap<&str, &str>) -> String {
    let can = |verb| turn["can"].split(',').any(|legal| legal == verb);
    if !can("bid") {
        // A sum round, the common-hand game, or no higher bid is left.
        let enough = !can("raise") || turn["history"].matches(':').count() >= 3;
        let call = enough && can("liar");
        return if call { "LIAR" } else { "RAISE" }.into();
    }

    let dice = numbers(turn["dice"], ',');
    let unseen = numbers(turn["counts"], ',').iter().sum::<i32>() - dice.len() as i32;

    // How many more of this face we expect than were bid, in sixths of a die.
    let margin = |quantity: i32, face: i32| {
        let wild = turn["wild"] == "yes" && face != 1;
        let held = dice.iter().filter(|&&die| die == face || wild && die == 1);
        6 * (held.count() as i32 - quantity) + unseen * if wild { 2 } else { 1 }
    };

    let bid = numbers(turn["bid"], 'x');
    if can("liar") && margin(bid[0], bid[1]) < -3 {
        return "LIAR".into();
    }
    let (quantity, face) = numbers(turn["min"], ',')
        .into_iter()
        .zip(1..)
        .filter(|&(low, _)| low > 0)
        .max_by_key(|&(low, face)| (margin(low, face), -face))
        .expect("a turn that offers a bid has a face to bid on");
    format!("BID {quantity} {face}")
}

/// Reads a list, with 0 for each "-".
fn numbers(list: &str, separator: char) -> Vec<i32> {
    let items = list.split(separator);
    items.map(|item| item.parse().unwrap_or(0)).collect()
}

/// Sends the opening lines, then answers each turn until the arena is done with us.
fn play(input: impl BufRead, mut output: impl Write, opening: &str) -> io::Result<()> {
    let mut send = |text: &str| output.write_all(text.as_bytes()).and(output.flush());
    send(opening)?;
    for line in input.lines() {
        let line = line?;
        let mut words = line.split(' ').take_while(|word| !word.starts_with('#'));
        match words.next() {
            Some("TURN") => {
                let turn = words.filter_map(|pair| pair.split_once('=')).collect();
                send(&format!("{} id={}\n", choose(&turn), turn["id"]))?;
            }
            Some("ERROR") => eprintln!("{line}"),
            Some("BYE") => {
                eprintln!("{line}");
                break;
            }
            Some("DONE") => break,
            _ => {}
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let (host, port) = match &args[..] {
        [] => {
            let opening = format!("HELLO {NAME}\nPLAY\n");
            return play(io::stdin().lock(), io::stdout(), &opening);
        }
        [_] => fail("arguments: HOST PORT [NAME] [POOL] [MATCHES]"),
        [host, port, ..] => (host.as_str(), port),
    };
    let name = args.get(2).map_or(NAME, String::as_str);
    let pool = args.get(3).map_or("", String::as_str);
    let secret = env::var("ARENA_SECRET").ok().filter(|s| !s.is_empty());
    let secret = secret.map_or(String::new(), |s| format!(" secret={s}"));
    let matches = args.get(4).map(|n| format!(" matches={n}"));
    let matches = matches.unwrap_or_default();
    let stream = TcpStream::connect((host, port.parse().unwrap_or(0)))
        .unwrap_or_else(|error| fail(&format!("cannot connect to {host}:{port}: {error}")));
    stream.set_nodelay(true)?;
    let opening = format!("HELLO {name}{secret}\nPLAY {pool}{matches}\n");
    play(BufReader::new(&stream), &stream, &opening)
}

fn fail(message: &str) -> ! {
    eprintln!("{message}");
    process::exit(1)
}
