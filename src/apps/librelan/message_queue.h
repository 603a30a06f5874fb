// Forwards to core/bytes/message_queue.h, for session_peer.h.
#pragma once

#include "core/bytes/message_queue.h"
