/* Print the file that Linux's early scan finds in the initrd on standard input. Usage: scan NAME */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PTR_ALIGN(pointer, block) ((const char *)(((uintptr_t)(pointer) + (block) - 1) / (block) * (block)))
#define pr_warn(...) fprintf(stderr, __VA_ARGS__)
#define strscpy(to, from, size) snprintf(to, size, "%s", from)
#define strlcpy strscpy
#include "lib/earlycpio.c"

static _Alignas(4096) char initrd[1 << 20];

int main(int count, char **words)
{
	struct cpio_data found = find_cpio_data(words[count - 1], initrd, fread(initrd, 1, sizeof initrd, stdin), NULL);

	return !found.size || !fwrite(found.data, found.size, 1, stdout);
}
