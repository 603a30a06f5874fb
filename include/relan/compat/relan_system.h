/* Includes the system headers that define FD_SETSIZE before the other compat headers need it, and preserves a
 * value that the game has defined. The default is the system's 1,024 rather than Windows' 64, so that fd_set
 * has the same size in every file, whatever the order of includes. */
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
