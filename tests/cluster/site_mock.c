/* Preloaded into trawl, this plays the parts of a site that a test cannot set up, and logs some calls.
 *
 *   MOCK_MPI      what the MPI library says of itself
 *   MOCK_THREADS  the most threads that the process may have, as under ulimit -u, which does not bind root
 *   MOCK_LOG      a file that gets a line for each call below
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void note(const char* call, const char* detail) {
  const char* path = getenv("MOCK_LOG");
  FILE* log = path ? fopen(path, "a") : NULL;
  if (!log) return;
  fprintf(log, "%s %s\n", call, detail);
  fclose(log);
}

int MPI_Get_library_version(char* text, int* length) {
  if (!getenv("MOCK_MPI")) return REAL(MPI_Get_library_version)(text, length);
  *length = (int)strlen(strcpy(text, getenv("MOCK_MPI")));
  return 0;
}

int MPI_Init_thread(int* count, char*** words, int wanted, int* granted) {
  note("MPI_Init_thread", wanted == 3 ? "multiple" : "serialized");
  return REAL(MPI_Init_thread)(count, words, wanted, granted);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* data) {
  if (getenv("MOCK_THREADS")) {
    int threads = 0;
    DIR* tasks = opendir("/proc/self/task");
    for (struct dirent* task; (task = readdir(tasks));) threads += task->d_name[0] != '.';
    closedir(tasks);
    if (threads >= atoi(getenv("MOCK_THREADS"))) return EAGAIN;
  }
  return REAL(pthread_create)(thread, attributes, body, data);
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  if ((flags & O_ACCMODE) == O_RDONLY) note("open", path);
  return REAL(open)(path, flags, mode);
}

int mkostemp(char* pattern, int flags) {
  note("mkostemp", pattern);
  return REAL(mkostemp)(pattern, flags);
}

int rename(const char* from, const char* to) {
  note("rename", to);
  return REAL(rename)(from, to);
}

int fsync(int file) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) > 0) note("fsync", path);
  return REAL(fsync)(file);
}
