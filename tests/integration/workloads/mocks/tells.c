/* The only file of a test's container image. It tells what it sees, or with an argument it waits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    char line[256], folder[256];
    int mitigated = 0;
    FILE *status = fopen("/proc/self/status", "r");

    if (count > 1)
        sleep(atoi(arguments[1]));
    while (fgets(line, sizeof line, status))
        if (strstr(line, "Speculation_Store_Bypass") && strstr(line, "thread mitigated"))
            mitigated = 1;
    printf("result %d\nuser %d in %s with %s\n", 1 + mitigated, getuid(), getcwd(folder, sizeof folder), getenv("FLAVOUR"));
    return 0;
}
