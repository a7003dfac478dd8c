/* trivial PORT NAME TABLES MATCHES: one connection that answers at once. */
#include "loopback.h"

static char in[1 << 20], out[1 << 16];

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    int fd = dial(argv[1]);
    dprintf(fd, "HELLO %s tables=%s\nPLAY matches=%s\n", argv[2], argv[3], argv[4]);
    size_t held = 0;
    ssize_t size;
    while ((size = read(fd, in + held, sizeof in - held)) > 0) {
        char *line = in, *stop = in + held + size, *end, *reply = out;
        for (; (end = memchr(line, '\n', stop - line)); line = end + 1) {
            *end = 0;
            if (!strncmp(line, "DONE", 4) || !strncmp(line, "BYE", 3)) return 0;
            if (!strncmp(line, "TURN", 4)) reply += answer_turn(line, reply);
        }
        memmove(in, line, held = stop - line);
        if (reply > out && write(fd, out, reply - out) < 0) return 1;
    }
    return 0;
}
