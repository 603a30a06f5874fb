/* The system's headers that define FD_SETSIZE. They come first, and leave a game's own value alone. Without
 * one it is the system's 1,024 rather than Windows' 64, so that an fd_set is the same whatever a file
 * included first. */
#ifndef RELAN_COMPAT_SYSTEM_H
#define RELAN_COMPAT_SYSTEM_H

#ifdef FD_SETSIZE
#pragma push_macro("FD_SETSIZE")
#define RELAN_OWN_FD_SETSIZE
#undef FD_SETSIZE
#endif
#include <stdlib.h>
#include <sys/select.h>
#ifdef RELAN_OWN_FD_SETSIZE
#undef FD_SETSIZE
#pragma pop_macro("FD_SETSIZE")
#endif

#endif
