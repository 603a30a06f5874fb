/* Windows-style threads, events, semaphores, mutexes, critical sections, timers and pipes. Unless its comment
 * states otherwise, a function that returns int returns a relan_result.
 *
 * Threads: any thread may call at any time. In a native build these are real threads, and threads that the
 * library did not create may also wait.
 *
 * In wasm the threads are cooperative: a thread runs until it waits, either here or in a blocking WinSock
 * call. A module that creates threads must be processed with Asyncify (see docs/porters/porting.md). The
 * threads run inside relan_frame(), which advances the library's clock to the runner's clock one deadline at
 * a time. A loop of 1 ms sleeps therefore runs once for each elapsed millisecond. A thread that never waits
 * is put to sleep for 1 ms after 1,000 polls that found nothing, or after 10,000 calls.
 *
 * Wasm code outside those threads, such as gasm_frame() itself, cannot be suspended. When such code waits,
 * the threads run and the clock jumps ahead, so timeouts fire, but no new data arrives from the network. A
 * wait that nothing could end returns RELAN_STUCK. So does a wait without a timeout after one minute. In a
 * simulation, that limit is one hour during which no thread ran or had a timeout.
 */
#ifndef RELAN_THREAD_H
#define RELAN_THREAD_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A handle to a thread, event, semaphore, mutex, timer or pipe. Functions that create a handle return NULL on
 * failure. The caller releases a handle with relan_close(). At most 65,536 handles of all kinds can be open.
 */
typedef void* relan_handle;

enum { RELAN_MAX_WAIT = 64 };

/* Blocks until one of the handles is signalled, and returns its position in `handles`. With `all`, blocks
 * until all are signalled at the same time, and returns 0. `count` is from 1 to RELAN_MAX_WAIT. A successful
 * wait resets an auto-reset event, decrements a semaphore and acquires a mutex. An unsuccessful wait returns
 * RELAN_TIMEOUT or another negative relan_result. */
RELAN_API int relan_wait(const relan_handle* handles, size_t count, int all, uint32_t timeout_ms);

/* Closes a handle. Closing a thread's handle does not stop the thread. Closing a timer stops it: after this
 * function returns, the callback is not running and will not run again. */
RELAN_API int relan_close(relan_handle handle);

/* Returns the milliseconds since an arbitrary point in the past. */
RELAN_API uint64_t relan_time_ms(void);
/* Suspends the calling thread for `ms` milliseconds. */
RELAN_API void relan_sleep(uint32_t ms);

/* Call this once per frame. It wakes the threads in relan_wait_frame(), and in wasm it also services the
 * links and runs the threads. */
RELAN_API void relan_frame(void);
/* Blocks until the next relan_frame(). Use it in a thread that runs the game's own main loop. */
RELAN_API int relan_wait_frame(void);

/* Starts a thread that calls run(user). The thread inherits its creator's WinSock host, and its handle is
 * signalled when it ends. A `stack_size` of 0 means 256 KiB in wasm and the system's default elsewhere. At
 * most 256 threads and timers can exist. */
RELAN_API relan_handle relan_thread_create(uint32_t (*run)(void* user), void* user, size_t stack_size);
/* Stores the thread's exit code in `result`. Returns RELAN_AGAIN while the thread is still running. */
RELAN_API int relan_thread_result(relan_handle thread, uint32_t* result);
/* Ends the calling thread without running destructors. On a thread that the library did not create, this
 * function does nothing and returns. */
RELAN_API void relan_thread_exit(uint32_t result);
/* Returns the calling thread's id, which is never 0. For a thread that the library created, the id is the
 * handle's value. */
RELAN_API uint32_t relan_thread_id(void);

/* Creates an event. Events, semaphores and mutexes take a name, which may be NULL. While an object with that
 * name is open, creating another returns a new handle to the existing object. Names are local to the process.
 */
RELAN_API relan_handle relan_event_create(int manual_reset, int signalled, const char* name);
/* Make the event signalled, and not signalled. */
RELAN_API int relan_event_set(relan_handle event);
RELAN_API int relan_event_reset(relan_handle event);

/* Creates a semaphore. `maximum` must be positive, and `count` from 0 to `maximum`. */
RELAN_API relan_handle relan_semaphore_create(int32_t count, int32_t maximum, const char* name);
/* Adds `count` to the semaphore. Returns the previous count, or RELAN_TOO_LARGE if the new count would exceed
 * the maximum. */
RELAN_API int32_t relan_semaphore_release(relan_handle semaphore, int32_t count);

/* Creates a recursive mutex, which the caller holds if `owned` is nonzero. If a thread that the library
 * created ends while holding the mutex, the mutex is released. */
RELAN_API relan_handle relan_mutex_create(int owned, const char* name);
/* Undoes one acquisition. Returns RELAN_INVALID if the calling thread does not hold the mutex. */
RELAN_API int relan_mutex_release(relan_handle mutex);

/* A recursive critical section. Initialize it to zeros. It needs no cleanup. */
typedef struct relan_lock {
  uint32_t opaque[4];
} relan_lock;

/* Blocks until the calling thread holds the lock. */
RELAN_API int relan_lock_enter(relan_lock* lock);
/* Acquires the lock without blocking. Returns RELAN_AGAIN if another thread holds it. */
RELAN_API int relan_lock_try(relan_lock* lock);
/* Undoes one acquisition. Returns RELAN_INVALID if the calling thread does not hold the lock. */
RELAN_API int relan_lock_leave(relan_lock* lock);

/* Creates a timer that calls tick(user) on its own thread after `interval_us`, and with `repeat` after each
 * further interval. To keep the rate, the timer catches up on missed ticks, at most 250 ms of them. The
 * handle is signalled when no more ticks will come. */
RELAN_API relan_handle relan_timer_create(uint32_t interval_us, int repeat, void (*tick)(void* user),
                                          void* user);

/* Creates a two-way pipe that carries whole messages within the process, for example between a game and its
 * built-in server. Each direction buffers `capacity` bytes, and a message takes its size plus 4. A `capacity`
 * of 0 means 64 KiB, and the maximum is 16 MiB. An end's handle is signalled while a read would not block. */
RELAN_API relan_handle relan_pipe_create(const char* name, size_t capacity);
/* Opens the other end of the pipe called `name`. This can be done only once. */
RELAN_API relan_handle relan_pipe_open(const char* name);
/* Writes one message, which must not be empty. The creator may write before the other end is opened. */
RELAN_API int relan_pipe_write(relan_handle pipe, const void* data, size_t size, uint32_t timeout_ms);
/* Reads one message and returns its size. If the message does not fit, returns RELAN_TOO_SMALL and leaves it
 * first in the pipe. Returns RELAN_CLOSED when the other end is closed and all its messages have been read.
 */
RELAN_API int32_t relan_pipe_read(relan_handle pipe, void* buffer, size_t capacity, uint32_t timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
