/* Threads, and what they wait for, as Windows has them.
 *
 * Threads: any thread, at any time. Natively these are real threads, and any other thread may wait too.
 *
 * In wasm they are cooperative: one runs until it waits, here or in a blocking WinSock call. The module must
 * go through Asyncify if it makes any (docs/porters/porting.md). They run during relan_frame(), where the
 * clock catches up with the runner's from one deadline to the next, so a loop of 1 ms sleeps gets a turn for
 * each millisecond. A thread that goes on without waiting sleeps for 1 ms after 1,000 vain polls or 10,000
 * calls.
 *
 * Code outside those threads, such as gasm_frame() itself, cannot be suspended. When it waits, the threads
 * run and the clock jumps ahead, so timeouts fire, but nothing more arrives from the network. A wait that
 * nothing could end gives RELAN_STUCK, and so does one with no timeout that has lasted a minute. In a
 * simulation that takes an hour in which no thread had a timeout or ran.
 */
#ifndef RELAN_THREAD_H
#define RELAN_THREAD_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A thread, event, semaphore, mutex, timer or pipe. What makes one gives NULL if it fails. There can be
 * 65,536 handles, of all kinds together. */
typedef void* relan_handle;

enum { RELAN_MAX_WAIT = 64 };

/* Blocks until one of the handles is signalled, and gives its place among them; or with `all`, until they all
 * are at once, and gives 0. It takes what it waited for: it resets an event that is not manual, counts a
 * semaphore down, and owns a mutex. Otherwise it gives RELAN_TIMEOUT or another relan_result. */
RELAN_API int relan_wait(const relan_handle* handles, size_t count, int all, uint32_t timeout_ms);

/* A thread goes on running. A timer stops: once this returns, its callback neither runs nor will. */
RELAN_API int relan_close(relan_handle handle);

/* Milliseconds since some time in the past. */
RELAN_API uint64_t relan_time_ms(void);
RELAN_API void relan_sleep(uint32_t ms);

/* Call it once in each frame. It ends relan_wait_frame(), and in wasm it runs the links and the threads. */
RELAN_API void relan_frame(void);
/* For a thread that holds the game's own main loop. */
RELAN_API int relan_wait_frame(void);

/* The thread starts with its creator's host, and is signalled when it has ended. `stack_size` 0 is 256 KiB in
 * wasm and the system's default elsewhere. There can be 256. */
RELAN_API relan_handle relan_thread_create(uint32_t (*run)(void* user), void* user, size_t stack_size);
/* Gives RELAN_AGAIN while it runs. */
RELAN_API int relan_thread_result(relan_handle thread, uint32_t* result);
/* Ends the calling thread, and runs no destructor. It returns only on a thread that we did not make. */
RELAN_API void relan_thread_exit(uint32_t result);
/* Never 0. For a thread that we made, it is its handle as a number. */
RELAN_API uint32_t relan_thread_id(void);

/* Those with a name, which may be NULL, are shared: while one of that name is open, making another gives a
 * new handle to it. Names mean nothing outside the process. */
RELAN_API relan_handle relan_event_create(int manual_reset, int signalled, const char* name);
RELAN_API int relan_event_set(relan_handle event);
RELAN_API int relan_event_reset(relan_handle event);

RELAN_API relan_handle relan_semaphore_create(int32_t count, int32_t maximum, const char* name);
/* Gives the count before, or RELAN_TOO_LARGE if it would pass the maximum. */
RELAN_API int32_t relan_semaphore_release(relan_handle semaphore, int32_t count);

/* Its owner may take it again. It is freed if a thread that we made ends as its owner. */
RELAN_API relan_handle relan_mutex_create(int owned, const char* name);
RELAN_API int relan_mutex_release(relan_handle mutex);

/* A critical section. It starts as zeros, needs no cleaning up, and may be entered again by its owner. */
typedef struct relan_lock {
  uint32_t opaque[4];
} relan_lock;

RELAN_API int relan_lock_enter(relan_lock* lock);
/* Gives RELAN_AGAIN if another thread has it. */
RELAN_API int relan_lock_try(relan_lock* lock);
RELAN_API int relan_lock_leave(relan_lock* lock);

/* Calls `tick` on a thread of its own after `interval_us`, and with `repeat` at each further interval. The
 * rate is kept: late ticks are made up for, up to 250 ms of them. It is signalled when no more will come. */
RELAN_API relan_handle relan_timer_create(uint32_t interval_us, int repeat, void (*tick)(void* user),
                                          void* user);

/* A two-way pipe of whole messages within the process, as between a game and its own server. One end creates
 * it and the other opens it, once. Each direction holds `capacity` bytes, where a message costs 4 more than
 * its size: 0 is 64 KiB, and the most is 16 MiB. An end is signalled while a read would not block. */
RELAN_API relan_handle relan_pipe_create(const char* name, size_t capacity);
RELAN_API relan_handle relan_pipe_open(const char* name);
/* A message is not empty. The creator may write before the other end is open. */
RELAN_API int relan_pipe_write(relan_handle pipe, const void* data, size_t size, uint32_t timeout_ms);
/* Gives the message's size. One that does not fit gives RELAN_TOO_SMALL, and stays first. RELAN_CLOSED
 * follows the last message of an end that was closed. */
RELAN_API int32_t relan_pipe_read(relan_handle pipe, void* buffer, size_t capacity, uint32_t timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
