/* Defines Windows' basic types, with the sizes that they have on Windows. A ported game that defines them
 * itself must define RELAN_OWN_WINDOWS_H. */
#ifndef RELAN_COMPAT_BASE_TYPES_H
#define RELAN_COMPAT_BASE_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define WINAPI
#ifndef __stdcall
#define __stdcall /* NOLINT(bugprone-reserved-identifier) */
#endif
#define CALLBACK
#define APIENTRY
#define PASCAL
#define FAR
#define NEAR
#define VOID void
#define CONST const
#ifndef TRUE
#define TRUE 1
#define FALSE 0
#endif

typedef char CHAR, *PCHAR, *LPSTR, *PSTR;
typedef const char *LPCSTR, *PCSTR;
typedef uint8_t BYTE, UCHAR, BOOLEAN, *LPBYTE, *PBYTE, *PUCHAR;
typedef int16_t SHORT;
typedef uint16_t WORD, USHORT, *LPWORD;
typedef int BOOL, INT, *LPINT, *LPBOOL;
typedef unsigned int UINT;
typedef int32_t LONG, *PLONG, *LPLONG;
typedef uint32_t DWORD, ULONG, *LPDWORD, *PDWORD, *PULONG;
typedef int64_t LONGLONG;
typedef uint64_t ULONGLONG;
typedef intptr_t INT_PTR, LONG_PTR, LPARAM;
typedef uintptr_t UINT_PTR, ULONG_PTR, DWORD_PTR, WPARAM;
typedef size_t SIZE_T;
typedef void *PVOID, *LPVOID, *HANDLE, *HWND;
typedef const void* LPCVOID;
typedef int (*FARPROC)(void);

#define MAKEWORD(low, high) ((WORD)(((low) & 0xFF) | ((high) & 0xFF) << 8))
#define MAKELONG(low, high) ((LONG)((DWORD)(WORD)(low) | (DWORD)(WORD)(high) << 16))
#define LOBYTE(word) ((BYTE)((word) & 0xFF))
#define HIBYTE(word) ((BYTE)((word) >> 8 & 0xFF))
#define LOWORD(value) ((WORD)((DWORD_PTR)(value) & 0xFFFF))
#define HIWORD(value) ((WORD)((DWORD_PTR)(value) >> 16 & 0xFFFF))

#endif
