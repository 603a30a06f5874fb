/* Runs the cases on Windows' WinSock, as one machine. Usage: table.exe system|relan [FILTER]
 *
 * With "relan" the IPX cases run too, and the run fails unless the calls went through relan's DLL. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

#include "table.h"

static void use(enum machine machine) { (void)machine; }

static unsigned answers_of_relan(void) {
  const FARPROC count =
      GetProcAddress(GetModuleHandleA(sizeof(void*) == 4 ? "relan32.dll" : "relan64.dll"), "relan_answers");
  return count == NULL ? 0 : ((unsigned (*)(void))(void (*)(void))count)();
}

int main(int argc, char** argv) {
  const int on_relan = argc > 1 && strcmp(argv[1], "relan") == 0;
  const struct platform windows = {NEEDS_IPV6 | (on_relan ? NEEDS_IPX | NEEDS_RELAN | NEEDS_ROOM : 0), use,
                                   NULL};
  const int status = run_cases(&windows, argc > 2 ? argv[2] : NULL);
  printf("relan answered %u calls\n", answers_of_relan());
  return on_relan == (answers_of_relan() > 0) ? status : 2;
}
