// Microsoft's extensions of WinSock, such as AcceptEx().
#pragma once

#include "platform/os/win32.h"

namespace relan::windows::dll {

// Implements SIO_GET_EXTENSION_FUNCTION_POINTER. Returns null for an unsupported extension.
void* find_extension(const GUID& id);

}  // namespace relan::windows::dll
