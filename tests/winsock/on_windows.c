/* The table on Windows' own WinSock, or Wine's: one machine, with no IPX. Usage: table.exe [FILTER] */
#include <stddef.h>

#include "table.h"

static void use(enum machine machine) { (void)machine; }

int main(int argc, char** argv) {
  const struct platform windows = {0, use, NULL};
  return run_cases(&windows, argc > 1 ? argv[1] : NULL);
}
