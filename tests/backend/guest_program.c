/* Stands in for the agent, as init or over SSH. It greets, then obeys one letter at a time. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

static void print_matches(const char* pattern) {
  glob_t found = {0};
  glob(pattern, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; ++i) {
    printf("%s ", found.gl_pathv[i]);
  }
  globfree(&found);
}

static void use_port(void) {
  mount("none", "/dev", "devtmpfs", 0, NULL);
  mount("none", "/proc", "proc", 0, NULL);
  mount("none", "/sys", "sysfs", 0, NULL);
  int port = -1;
  while ((port = open("/dev/vport1p1", O_RDWR)) < 0) {
    usleep(1000);
  }
  dup2(port, STDIN_FILENO);
  dup2(port, STDOUT_FILENO);
}

int main(int argc, char** argv) {
  if (argc < 2) {
    return 2; /* It was not started by a test, so this may not be a guest. */
  }
  if (getpid() == 1) {
    use_port();
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (int i = 1; i < argc; ++i) {
    printf("[%s]", argv[i]);
  }
  puts("");
  for (int letter = 0; (letter = getchar()) != EOF; puts("")) {
    if (letter == 'm') {
      print_matches("/modules/*");
    } else if (letter == 'n') {
      print_matches("/sys/class/net/e*");
    } else if (letter == 'w') {
      const int file = open("/written", O_WRONLY | O_CREAT | O_EXCL, 0600);
      printf(file >= 0 && fsync(file) == 0 ? "written" : "not written");
    } else if (letter == 'p') {
      dprintf(open("/proc/sysrq-trigger", O_WRONLY), "c");
    }
  }
  return 0;
}
