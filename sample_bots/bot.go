// A Liar's Dice bot. Edit choose().
//
// A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
// wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
// protocol.md has the rest.
//
// With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
// [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
// Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"time"
)

const defaultName = "sample-go"

// joined is whether the server has let us in, and has not sent us away.
var joined bool

// choose returns a move. A turn is like {"dice": "1,3,3", "bid": "2x4", "can": "bid,raise,liar"}.
func choose(turn map[string]string) string {
	can := func(verb string) bool { return strings.Contains(","+turn["can"]+",", ","+verb+",") }
	if !can("bid") { // A sum round, the common-hand game, or no higher bid is left.
		if can("liar") && (!can("raise") || strings.Count(turn["history"], ":") >= 3) {
			return "LIAR"
		}
		return "RAISE"
	}

	dice := numbers(turn["dice"], ",")
	unseen := -len(dice)
	for _, count := range numbers(turn["counts"], ",") {
		unseen += count
	}

	// How many more of this face we expect than were bid, in sixths of a die.
	margin := func(quantity, face int) int {
		wild := turn["wild"] == "yes" && face != 1
		sixths := unseen - 6*quantity
		if wild {
			sixths += unseen
		}
		for _, die := range dice {
			if die == face || wild && die == 1 {
				sixths += 6
			}
		}
		return sixths
	}

	if bid := numbers(turn["bid"], "x"); can("liar") && margin(bid[0], bid[1]) < -3 {
		return "LIAR"
	}
	move, best := "", math.MinInt
	for index, low := range numbers(turn["min"], ",") {
		if face := index + 1; low > 0 && margin(low, face) > best {
			move, best = fmt.Sprintf("BID %d %d", low, face), margin(low, face)
		}
	}
	return move
}

// numbers reads a list, with 0 for each "-".
func numbers(list, separator string) (result []int) {
	for _, item := range strings.Split(list, separator) {
		number, _ := strconv.Atoi(item)
		result = append(result, number)
	}
	return result
}

// play sends the opening lines, then answers each turn until the arena is done with us.
func play(in io.Reader, out io.Writer, opening string) {
	fmt.Fprint(out, opening)
	for lines := bufio.NewScanner(in); lines.Scan(); {
		line, _, _ := strings.Cut(lines.Text(), " #")
		switch verb, pairs, _ := strings.Cut(line, " "); verb {
		case "TURN":
			turn := map[string]string{}
			for _, pair := range strings.Fields(pairs) {
				key, value, _ := strings.Cut(pair, "=")
				turn[key] = value
			}
			fmt.Fprintf(out, "%s id=%s\n", choose(turn), turn["id"])
		case "WELCOME":
			if joined = true; in != os.Stdin {
				log.Print(lines.Text())
			}
		case "ERROR":
			log.Print(lines.Text())
		case "BYE":
			log.Print(lines.Text())
			joined = joined && strings.HasPrefix(pairs, "code=shutdown")
			return
		case "DONE":
			joined = false
			return
		}
	}
}

func main() {
	log.SetFlags(0)
	if len(os.Args) == 1 {
		play(os.Stdin, os.Stdout, "HELLO "+defaultName+"\nPLAY\n")
		return
	}
	args := []string{"", "", defaultName, "", ""}
	if copy(args, os.Args[1:]) < 2 {
		log.Fatal("arguments: HOST PORT [NAME] [POOL] [MATCHES]")
	}
	address, hello, queue := net.JoinHostPort(args[0], args[1]), "HELLO "+args[2], "PLAY "+args[3]
	if secret := os.Getenv("ARENA_SECRET"); secret != "" {
		hello += " secret=" + secret
	}
	if args[4] != "" {
		queue += " matches=" + args[4]
	}
	for {
		if connection, err := net.Dial("tcp", address); err == nil { // Go sets TCP_NODELAY itself.
			play(connection, connection, hello+"\n"+queue+"\n")
			connection.Close()
		} else if !joined {
			log.Fatalf("cannot connect to %s: %v", address, err)
		}
		if args[4] != "" || !joined {
			return
		}
		log.Print("the server is away; trying again")
		time.Sleep(2 * time.Second)
	}
}
