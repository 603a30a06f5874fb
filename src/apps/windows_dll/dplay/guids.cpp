// Defines DirectPlay's GUIDs. With initguid.h included first, a header defines its GUIDs.
#include <initguid.h>
// Must follow initguid.h.
#include <dplobby.h>
