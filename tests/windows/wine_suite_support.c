/* What Wine's conformance tests need in order to link outside Wine's own build. See scripts/check-wine. */
#include <string.h>

int winetest_get_mainargs(char*** arguments);

/* Whether the command line, SUITE FUNCTION, names this function. */
int is_chosen(const char* function) {
  char** arguments = NULL;
  return winetest_get_mainargs(&arguments) > 2 && strcmp(arguments[2], function) == 0;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the name is Wine's */
const char* __wine_dbg_strdup(const char* text) { return strdup(text); }
