// With this header first, the others define their GUIDs.
#include <initguid.h>
// So this order stays.
#include <dplobby.h>
