/* Time the kernel's basic paths, in nanoseconds for one operation.
 *
 * Each path gives its mean and its fastest batch, for the reasons given in batches.py.
 * The paths take turns, on a few CPUs, so that one disturbed moment or CPU spoils none of them.
 */
#define _GNU_SOURCE
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK = 4096, PAGES = 64, WATCHED = 100, MOST_CPUS = 4, TURN_NS = 15000000 };

/* A call that fails is quick, and must not pass for a fast one. */
#define MUST(condition) do { if (!(condition)) { perror(#condition); exit(1); } } while (0)

static char buffer[BLOCK];
static long page;
static int file, to_partner[2], from_partner[2], sockets[2], epoll_set;
static struct pollfd watched[WATCHED];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void system_call(void) { syscall(SYS_getppid); }
static void read_block(void) { MUST(pread(file, buffer, BLOCK, 0) == BLOCK); }
static void write_block(void) { MUST(pwrite(file, buffer, BLOCK, 0) == BLOCK); }
static void poll_all(void) { MUST(poll(watched, WATCHED, 0) == WATCHED); }

static void switch_twice(void)
{
    MUST(write(to_partner[1], buffer, 1) == 1);
    MUST(read(from_partner[0], buffer, 1) == 1);
}

static void fault_pages(void)
{
    volatile char *area = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(area != MAP_FAILED);
    for (int at = 0; at < PAGES; at++)
        area[at * page] = 1;
    MUST(munmap((void *)area, PAGES * page) == 0);
}

static void map_file(void)
{
    void *area = mmap(NULL, BLOCK, PROT_READ, MAP_PRIVATE, file, 0);
    MUST(area != MAP_FAILED && munmap(area, BLOCK) == 0);
}

static void fork_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    MUST(child > 0 && waitpid(child, NULL, 0) == child);
}

static void send_and_receive(void)
{
    MUST(send(sockets[0], buffer, 64, 0) == 64);
    MUST(recv(sockets[1], buffer, 64, 0) == 64);
}

static void epoll_all(void)
{
    struct epoll_event events[WATCHED];
    MUST(epoll_wait(epoll_set, events, WATCHED, 0) == WATCHED);
}

static struct path {
    const char *name;
    void (*call)(void);
    int calls_in_batch, operations_in_call;
    double fastest, total;
    long batches;
} paths[] = {
    {"system call", system_call, 2000, 1, INFINITY},
    {"context switch", switch_twice, 100, 2, INFINITY},
    {"page fault", fault_pages, 4, PAGES, INFINITY},
    {"mmap", map_file, 200, 1, INFINITY},
    {"fork", fork_child, 4, 1, INFINITY},
    {"read", read_block, 1000, 1, INFINITY},
    {"write", write_block, 500, 1, INFINITY},
    {"send and receive", send_and_receive, 300, 1, INFINITY},
    {"poll", poll_all, 200, 1, INFINITY},
    {"epoll", epoll_all, 200, 1, INFINITY},
};
enum { PATHS = sizeof paths / sizeof *paths };

static pid_t start_partner(void)
{
    MUST(pipe(to_partner) == 0 && pipe(from_partner) == 0);
    pid_t partner = fork();
    MUST(partner >= 0);
    if (partner == 0) {
        close(to_partner[1]);
        while (read(to_partner[0], buffer, 1) == 1 && write(from_partner[1], buffer, 1) == 1)
            continue;
        _exit(0);
    }
    return partner;
}

static void open_all(void)
{
    page = sysconf(_SC_PAGESIZE);
    /* In memory, so that no disk or file system's journal is measured. */
    MUST((file = syscall(SYS_memfd_create, "paths", 0)) >= 0);
    write_block();
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    MUST((epoll_set = epoll_create1(0)) >= 0);
    for (int at = 0; at < WATCHED; at++) {
        struct epoll_event event = {.events = EPOLLIN};
        watched[at] = (struct pollfd){.fd = eventfd(1, 0), .events = POLLIN};
        MUST(epoll_ctl(epoll_set, EPOLL_CTL_ADD, watched[at].fd, &event) == 0);
    }
}

static void run_batch(struct path *path)
{
    for (int call = 0; call < path->calls_in_batch; call++)
        path->call();
}

static void take_turn(struct path *path)
{
    /* Not timed: it pays for the move to this CPU, and for the path before. */
    run_batch(path);
    double ended = now(), deadline = ended + TURN_NS;
    while (ended < deadline) {
        double started = ended;
        run_batch(path);
        ended = now();
        double each = (ended - started) / path->calls_in_batch / path->operations_in_call;
        path->fastest = fmin(path->fastest, each);
        path->total += each;
        path->batches++;
    }
}

static void print_times(const char *label, const double *times)
{
    double logs = 0;
    for (int at = 0; at < PATHS; at++) {
        printf("%s%s: %.4f ns\n", label, paths[at].name, times[at]);
        logs += log(times[at]);
    }
    printf("%ssystem calls per second: %.0f\n", label, 1e9 / times[0]);
    printf("%sgeometric mean: %.4f ns\n", label, exp(logs / PATHS));
}

int main(int count, char **arguments)
{
    MUST(count == 2);
    pid_t partner = start_partner();
    open_all();

    cpu_set_t allowed, one;
    int cpus[MOST_CPUS], cpu_count = 0;
    MUST(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int cpu = 0; cpu < CPU_SETSIZE && cpu_count < MOST_CPUS; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[cpu_count++] = cpu;

    for (int turn = 0; turn < fmax(1, atof(arguments[1]) * 1e9 / TURN_NS); turn++) {
        CPU_ZERO(&one);
        CPU_SET(cpus[turn % cpu_count], &one);
        MUST(sched_setaffinity(0, sizeof one, &one) == 0 && sched_setaffinity(partner, sizeof one, &one) == 0);
        for (int at = 0; at < PATHS; at++)
            take_turn(&paths[at]);
    }

    double means[PATHS], fastest[PATHS];
    for (int at = 0; at < PATHS; at++) {
        means[at] = paths[at].total / paths[at].batches;
        fastest[at] = paths[at].fastest;
    }
    print_times("mean, ", means);
    puts("Fastest batches:");
    print_times("", fastest);
    return 0;
}
