/* The chat's console for a terminal. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "chat.h"
#include "packet.h"

void console_printf(const char* format, ...) {
  char line[2 * MAX_PACKET];
  va_list values;
  va_start(values, format);
  vsnprintf(line, sizeof line, format, values);
  va_end(values);
  /* Print with one call, so that lines from two threads do not interleave. */
  printf("%s\n", line);
  fflush(stdout);
}

int main(int argc, char** argv) {
  const int use_ipx = argc == 3 && strcmp(argv[2], "--ipx") == 0;
  if (argc != 2 + use_ipx || argv[1][0] == '-') {
    fputs("Usage: chat NAME [--ipx]\n", stderr);
    return 2;
  }
  if (!chat_start(argv[1], use_ipx)) return 1;

  char line[MAX_TEXT + 1]; /* a longer line is sent as several lines */
  while (fgets(line, sizeof line, stdin) != NULL) {
    line[strcspn(line, "\r\n")] = '\0';
    if (line[0] != '\0') chat_say(line);
  }
  chat_stop();
  return 0;
}
