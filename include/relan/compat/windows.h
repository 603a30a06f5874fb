/* Replaces the part of <windows.h> that netcode needs: threads, synchronization objects and the clock.
 * Threads: see <relan/thread.h>. */
#ifndef RELAN_COMPAT_WINDOWS_H
#define RELAN_COMPAT_WINDOWS_H

#include <relan/winsock.h>
#include <string.h>

#include "relan_base_types.h"
#include "relan_system.h"

#define INFINITE RELAN_FOREVER
#define WAIT_OBJECT_0 0u
#define WAIT_ABANDONED 0x80u /* never returned: an abandoned mutex counts as released */
#define WAIT_TIMEOUT 258u
#define WAIT_FAILED 0xFFFFFFFFu
#define STILL_ACTIVE 259u
#define MAXIMUM_WAIT_OBJECTS RELAN_MAX_WAIT
#define INVALID_HANDLE_VALUE ((HANDLE)(INT_PTR)(-1))
#define NO_ERROR 0
#define ERROR_SUCCESS 0
#define THREAD_PRIORITY_BELOW_NORMAL (-1)
#define THREAD_PRIORITY_NORMAL 0
#define THREAD_PRIORITY_ABOVE_NORMAL 1
#define THREAD_PRIORITY_HIGHEST 2
#define THREAD_PRIORITY_TIME_CRITICAL 15

#define ZeroMemory(place, size) memset((place), 0, (size))
#define CopyMemory(to, from, size) memcpy((to), (from), (size))

#define GetLastError() ((DWORD)relan_WSAGetLastError())
#define SetLastError(error) relan_WSASetLastError((int)(error))
#define GetCurrentThreadId relan_thread_id
#define ExitThread relan_thread_exit
#define CreateEvent CreateEventA
#define CreateMutex CreateMutexA
#define CreateSemaphore CreateSemaphoreA
#define timeGetTime GetTickCount

typedef relan_lock CRITICAL_SECTION, *LPCRITICAL_SECTION;
typedef DWORD (*LPTHREAD_START_ROUTINE)(LPVOID);
typedef void* LPSECURITY_ATTRIBUTES;

static __inline__ void Sleep(DWORD ms) { relan_sleep(ms); }
static __inline__ DWORD GetTickCount(void) { return (DWORD)relan_time_ms(); }
static __inline__ ULONGLONG GetTickCount64(void) { return relan_time_ms(); }
static __inline__ BOOL CloseHandle(HANDLE handle) { return relan_close(handle) == RELAN_OK; }

static __inline__ DWORD WaitForMultipleObjects(DWORD count, const HANDLE* handles, BOOL all, DWORD ms) {
  const int result = relan_wait(handles, count, all, ms);
  if (result >= 0) return (DWORD)result;
  return result == RELAN_TIMEOUT ? WAIT_TIMEOUT : WAIT_FAILED;
}

static __inline__ DWORD WaitForSingleObject(HANDLE handle, DWORD ms) {
  return WaitForMultipleObjects(1, &handle, FALSE, ms);
}

/* Fails unless `flags` is 0, so a thread cannot start suspended. */
static __inline__ HANDLE CreateThread(LPSECURITY_ATTRIBUTES security, SIZE_T stack_size,
                                      LPTHREAD_START_ROUTINE run, LPVOID user, DWORD flags, LPDWORD id) {
#ifdef __wasm__
  /* On Windows, `stack_size` is only the initial commit, and the stack can grow to at least 1 MiB. */
  if (stack_size < 0x100000) stack_size = 0x100000;
#endif
  HANDLE thread = flags == 0 ? relan_thread_create(run, user, stack_size) : NULL;
  (void)security;
  if (id != NULL) *id = (DWORD)(UINT_PTR)thread;
  return thread;
}

static __inline__ BOOL GetExitCodeThread(HANDLE thread, LPDWORD code) {
  const int result = relan_thread_result(thread, code);
  if (result == RELAN_AGAIN) *code = STILL_ACTIVE;
  return result == RELAN_OK || result == RELAN_AGAIN;
}

/* Has no effect, because these threads have no priorities. */
static __inline__ BOOL SetThreadPriority(HANDLE thread, int priority) {
  (void)priority;
  return thread != NULL;
}

static __inline__ HANDLE CreateEventA(LPSECURITY_ATTRIBUTES security, BOOL manual, BOOL set, LPCSTR name) {
  (void)security;
  return relan_event_create(manual, set, name);
}

static __inline__ BOOL SetEvent(HANDLE event) { return relan_event_set(event) == RELAN_OK; }
static __inline__ BOOL ResetEvent(HANDLE event) { return relan_event_reset(event) == RELAN_OK; }

static __inline__ HANDLE CreateSemaphoreA(LPSECURITY_ATTRIBUTES security, LONG count, LONG maximum,
                                          LPCSTR name) {
  (void)security;
  return relan_semaphore_create(count, maximum, name);
}

static __inline__ BOOL ReleaseSemaphore(HANDLE semaphore, LONG count, LPLONG before) {
  const LONG result = relan_semaphore_release(semaphore, count);
  if (result >= 0 && before != NULL) *before = result;
  return result >= 0;
}

static __inline__ HANDLE CreateMutexA(LPSECURITY_ATTRIBUTES security, BOOL owned, LPCSTR name) {
  (void)security;
  return relan_mutex_create(owned, name);
}

static __inline__ BOOL ReleaseMutex(HANDLE mutex) { return relan_mutex_release(mutex) == RELAN_OK; }

static __inline__ void InitializeCriticalSection(LPCRITICAL_SECTION lock) { ZeroMemory(lock, sizeof *lock); }
static __inline__ void DeleteCriticalSection(LPCRITICAL_SECTION lock) { (void)lock; }
/* Aborts on failure, because this function cannot report RELAN_STUCK and must not return without the lock. */
static __inline__ void EnterCriticalSection(LPCRITICAL_SECTION lock) {
  if (relan_lock_enter(lock) != RELAN_OK) abort();
}
static __inline__ void LeaveCriticalSection(LPCRITICAL_SECTION lock) { relan_lock_leave(lock); }
static __inline__ BOOL TryEnterCriticalSection(LPCRITICAL_SECTION lock) {
  return relan_lock_try(lock) == RELAN_OK;
}

#define InterlockedIncrement(value) __atomic_add_fetch((value), 1, __ATOMIC_SEQ_CST)
#define InterlockedDecrement(value) __atomic_sub_fetch((value), 1, __ATOMIC_SEQ_CST)
#define InterlockedExchange(value, other) __atomic_exchange_n((value), (other), __ATOMIC_SEQ_CST)

#endif

/* As on Windows, this header includes WinSock unless WIN32_LEAN_AND_MEAN is defined. */
#ifndef WIN32_LEAN_AND_MEAN
#include "winsock2.h"
#endif
