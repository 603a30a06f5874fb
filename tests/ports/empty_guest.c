/* A gasm guest that does nothing. Its size is the baseline for measuring what librelan adds to a module. */
#define EXPORT(name) __attribute__((export_name(name)))

EXPORT("gasm_abi_version") int gasm_abi_version(void) { return 0; }
EXPORT("gasm_init") int gasm_init(void) { return 0; }
EXPORT("gasm_frame") void gasm_frame(void) {}
