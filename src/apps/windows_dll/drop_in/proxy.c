/* A stand-in for winmm.dll, dinput8.dll or version.dll, which are only a way to get relan's DLL loaded. Each
 * export jumps to the function of the same name in Windows' own DLL. That DLL is loaded at the first call,
 * because DllMain() must not load one. CMakeLists.txt generates exports.h. */
#include <windows.h>

struct Export {
  FARPROC function; /* null until the first call */
  const char* name;
};

/* Called by the code below. Windows redirects a 32-bit process to its 32-bit system folder. */
FARPROC resolve(struct Export* wanted) __asm__("resolve");
FARPROC resolve(struct Export* wanted) {
  if (wanted->function != NULL) return wanted->function;
  const DWORD error = GetLastError();
  wchar_t path[MAX_PATH + 32] = L"";
  GetSystemDirectoryW(path, MAX_PATH);
  lstrcatW(path, L"\\" PROXIED_DLL ".dll");
  wanted->function = GetProcAddress(LoadLibraryW(path), wanted->name);
  /* The loader ends a program with this status if Windows lacks a function that the program imports. */
  if (wanted->function == NULL) TerminateProcess(GetCurrentProcess(), 0xC0000139);
  SetLastError(error);
  return wanted->function;
}

/* An export puts its struct's address into the accumulator, which holds no argument. None of these DLLs'
 * functions takes a floating-point number. */
#ifdef _WIN64
#define LOAD_ADDRESS(symbol) "lea " symbol "(%rip), %rax"
#define PREFIX ""
__asm__(
    ".text; .seh_proc forward; forward:\n"
    "push %rcx; push %rdx; push %r8; push %r9; sub $40, %rsp; .seh_stackalloc 72; .seh_endprologue\n"
    "mov %rax, %rcx; call resolve\n"
    "add $40, %rsp; pop %r9; pop %r8; pop %rdx; pop %rcx; jmp *%rax; .seh_endproc");
#else
#define LOAD_ADDRESS(symbol) "mov $" symbol ", %eax"
#define PREFIX "_"
__asm__(".text; forward: push %eax; call resolve; add $4, %esp; jmp *%eax");
#endif

/* Overlays overwrite the first bytes of functions such as timeGetTime(), so each gets 32 bytes. */
#define EXPORT(name)                                                                    \
  struct Export export_##name = {NULL, #name};                                          \
  __asm__(".text; .balign 32; .globl " PREFIX "proxy_" #name "; " PREFIX "proxy_" #name \
          ": " LOAD_ADDRESS(PREFIX "export_" #name) "; jmp forward; .balign 32");

#include "exports.h"
