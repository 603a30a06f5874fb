#ifndef ARENA_VIEW_H
#define ARENA_VIEW_H

#include "table.h"

/* Returns everything that the page shows, as JSON: see View in page/view.d.ts. The string is valid until the
 * next call. */
const char* view_of(const Table* table);

#endif
