//! A Liar's Dice bot. Edit choose().
//!
//! A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
//! wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
//! protocol.md has the rest.
//!
//! With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
//! [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
//! Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;
use std::{env, process, thread};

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
/// Over TCP, `joined` is whether the server has let us in, and has not sent us away.
fn play(
    input: impl BufRead,
    mut output: impl Write,
    opening: &str,
    mut joined: Option<&mut bool>,
) -> io::Result<()> {
    let mut send = |text: &str| output.write_all(text.as_bytes()).and(output.flush());
    send(opening)?;
    for line in input.lines() {
        let line = line?;
        let mut words = line.split(' ').take_while(|word| !word.starts_with('#'));
        let verb = words.next();
        if let (Some("WELCOME" | "BYE" | "DONE"), Some(joined)) = (verb, joined.as_deref_mut()) {
            *joined = verb == Some("WELCOME") || *joined && line.starts_with("BYE code=shutdown");
        }
        match verb {
            Some("TURN") => {
                let turn = words.filter_map(|pair| pair.split_once('=')).collect();
                send(&format!("{} id={}\n", choose(&turn), turn["id"]))?;
            }
            Some("WELCOME") if joined.is_some() => eprintln!("{line}"),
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
            return play(io::stdin().lock(), io::stdout(), &opening, None);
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
    let opening = format!("HELLO {name}{secret}\nPLAY {pool}{matches}\n");
    let mut joined = false;
    loop {
        let visit = TcpStream::connect((host, port.parse().unwrap_or(0))).and_then(|stream| {
            stream.set_nodelay(true)?;
            let input = BufReader::new(&stream);
            play(input, &stream, &opening, Some(&mut joined))
        });
        if let (Err(error), false) = (visit, joined) {
            fail(&format!("cannot connect to {host}:{port}: {error}"));
        }
        if !matches.is_empty() || !joined {
            return Ok(());
        }
        eprintln!("the server is away; trying again");
        thread::sleep(Duration::from_secs(2));
    }
}

fn fail(message: &str) -> ! {
    eprintln!("{message}");
    process::exit(1)
}
