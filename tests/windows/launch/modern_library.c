/* The part of modern.c that differs between its builds. */
#include "modern.h"

#if defined USES_winmm
#include <mmsystem.h>

int use_library(void) {
  TIMECAPS limits = {0};
  return timeGetDevCaps(&limits, sizeof limits) == TIMERR_NOERROR && limits.wPeriodMax > 0 &&
         mmioStringToFOURCCA("wave", MMIO_TOUPPER) == mmioFOURCC('W', 'A', 'V', 'E');
}
#elif defined USES_version
int use_library(void) {
  static char data[10000];
  VS_FIXEDFILEINFO* info = NULL;
  UINT size = 0;
  return GetFileVersionInfoA("kernel32.dll", 0, sizeof data, data) &&
         VerQueryValueA(data, "\\", (void**)&info, &size) && info->dwSignature == VS_FFI_SIGNATURE;
}
#elif defined USES_dinput8
#define DIRECTINPUT_VERSION 0x0800
#include <dinput.h>

/* The fifth argument is on the stack in 64-bit code too. */
int use_library(void) {
  void* input = NULL;
  return DirectInput8Create(GetModuleHandleA(NULL), DIRECTINPUT_VERSION, &IID_IDirectInput8A, &input, NULL) ==
             DI_OK &&
         input != NULL;
}
#else
int use_library(void) { return 1; }
#endif
