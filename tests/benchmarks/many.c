/* many PORT BOTS THINK_MS: that many connections play without end, as trivial.c does, thinking before each reply. */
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

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    int count = atoi(argv[2]), think_ms = atoi(argv[3]), poller = epoll_create1(0);
    Bot *bots = calloc(count, sizeof *bots);
    Reply *due = calloc(2 * count, sizeof *due); /* A ring, in order of time. */
    long first = 0, last = 0;
    for (int i = 0; i < count; i++) {
        char answer[4096] = "";
        bots[i].fd = dial(argv[1]);
        dprintf(bots[i].fd, "HELLO bot%d\n", i);
        for (int held = 0, size; !strstr(answer, "WELCOME"); held += size)
            if ((size = read(bots[i].fd, answer + held, sizeof answer - held - 1)) <= 0) return 1;
        epoll_ctl(poller, EPOLL_CTL_ADD, bots[i].fd, &(struct epoll_event){EPOLLIN, {.ptr = bots + i}});
    }
    puts("signed in");
    fflush(stdout);
    for (int queued = 0;;) {
        for (int i = 0; i < 10 && queued < count; i++) dprintf(bots[queued++].fd, "PLAY\n");
        struct epoll_event events[256];
        int ready = epoll_wait(poller, events, 256, 1);
        for (int i = 0; i < ready; i++) {
            Bot *bot = events[i].data.ptr;
            ssize_t size = read(bot->fd, bot->in + bot->held, sizeof bot->in - bot->held);
            if (size <= 0) return 1;
            char *line = bot->in, *stop = line + bot->held + size, *end;
            for (; (end = memchr(line, '\n', stop - line)); line = end + 1) {
                *end = 0;
                if (strncmp(line, "TURN", 4)) continue;
                Reply *reply = due + last++ % (2 * count);
                reply->at = now_ms() + think_ms, reply->fd = bot->fd;
                answer_turn(line, reply->text);
            }
            memmove(bot->in, line, bot->held = stop - line);
        }
        for (Reply *reply; first < last && (reply = due + first % (2 * count))->at <= now_ms(); first++)
            if (write(reply->fd, reply->text, strlen(reply->text)) < 0) return 1;
    }
}
