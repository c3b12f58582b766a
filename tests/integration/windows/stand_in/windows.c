/* Stands in for ntdll.dll, kernel32.dll and shell32.dll, so that the real declarations and marshalling are run. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PROCESS 0x10000000
static int kills_on_close[1024], closers[1024], leaders[1024], jobs;
static int64_t reaped_before[1024];

static int read_file(const char *name, void *buffer, int length)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/kernel/%s", getenv("STAND_IN"), name);
    FILE *file = fopen(path, "rb");
    if (!file)
        return -1;
    int got = fread(buffer, 1, length, file);
    fclose(file);
    return got;
}

uint32_t NtQuerySystemInformation(int class, void *buffer, int length, int *returned)
{
    char name[16];
    snprintf(name, sizeof name, "%d", class);
    *returned = read_file(name, buffer, length);
    return *returned < 0 ? 0xC0000003 : 0;
}

/* With the shadow on it enters the kernel three times, so that there is an overhead to find. */
int NtQueryTimerResolution(uint32_t *coarsest, uint32_t *finest, uint32_t *current)
{
    static int entries;
    uint32_t shadow = 0;
    if (!entries) {
        read_file("196", &shadow, sizeof shadow);
        entries = shadow & 1 ? 3 : 1;
    }
    for (int entry = 0; entry < entries; entry++)
        *coarsest = *finest = *current = syscall(SYS_getppid);
    return 0;
}

/* The file "groups" has one byte for each processor group: the number of its CPUs. */
uint16_t GetActiveProcessorGroupCount(void)
{
    uint8_t sizes[32];
    return read_file("groups", sizes, sizeof sizes);
}

uint32_t GetActiveProcessorCount(uint16_t group)
{
    uint8_t sizes[32];
    int groups = read_file("groups", sizes, sizeof sizes), count = 0;
    for (int each = 0; each < groups; each++)
        count += group == 0xFFFF || group == each ? sizes[each] : 0;
    return count;
}

/* Only the times of one group's CPUs. Each CPU is busy for a thousandth of its time. */
uint32_t NtQuerySystemInformationEx(int class, uint16_t *group, int group_length, int64_t *times, int length, int *returned)
{
    struct timespec now;
    if (class != 8 || group_length != 2 || *group >= GetActiveProcessorGroupCount())
        return 0xC000000D;
    *returned = 48 * GetActiveProcessorCount(*group);
    if (length < *returned || length % 48)
        return 0xC0000004;
    clock_gettime(CLOCK_MONOTONIC, &now);
    for (int64_t *cpu = times; cpu < times + *returned / 8; cpu += 6) {
        cpu[0] = cpu[1] = now.tv_sec * 10000000 + now.tv_nsec / 100;
        cpu[2] = cpu[0] / 1000;
    }
    return 0;
}

/* For the module win_powershell, which points the console's handles at pipes of its own. */
intptr_t GetConsoleWindow(void) { return 1; }
intptr_t GetStdHandle(int which) { return which; }
int SetStdHandle(int which, intptr_t handle) { return 1; }

int IsUserAnAdmin(void)
{
    char mark;
    return read_file("not-an-administrator", &mark, 1) < 0;
}

intptr_t CreateJobObjectW(void *attributes, void *name) { return ++jobs; }

int SetInformationJobObject(intptr_t job, int class, uint32_t *limits, int length)
{
    kills_on_close[job] = limits[4] & 0x2000;
    return class == 9 && length == 144;
}

static int64_t reaped_time(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 10000000 + (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 10;
}

/* A job's CPU time is that of its first process while that lives, and then what has been reaped since it started. */
int QueryInformationJobObject(intptr_t job, int class, int64_t *accounts, int length, void *returned)
{
    clockid_t clock;
    struct timespec used;
    int lives = !clock_getcpuclockid(leaders[job], &clock) && !clock_gettime(clock, &used);
    accounts[0] = lives ? used.tv_sec * 10000000 + used.tv_nsec / 100 : reaped_time() - reaped_before[job];
    accounts[1] = 0;
    return class == 1 && length == 48;
}

intptr_t OpenProcess(int access, int inherit, int id) { return PROCESS + id; }

/* powershell.exe leads a process group. A watcher ends that once the handle is closed, or its holder dies. */
int AssignProcessToJobObject(intptr_t job, intptr_t process)
{
    int ends[2];
    char nothing;
    if (!kills_on_close[job] || pipe2(ends, 02000000 /* O_CLOEXEC */))
        return 0;
    if (!fork()) {
        setsid();
        dup2(ends[0], 0);
        syscall(SYS_close_range, 1, ~0U, 0);
        if (read(0, &nothing, 1) == 0)
            kill(-(process - PROCESS), SIGKILL);
        _exit(0);
    }
    close(ends[0]);
    closers[job] = ends[1];
    leaders[job] = process - PROCESS;
    reaped_before[job] = reaped_time();
    return 1;
}

int CloseHandle(intptr_t handle) { return handle >= PROCESS || !close(closers[handle]); }
