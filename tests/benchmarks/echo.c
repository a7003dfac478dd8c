/* echo PORT: sends back whatever it reads. */
#include "loopback.h"

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    int fd = dial(argv[1]);
    char buffer[256];
    ssize_t size;
    while ((size = read(fd, buffer, sizeof buffer)) > 0)
        if (write(fd, buffer, size) != size) return 1;
    return 0;
}
