// Preloaded by a test. With INTERRUPT="SIGNAL N", the process gets that signal just before the Nth
// of its calls to the functions below.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

// A shell starts its background jobs with Ctrl-C ignored, and the tests may be one.
__attribute__((constructor)) static void heed_interrupts(void) { signal(SIGINT, SIG_DFL); }

static void step(void) {
    static int steps;
    int signal, wanted;
    if (sscanf(getenv("INTERRUPT"), "%d %d", &signal, &wanted) == 2 && ++steps == wanted) raise(signal);
}

#define WRAP(type, name, parameters, arguments) \
    type name parameters { \
        step(); \
        return ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; \
    }

WRAP(ssize_t, write, (int fd, const void *bytes, size_t count), (fd, bytes, count))
WRAP(int, fsync, (int fd), (fd))
WRAP(int, fdatasync, (int fd), (fd))
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode))
WRAP(int, linkat, (int a, const char *from, int b, const char *to, int flags), (a, from, b, to, flags))
WRAP(int, renameat, (int a, const char *from, int b, const char *to), (a, from, b, to))
