#include <stdio.h>
#include <string.h>

#include "table.h"

int main(int argc, char** argv) {
  const int has_url = argc > 1 && strcmp(argv[1], "relay") == 0;
  const int filter_at = has_url ? 3 : 2;
  if (argc < filter_at || argc > filter_at + 1) {
    printf("Usage: %s sim|real [FILTER], or %s relay URL [FILTER]\n", argv[0], argv[0]);
    return 2;
  }
  return run_table(argv[1], has_url ? argv[2] : NULL, argc > filter_at ? argv[filter_at] : NULL);
}
