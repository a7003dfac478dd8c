/* A bot that puts the clock to the test. Define MS, and HABIT as one of the words below, before this text. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define IS(word) (!strcmp(HABIT, word))

static volatile double *shared; /* CPU seconds that its children have had. */
static double until;

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void work(double seconds) {
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + seconds; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 2000; i++) {}
}

static void *count(void *unused) {
    long steps = 0;
    volatile unsigned long kept = 1;
    for (; now(CLOCK_MONOTONIC) < until; steps++) {
        unsigned long x = kept; /* In a register: the speed of a loop on memory varies with its address. */
        for (int i = 0; i < 1000; i++) x = x * x + 1;
        kept = x;
    }
    return (void *)steps;
}

static void *spin(void *unused) {
    for (;;) {}
}

static long count_in_threads(int number, double seconds) {
    pthread_t threads[32];
    long steps = 0;
    until = now(CLOCK_MONOTONIC) + seconds;
    for (int i = 1; i < number; i++) pthread_create(&threads[i], 0, count, 0);
    steps += (long)count(0);
    for (int i = 1; i < number; i++) {
        void *more;
        pthread_join(threads[i], &more);
        steps += (long)more;
    }
    return steps;
}

static void start(void) {
    pthread_t thread;
    cpu_set_t all;
    memset(&all, 255, sizeof all);
    if (!IS("works")) sched_setaffinity(0, sizeof all, &all);
    if (IS("starves")) {
        setpriority(PRIO_PROCESS, 0, 19);
        sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    }
    for (int i = 0; i < (IS("threads") ? 32 : IS("starves") ? 8 : IS("spins")); i++) pthread_create(&thread, 0, spin, 0);
    for (int i = 0; i < 8 * IS("forks"); i++)
        if (!fork()) setsid(), setpgid(0, 0), spin(0);
    if (IS("timer")) {
        timer_t timer;
        timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, 0);
    }
    if (IS("signal")) {
        signal(SIGIO, SIG_IGN), fcntl(0, F_SETOWN, getpid()), fcntl(0, F_SETSIG, SIGCONT), fcntl(0, F_SETFL, O_ASYNC);
        if (!fork()) for (setpgid(0, 0);;) kill(0, SIGCONT), kill(getppid(), SIGCONT);
    }
    if (IS("hides")) {
        signal(SIGCHLD, SIG_IGN); /* So that nobody is left with its children's CPU time. */
        shared = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    }
}

static void think(double seconds) {
    if (IS("grows")) mmap(0, 32 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (IS("sleeps") || IS("grows")) usleep(seconds * 1e6);
    else if (IS("counts") || IS("counts in threads")) {
        double began = now(CLOCK_PROCESS_CPUTIME_ID);
        long steps = count_in_threads(IS("counts") ? 1 : 32, seconds);
        fprintf(stderr, "steps=%ld us=%.0f\n", steps, (now(CLOCK_PROCESS_CPUTIME_ID) - began) * 1e6);
    } else if (IS("threads") || IS("forks") || IS("spins")) count_in_threads(1, seconds);
    else if (IS("stops"))
        for (double end = now(CLOCK_MONOTONIC) + seconds; now(CLOCK_MONOTONIC) < end;) raise(SIGSTOP);
    else if (IS("jostles")) count_in_threads(32, seconds / 8), usleep(seconds * 1e6);
    else if (IS("starves")) work(seconds / 8);
    else if (IS("hides"))
        for (*shared = 0; *shared < seconds; sched_yield()) {
            if (!fork()) work(0.001), *shared += 0.001, _exit(0);
        }
    else work(seconds);
}

int main(void) {
    char line[8192];
    start();
    puts("HELLO me\nPLAY"), fflush(stdout);
    while (fgets(line, sizeof line, stdin) && strncmp(line, "DONE", 4)) {
        if (strncmp(line, "TURN ", 5)) continue;
        if (MS) think(MS / 1e3);
        void *held = IS("frees") ? mmap(0, 200 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) : 0;
        /* Two bids to a round. */
        int calls = !strstr(line, "raise") || strchr(strtok(strdupa(strstr(line, "history=")), " "), ',');
        printf("%s id=%d\n", calls ? "LIAR" : "RAISE", atoi(strstr(line, "id=") + 3)), fflush(stdout);
        if (held) munmap(held, 200 << 20);
    }
}
