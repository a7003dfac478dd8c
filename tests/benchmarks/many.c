/* many PORT BOTS THINK_MS [ws]: that many connections play without end, as trivial.c does, thinking before each reply.
   With a fourth argument they are WebSockets. */
#define _GNU_SOURCE
#include <sys/epoll.h>
#include <time.h>

#include "loopback.h"

typedef struct {
    int fd, held;
    char in[16384];
} Bot;

typedef struct {
    double at;
    int fd;
    char text[32];
} Reply;

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int framed;

static void say(int fd, const char *text) {
    char frame[64] = {0x81, 0x80 | strlen(text)}; /* Its mask is four zeros. */
    strcpy(frame + 6, text);
    if (write(fd, framed ? frame : text, strlen(text) + 6 * framed) < 0) exit(1);
}

/* Copies the next whole line or message to `line`, and returns how many bytes it took; 0 if there is none yet. */
static int next_line(const unsigned char *in, int size, char *line) {
    int head = 0, length;
    if (framed) {
        if (size < 2 || (in[1] == 126 && size < 4)) return 0;
        head = in[1] == 126 ? 4 : 2, length = in[1] == 126 ? in[2] << 8 | in[3] : in[1];
    } else {
        const unsigned char *end = memchr(in, '\n', size);
        length = end ? end - in + 1 : size + 1;
    }
    if (head + length > size) return 0;
    memcpy(line, in + head, length), line[length] = 0;
    return head + length;
}

static void read_until(int fd, const char *wanted) {
    char heard[4096];
    for (int held = 0; !memmem(heard, held, wanted, strlen(wanted)); held++)
        if (read(fd, heard + held, 1) < 1) exit(1);
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    framed = argc > 4;
    int count = atoi(argv[2]), think_ms = atoi(argv[3]), poller = epoll_create1(0);
    Bot *bots = calloc(count, sizeof *bots);
    Reply *due = calloc(2 * count, sizeof *due); /* A ring, in order of time. */
    long first = 0, last = 0;
    for (int i = 0; i < count; i++) {
        char hello[32], welcome[32];
        bots[i].fd = dial(argv[1]);
        if (framed) {
            dprintf(bots[i].fd, "GET /ws HTTP/1.1\r\nHost: arena\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                                "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
            read_until(bots[i].fd, "\r\n\r\n");
        }
        sprintf(hello, "HELLO bot%d\n", i), sprintf(welcome, "WELCOME name=bot%d", i);
        say(bots[i].fd, hello);
        read_until(bots[i].fd, welcome);
        epoll_ctl(poller, EPOLL_CTL_ADD, bots[i].fd, &(struct epoll_event){EPOLLIN, {.ptr = bots + i}});
    }
    puts("signed in");
    fflush(stdout);
    for (int queued = 0;;) {
        for (int i = 0; i < 10 && queued < count; i++) say(bots[queued++].fd, "PLAY\n");
        struct epoll_event events[256];
        int ready = epoll_wait(poller, events, 256, 1);
        for (int i = 0; i < ready; i++) {
            Bot *bot = events[i].data.ptr;
            ssize_t size = read(bot->fd, bot->in + bot->held, sizeof bot->in - bot->held);
            if (size <= 0) return 1;
            char *rest = bot->in, *stop = rest + bot->held + size, line[sizeof bot->in + 1];
            for (int taken; (taken = next_line((unsigned char *)rest, stop - rest, line)); rest += taken) {
                if (strncmp(line, "TURN", 4)) continue;
                Reply *reply = due + last++ % (2 * count);
                reply->at = now_ms() + think_ms, reply->fd = bot->fd;
                answer_turn(line, reply->text);
            }
            memmove(bot->in, rest, bot->held = stop - rest);
        }
        for (Reply *reply; first < last && (reply = due + first % (2 * count))->at <= now_ms(); first++)
            say(reply->fd, reply->text);
    }
}
