/* Prints a file's size and that many bytes of it: read CALL FILE. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined __GLIBC__ && defined __x86_64__ && defined OLD_GLIBC
/* What stat() compiled to before glibc 2.33. */
__asm__(".symver old_stat, __xstat@GLIBC_2.2.5");
int old_stat(int, const char *, struct stat *);
#define stat(path, status) old_stat(1, path, status)
#endif

static char buffer[4096];
/* Flags that aren't constant make a fortified build call __open_2. */
static volatile int flags = O_RDONLY;

int main(int count, char **words) {
    if (count != 3) return 2;
    const char *call = words[1], *path = words[2], *bytes = buffer;
    struct stat status;
    long length = -1;
    if (!strcmp(call, "open")) {
        if (stat(path, &status)) return 1;
        length = read(open(path, flags), buffer, status.st_size);
    } else if (!strcmp(call, "openat")) {
        int here = open(".", O_RDONLY | O_DIRECTORY);
        if (fstatat(here, path, &status, 0)) return 1;
        length = pread(openat(here, path, flags), buffer, status.st_size, 0);
    } else if (!strcmp(call, "fopen")) {
        if (lstat(path, &status)) return 1;
        length = fread(buffer, 1, status.st_size, fopen(path, "rb"));
    } else if (!strcmp(call, "freopen")) {
        if (stat(path, &status)) return 1;
        length = fread(buffer, 1, status.st_size, freopen(path, "r", stdin));
    } else if (!strcmp(call, "mmap")) {
        int fd = open(path, flags);
        if (fstat(fd, &status)) return 1;
        length = status.st_size;
        bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
    } else if (!strcmp(call, "syscall")) {
        if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0)) return 1;
        length = read(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY), buffer, status.st_size);
    }
    if (length < 0) return 1;
    printf("%ld %.*s", (long)status.st_size, (int)length, bytes);
    return 0;
}
