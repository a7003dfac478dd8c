// A Liar's Dice bot, for Java 17 and later. Edit choose().
//
// A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
// wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
// protocol.md has the rest.
//
// With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
// [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
// Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

// Not public, so that the file may be copied under any name.
class Bot {
    static final String NAME = "sample-java";

    /** Whether the server has let us in, and has not sent us away. */
    static boolean joined;

    /** Returns a move. A turn is like {dice: "1,3,3", bid: "2x4", can: "bid,raise,liar"}. */
    static String choose(Map<String, String> turn) {
        var can = List.of(turn.get("can").split(","));
        if (!can.contains("bid")) { // A sum round, the common-hand game, or no higher bid is left.
            boolean enough = !can.contains("raise") || turn.get("history").split(",").length >= 3;
            return enough && can.contains("liar") ? "LIAR" : "RAISE";
        }

        int[] bid = numbers(turn.get("bid"), "x");
        if (can.contains("liar") && margin(turn, bid[0], bid[1]) < -3) return "LIAR";
        int[] lowest = numbers(turn.get("min"), ",");
        String move = "";
        int best = Integer.MIN_VALUE;
        for (int face = 1; face <= 6; face++) {
            int quantity = lowest[face - 1];
            if (quantity > 0 && margin(turn, quantity, face) > best) {
                best = margin(turn, quantity, face);
                move = "BID " + quantity + " " + face;
            }
        }
        return move;
    }

    /** How many more of this face we expect than were bid, in sixths of a die. */
    static int margin(Map<String, String> turn, int quantity, int face) {
        boolean wild = turn.get("wild").equals("yes") && face != 1;
        int[] dice = numbers(turn.get("dice"), ",");
        int unseen = Arrays.stream(numbers(turn.get("counts"), ",")).sum() - dice.length;
        int held = (int) Arrays.stream(dice).filter(die -> die == face || wild && die == 1).count();
        return 6 * (held - quantity) + unseen * (wild ? 2 : 1);
    }

    /** Reads a list, with 0 for each "-". */
    static int[] numbers(String list, String separator) {
        return Arrays.stream(list.split(separator))
                .mapToInt(item -> item.equals("-") ? 0 : Integer.parseInt(item))
                .toArray();
    }

    /** Sends the opening lines, then answers each turn until the arena is done with us. */
    static void play(InputStream in, OutputStream out, String opening) throws IOException {
        send(out, opening);
        var reader = new BufferedReader(new InputStreamReader(in, UTF_8));
        for (String line; (line = reader.readLine()) != null; ) {
            String[] words = line.split(" #", 2)[0].split(" ", -1);
            String verb = words[0];
            if (verb.equals("TURN")) {
                var turn = new HashMap<String, String>();
                for (String word : words) {
                    String[] pair = word.split("=", 2);
                    if (pair.length == 2) turn.put(pair[0], pair[1]);
                }
                send(out, choose(turn) + " id=" + turn.get("id") + "\n");
            }
            boolean welcome = verb.equals("WELCOME"), bye = verb.equals("BYE");
            if (verb.equals("ERROR") || bye || welcome && in != System.in) System.err.println(line);
            if (welcome) joined = true;
            if (verb.equals("DONE") || bye) {
                joined &= line.startsWith("BYE code=shutdown");
                return;
            }
        }
    }

    static void send(OutputStream out, String text) throws IOException {
        out.write(text.getBytes(UTF_8));
        out.flush();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length == 0) {
            play(System.in, System.out, "HELLO " + NAME + "\nPLAY\n");
            return;
        }
        if (args.length == 1) {
            System.err.println("arguments: HOST PORT [NAME] [POOL] [MATCHES]");
            System.exit(1);
        }
        String secret = System.getenv().getOrDefault("ARENA_SECRET", "");
        String hello = "HELLO " + (args.length > 2 ? args[2] : NAME)
                + (secret.isEmpty() ? "" : " secret=" + secret);
        String queue = "PLAY " + (args.length > 3 ? args[3] : "")
                + (args.length > 4 ? " matches=" + args[4] : "");
        while (true) {
            try (var socket = new Socket(args[0], Integer.parseInt(args[1]))) {
                socket.setTcpNoDelay(true);
                play(socket.getInputStream(), socket.getOutputStream(), hello + "\n" + queue + "\n");
            } catch (IOException error) {
                if (!joined) {
                    System.err.println("cannot connect to " + args[0] + ":" + args[1] + ": " + error);
                    System.exit(1);
                }
            }
            if (args.length > 4 || !joined) return;
            System.err.println("the server is away; trying again");
            Thread.sleep(2000);
        }
    }
}
