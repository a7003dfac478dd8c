#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int dial(const char *port) {
    struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(atoi(port))};
    to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (connect(fd, (struct sockaddr *)&to, sizeof to)) perror("connect"), exit(1);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

/* Calls a bid above a third of the dice, and otherwise raises the least. Returns the reply's length. */
static inline int answer_turn(const char *turn, char *reply) {
    int quantity = atoi(strstr(turn, " bid=") + 5), dice = atoi(strstr(turn, " max=") + 5);
    return sprintf(reply, "%s id=%d\n", 3 * quantity > dice ? "LIAR" : "RAISE", atoi(strstr(turn, " id=") + 4));
}
