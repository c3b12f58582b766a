/* Open-loop load for the built-in nginx and Redis: arrivals http|redis HOST PORT RATE SECONDS CONNECTIONS THREADS
 *
 * Requests fall due at random (Poisson) times, whatever the server does, and latency counts from then. The tools that
 * distributions package for these protocols count from when a request was sent, which hides every stall.
 *
 * It prints raw counts for load.py: "latency KIND MICROSECONDS COUNT", and one "thread" line for each thread.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

/* Each bucket of latencies is 0.5% wider than the last, from a microsecond to over an hour. */
enum { BUCKETS = 4600, BUCKETS_PER_E = 200, KEYS = 100000, PATIENCE_S = 10, GET = 0, SET = 1 };

struct connection {
    int fd, kind, waiting;
    double due, sent;
    /* The start of the answer, its bytes so far, and its whole length once the start has told that. */
    char head[1024];
    long received, length;
};

struct worker {
    pthread_t id;
    struct connection *connections, **idle;
    int count, first_idle, idle_count;
    unsigned short seed[3];
    long latencies[2][BUCKETS], undrawn, answered, unsent;
    /* The quickest round trip, and the shortest wait for a connection in the last quarter of the time. */
    double fastest, least_wait, cpu_s;
    char buffer[1 << 16];
};

static int is_redis;
static const char *host, *port;
static double start, end;

static void fail(const char *what, const char *why) {
    fprintf(stderr, "%s %s port %s: %.*s\n", what, host, port, (int)strcspn(why, "\r\n"), why);
    _exit(1);
}

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static double now(void) { return read_clock(CLOCK_MONOTONIC); }

/* Return the next due time. These are Poisson arrivals with a fixed count, so that a step offers exactly its rate. */
static double draw_next(struct worker *w, double last) {
    return w->undrawn ? last - (end - last) * expm1(log(1 - erand48(w->seed)) / w->undrawn--) : end;
}

static int draw_kind(struct worker *w) { return is_redis && erand48(w->seed) < 0.5 ? SET : GET; }

static void count_latency(struct worker *w, int kind, double seconds) {
    int bucket = seconds > 1e-6 ? (int)ceil(log(seconds * 1e6) * BUCKETS_PER_E) : 0;
    w->latencies[kind][bucket < BUCKETS ? bucket : BUCKETS - 1]++;
}

static void send_text(struct connection *c, const char *text) {
    c->received = c->length = 0;
    c->waiting = 1;
    if (send(c->fd, text, strlen(text), MSG_NOSIGNAL) != (ssize_t)strlen(text))
        fail("cannot send to", strerror(errno));
}

static void send_request(struct worker *w, struct connection *c) {
    char text[128] = "GET /file HTTP/1.1\r\nHost: sidelab\r\n\r\n";
    c->kind = draw_kind(w);
    if (is_redis)
        snprintf(text, sizeof text, "*%d\r\n$3\r\n%s\r\n$16\r\nkey:%012ld\r\n%s", 2 + c->kind, c->kind ? "SET" : "GET",
                 nrand48(w->seed) % KEYS, c->kind ? "$3\r\nxxx\r\n" : "");
    send_text(c, text);
}

/* Return the length of a whole answer, or 0 if its start does not tell yet. */
static long find_length(const char *head) {
    const char *mark = is_redis ? "\r\n" : "\r\n\r\n", *stop = strstr(head, mark);
    if (!stop)
        return 0;
    long length = stop - head + strlen(mark);
    if (is_redis) {
        if (*head != '+' && *head != '$')
            fail("an error from", head);
        return *head == '$' && head[1] != '-' ? length + atol(head + 1) + 2 : length;
    }
    const char *field = strcasestr(head, "\r\nContent-Length:");
    if (strncmp(head, "HTTP/1.1 200", 12) || !field)
        fail("an error from", head);
    return length + atol(strchr(field, ':') + 1);
}

/* Read once, and return whether the answer is complete. */
static int receive(struct worker *w, struct connection *c) {
    long size = recv(c->fd, w->buffer, sizeof w->buffer, 0), room = sizeof c->head - 1 - c->received;
    if (size <= 0)
        fail("no answer from", !size ? "it closed the connection" : errno == EAGAIN ? "timed out" : strerror(errno));
    if (!c->waiting || (!c->length && room <= 0))
        fail("an error from", "its answer is not understood");
    if (!c->length) {
        long kept = size < room ? size : room;
        memcpy(c->head + c->received, w->buffer, kept);
        c->head[c->received + kept] = 0;
        c->length = find_length(c->head);
    }
    c->received += size;
    c->waiting = !c->length || c->received < c->length;
    return !c->waiting;
}

/* Connect, log in, and make one request that is not counted. */
static void open_connection(struct worker *w, struct connection *c, struct addrinfo *addresses) {
    struct timeval patience = {PATIENCE_S, 0};
    int on = 1, error = 0;
    for (struct addrinfo *each = addresses;; each = each->ai_next) {
        if (!each)
            fail("cannot connect to", error == EINPROGRESS ? "timed out. Is a firewall in the way?" : strerror(error));
        c->fd = socket(each->ai_family, SOCK_STREAM, 0);
        setsockopt(c->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        if (c->fd >= 0 && !connect(c->fd, each->ai_addr, each->ai_addrlen))
            break;
        error = errno;
        close(c->fd);
    }
    setsockopt(c->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (is_redis && getenv("SIDELAB_KEY")) {
        char text[256];
        snprintf(text, sizeof text, "AUTH %s\r\n", getenv("SIDELAB_KEY"));
        for (send_text(c, text); !receive(w, c);) {}
    }
    for (send_request(w, c); !receive(w, c);) {}
}

static void wake_at(int timer, double time) {
    struct itimerspec setting = {.it_value = {(time_t)time, (long)((time - floor(time)) * 1e9)}};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL);
}

static void *offer_load(void *argument) {
    struct worker *w = argument;
    int events = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    if (events < 0 || timer < 0)
        fail("cannot wait for", strerror(errno));
    /* Edge-triggered, so that the timer need not be read. */
    epoll_ctl(events, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN | EPOLLET, {.ptr = NULL}});
    for (int n = 0; n < w->count; n++) {
        w->idle[w->idle_count++] = &w->connections[n];
        epoll_ctl(events, EPOLL_CTL_ADD, w->connections[n].fd, &(struct epoll_event){EPOLLIN, {.ptr = w->idle[n]}});
    }
    /* A request that finds no idle connection keeps its due time, so the queue is this one number. */
    double due = draw_next(w, start), wakes = 0, time;
    while ((time = now()) < end || w->idle_count < w->count) {
        for (; due <= time && time < end && w->idle_count; due = draw_next(w, due)) {
            struct connection *c = w->idle[w->first_idle];
            w->first_idle = (w->first_idle + 1) % w->count;
            w->idle_count--;
            c->due = due;
            c->sent = now();
            if (4 * (end - time) < end - start)
                w->least_wait = fmin(w->least_wait, c->sent - due);
            send_request(w, c);
        }
        if (time > end + PATIENCE_S)
            fail("no answer from", "timed out");
        if (time < end && w->idle_count && wakes != due)
            wake_at(timer, wakes = due);
        struct epoll_event ready[64];
        for (int n = 0, found = epoll_wait(events, ready, 64, 1000); n < found; n++) {
            struct connection *c = ready[n].data.ptr;
            if (c && receive(w, c)) {
                time = now();
                count_latency(w, c->kind, time - c->due);
                w->fastest = fmin(w->fastest, time - c->sent);
                w->answered++;
                w->idle[(w->first_idle + w->idle_count++) % w->count] = c;
            }
        }
    }
    w->cpu_s = read_clock(CLOCK_THREAD_CPUTIME_ID);
    /* What was due but never sent has waited at least until now. */
    for (; due < end; due = draw_next(w, due), w->unsent++)
        count_latency(w, draw_kind(w), time - due);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 8)
        return 2;
    is_redis = !strcmp(argv[1], "redis"), host = argv[2], port = argv[3];
    int connections = atoi(argv[6]), threads = atoi(argv[7]);
    long requests = lround(atof(argv[4]) * atof(argv[5]));

    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    struct addrinfo *addresses;
    int error = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error)
        fail("cannot find", gai_strerror(error));

    struct worker *workers = calloc(threads, sizeof *workers);
    srand48((long)(now() * 1e6));
    for (int t = 0; t < threads; t++) {
        struct worker *w = &workers[t];
        w->count = (connections + t) / threads;
        w->connections = calloc(w->count, sizeof *w->connections);
        w->idle = calloc(w->count, sizeof *w->idle);
        w->undrawn = (requests + t) / threads;
        w->fastest = w->least_wait = INFINITY;
        for (int n = 0; n < 3; n++)
            w->seed[n] = lrand48();
        for (int n = 0; n < w->count; n++)
            open_connection(w, &w->connections[n], addresses);
    }
    /* Time for every thread to start. */
    start = now() + 0.05, end = start + atof(argv[5]);
    for (int t = 0; t < threads; t++)
        if ((error = pthread_create(&workers[t].id, NULL, offer_load, &workers[t])))
            fail("cannot start a thread for", strerror(error));
    for (int t = 0; t < threads; t++)
        pthread_join(workers[t].id, NULL);

    for (int t = 0; t < threads; t++)
        printf("thread %ld %ld %.9f %.6f %.3f\n", workers[t].answered, workers[t].unsent, workers[t].fastest,
               workers[t].least_wait, workers[t].cpu_s);
    for (int kind = GET; kind <= SET; kind++)
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            long count = 0;
            for (int t = 0; t < threads; t++)
                count += workers[t].latencies[kind][bucket];
            if (count)
                printf("latency %s %.3f %ld\n", kind ? "SET" : "GET", exp((double)bucket / BUCKETS_PER_E), count);
        }
    return 0;
}
