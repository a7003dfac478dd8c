/* A Liar's Dice bot, for POSIX systems. Edit choose().
 *
 * A turn gives your dice, each seat's number of dice (counts), the bid to beat, whether ones are
 * wild, the legal verbs (can), and the lowest legal quantity for each face (min). The arena's
 * protocol.md has the rest.
 *
 * With no arguments the bot plays on standard input and output. Given HOST PORT [NAME] [POOL]
 * [MATCHES] it plays over TCP, with the secret in ARENA_SECRET if that is set.
 * Without MATCHES it plays until Ctrl-C, and comes back when the server restarts.
 */
#define _POSIX_C_SOURCE 200809L
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NAME "sample-c"

static bool joined; /* The server has let us in, and has not sent us away. */

/* Where a key's value starts in a line. It runs to the next space; a missing key gives "-". */
static const char *value(const char *line, const char *key) {
    size_t length = strlen(key);
    for (const char *at = strchr(line, ' '); at; at = strchr(at + 1, ' '))
        if (!strncmp(at + 1, key, length) && at[1 + length] == '=') return at + 2 + length;
    return "-";
}

/* The item after this one in a list with commas, or NULL. */
static const char *next(const char *item) {
    item += strcspn(item, ", ");
    return *item == ',' ? item + 1 : NULL;
}

static bool can(const char *turn, const char *verb) {
    for (const char *item = value(turn, "can"); item; item = next(item))
        if (strcspn(item, ", ") == strlen(verb) && !strncmp(item, verb, strlen(verb))) return true;
    return false;
}

/* How many more of this face we expect than were bid, in sixths of a die. */
static int margin(const char *turn, int quantity, int face) {
    bool wild = *value(turn, "wild") == 'y' && face != 1;
    int held = 0, unseen = 0;
    for (const char *count = value(turn, "counts"); count; count = next(count)) unseen += atoi(count);
    for (const char *die = value(turn, "dice"); die; die = next(die), unseen--)
        held += atoi(die) == face || (wild && atoi(die) == 1);
    return 6 * (held - quantity) + unseen * (1 + wild);
}

/* Returns a move. A turn is like "TURN dice=1,3,3 bid=2x4 can=bid,raise,liar". */
static const char *choose(const char *turn) {
    static char move[32];
    if (!can(turn, "bid")) { /* A sum round, the common-hand game, or no higher bid is left. */
        int bids = 0;
        for (const char *bid = value(turn, "history"); bid; bid = next(bid)) bids++;
        return can(turn, "liar") && (!can(turn, "raise") || bids >= 3) ? "LIAR" : "RAISE";
    }

    int quantity, face, best = INT_MIN;
    if (can(turn, "liar") && sscanf(value(turn, "bid"), "%dx%d", &quantity, &face) == 2 &&
        margin(turn, quantity, face) < -3)
        return "LIAR";
    face = 1;
    for (const char *low = value(turn, "min"); low; low = next(low), face++) {
        if (*low == '-') continue;
        int spare = margin(turn, atoi(low), face);
        if (spare > best) {
            best = spare;
            snprintf(move, sizeof move, "BID %d %d", atoi(low), face);
        }
    }
    return move;
}

/* Puts a TCP connection in place of standard input and output. */
static bool dial(const char *host, const char *port) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *addresses;
    if (getaddrinfo(host, port, &hints, &addresses)) return false;
    bool connected = false;
    for (struct addrinfo *to = addresses; to && !connected; to = to->ai_next) {
        int fd = socket(to->ai_family, to->ai_socktype, to->ai_protocol);
        if (fd < 0) continue;
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        connected = !connect(fd, to->ai_addr, to->ai_addrlen) && dup2(fd, 0) == 0 && dup2(fd, 1) == 1;
        close(fd);
    }
    freeaddrinfo(addresses);
    return connected;
}

/* Signs in, then answers each turn until the arena is done with us. */
static void play(int argc, char **argv) {
    const char *secret = argc > 2 ? getenv("ARENA_SECRET") : NULL;
    clearerr(stdin); /* An earlier connection may have ended. */
    printf("HELLO %s", argc > 3 ? argv[3] : NAME);
    if (secret && *secret) printf(" secret=%s", secret);
    printf("\nPLAY %s", argc > 4 ? argv[4] : "");
    if (argc > 5) printf(" matches=%s", argv[5]);
    printf("\n");
    fflush(stdout);

    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) {
        char verb[16] = "";
        sscanf(line, "%15s", verb);
        bool welcome = !strcmp(verb, "WELCOME"), bye = !strcmp(verb, "BYE");
        if (!strcmp(verb, "ERROR") || bye || (welcome && argc > 2)) fputs(line, stderr);
        if (welcome) joined = true;
        if (!strcmp(verb, "DONE") || bye) {
            joined = joined && !strncmp(value(line, "code"), "shutdown", 8);
            break;
        }
        if (!strcmp(verb, "TURN")) {
            line[strcspn(line, "#\n")] = '\0';
            const char *id = value(line, "id");
            printf("%s id=%.*s\n", choose(line), (int)strcspn(id, " "), id);
            fflush(stdout);
        }
    }
    free(line);
}

int main(int argc, char **argv) {
    if (argc == 2) {
        fputs("arguments: HOST PORT [NAME] [POOL] [MATCHES]\n", stderr);
        return 1;
    }
    signal(SIGPIPE, SIG_IGN); /* Writing to a server that has gone must not end the bot. */
    while (true) {
        if (argc == 1 || dial(argv[1], argv[2])) {
            play(argc, argv);
        } else if (!joined) {
            fprintf(stderr, "cannot connect to %s:%s\n", argv[1], argv[2]);
            return 1;
        }
        if (argc == 1 || argc > 5 || !joined) return 0;
        fputs("the server is away; trying again\n", stderr);
        sleep(2);
    }
}
