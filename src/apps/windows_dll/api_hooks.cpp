// Installs the API hooks. Patching a system DLL's export table redirects every later lookup: by name or
// ordinal, through the loader, GetProcAddress() or an executable packer's own code. Import tables that the
// loader has already filled are patched too.
#include "apps/windows_dll/api_hooks.h"
// Needs the Windows headers above.
#include <winternl.h>

#include <array>
#include <map>
#include <set>
#include <vector>

#include "apps/windows_dll/broker_call.h"
#include "apps/windows_dll/game_memory.h"
#include "core/bytes/text.h"

namespace relan::windows::dll {
namespace {

struct Module {  // a loaded EXE or DLL
  template <typename Type>
  [[nodiscard]] Type* at(DWORD offset) const {
    return static_cast<Type*>(os::handle_from(base + offset));
  }

  [[nodiscard]] IMAGE_DATA_DIRECTORY table(DWORD index) const {
    const auto& header =
        at<IMAGE_NT_HEADERS>(static_cast<DWORD>(at<IMAGE_DOS_HEADER>(0)->e_lfanew))->OptionalHeader;
    return header.Magic == IMAGE_NT_OPTIONAL_HDR_MAGIC && index < header.NumberOfRvaAndSizes
               ? header.DataDirectory[index]
               : IMAGE_DATA_DIRECTORY();
  }

  uintptr_t base = 0;
  std::string name;  // in lower case
};

// Guarded by the loader lock.
struct HookState {
  uintptr_t dll_module = 0;
  std::set<uintptr_t> patched;            // base addresses of the modules already patched
  std::map<uintptr_t, void*> by_address;  // hooks, by the address of the system's function
  // Hooks by import name or ordinal. Checked first, since the system may export one function under two names.
  std::map<std::string, void*> by_name;  // "mswsock.dll EnumProtocolsA", "wsock32.dll 1111"
};

HookState& state() {
  static auto* const instance = new HookState;
  return *instance;
}

// Returns the hooks for a DLL. Of two hooks with the same name, the first is used.
ApiHooks hooks_for(const std::string& name) {
  ApiHooks hooks = name == "wsock32.dll" ? wsock32_hooks() : ApiHooks();
  const auto add = [&](std::string_view dlls, std::initializer_list<ApiHooks (*)()> lists) {
    if (!list_contains(dlls, name)) return;
    for (const auto list : lists) std::ranges::copy(list(), std::back_inserter(hooks));
  };
  add("ws2_32.dll,wsock32.dll,mswsock.dll",
      {socket_hooks, control_hooks, transfer_hooks, extension_hooks, event_hooks, name_hooks, address_hooks,
       protocol_hooks, unsupported_socket_hooks});
  add("iphlpapi.dll", {adapter_hooks, unsupported_adapter_hooks});
  add("dplayx.dll,dplay.dll", {directplay_hooks});
  add("kernel32.dll,kernelbase.dll", {process_hooks, handle_hooks});
  add("advapi32.dll", {process_hooks});
  add("shell32.dll", {shell_hooks});
  add("ole32.dll,combase.dll", {com_hooks});
  return hooks;
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  LIST_ENTRY* const head = &NtCurrentTeb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
  for (LIST_ENTRY* link = head->Flink; link != head; link = link->Flink) {
    const auto* entry = CONTAINING_RECORD(link, LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks);
    const std::wstring_view path(entry->FullDllName.Buffer, entry->FullDllName.Length / sizeof(wchar_t));
    modules.push_back({reinterpret_cast<uintptr_t>(entry->DllBase),
                       to_lower(os::narrow(path.substr(path.rfind(L'\\') + 1)))});
  }
  return modules;
}

// Makes export-table entries (32-bit offsets) for hooks. In a 64-bit process a hook may be out of range, so
// the entry points to a jump instruction allocated near the module.
class Trampolines {
 public:
  explicit Trampolines(uintptr_t module) : module_(module) {}

  // Returns the offset from the module's base, or zero if no memory is available.
  DWORD to(void* function) {
    if (sizeof function == 4) return static_cast<DWORD>(reinterpret_cast<uintptr_t>(function) - module_);
    if (page_ == 0) page_ = os::allocate_above(GetCurrentProcess(), module_, kSize);
    std::array<uint8_t, 16> jump{0xFF, 0x25};  // jmp [rip+0], then the target address
    std::memcpy(&jump[6], static_cast<void*>(&function), sizeof function);
    DWORD before = 0;
    if (page_ == 0 || used_ == kSize ||
        !os::overwrite(GetCurrentProcess(), page_ + used_, jump.data(), jump.size()) ||
        VirtualProtect(os::handle_from(page_), kSize, PAGE_EXECUTE_READ, &before) == 0)
      return 0;
    return static_cast<DWORD>(page_ + std::exchange(used_, used_ + jump.size()) - module_);
  }

 private:
  static constexpr size_t kSize = 4096;

  uintptr_t module_;
  uintptr_t page_ = 0;
  size_t used_ = 0;
};

bool patch_exports(const Module& module, const ApiHooks& hooks) {
  const IMAGE_DATA_DIRECTORY table = module.table(IMAGE_DIRECTORY_ENTRY_EXPORT);
  if (table.VirtualAddress == 0) return true;
  HMODULE pinned = nullptr;  // pinning keeps the patched DLL loaded until the process exits
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     module.at<wchar_t>(0), &pinned);
  const auto& list = *module.at<IMAGE_EXPORT_DIRECTORY>(table.VirtualAddress);
  Trampolines trampolines(module.base);
  for (DWORD i = 0; i < list.NumberOfNames; ++i) {
    const std::string_view name = module.at<char>(module.at<DWORD>(list.AddressOfNames)[i]);
    const auto hook = std::ranges::find(hooks, name, &ApiHook::name);
    if (hook == hooks.end()) continue;
    const WORD index = module.at<WORD>(list.AddressOfNameOrdinals)[i];
    DWORD* const entry = module.at<DWORD>(list.AddressOfFunctions) + index;
    state().by_name[module.name + ' ' + hook->name] = hook->function;
    state().by_name[module.name + ' ' + std::to_string(list.Base + index)] = hook->function;
    // An entry inside the export table forwards to another DLL, and is recorded when that DLL is patched. If
    // ole32 and combase both export a function, keep combase's original: ole32's may call the hook again.
    if (*entry - table.VirtualAddress >= table.Size) {
      state().by_address.emplace(module.base + *entry, hook->function);
      if (hook->original != nullptr && (*hook->original == nullptr || module.name == "combase.dll"))
        *hook->original = module.at<void>(*entry);
    }
    const DWORD next = trampolines.to(hook->function);
    if (next == 0 ||
        !os::overwrite(GetCurrentProcess(), reinterpret_cast<uintptr_t>(entry), &next, sizeof next))
      return false;
  }
  return true;
}

bool patch_slot(const uintptr_t* slot, void* hook) {
  return os::overwrite(GetCurrentProcess(), reinterpret_cast<uintptr_t>(slot),
                       static_cast<const void*>(&hook), sizeof hook);
}

// Returns the hook for an import, or null. Tries the name before the address, because Windows' compatibility
// shims put their own functions in a game's imports.
void* hook_for_import(const Module& module, const IMAGE_IMPORT_DESCRIPTOR& import, size_t index) {
  if (import.OriginalFirstThunk != 0) {
    const uintptr_t wanted = module.at<uintptr_t>(import.OriginalFirstThunk)[index];
    const auto named = state().by_name.find(
        to_lower(module.at<char>(import.Name)) + ' ' +
        (IMAGE_SNAP_BY_ORDINAL(wanted) ? std::to_string(IMAGE_ORDINAL(wanted))
                                       : module.at<char>(static_cast<DWORD>(wanted + sizeof(WORD)))));
    if (named != state().by_name.end()) return named->second;
  }
  const auto found = state().by_address.find(module.at<uintptr_t>(import.FirstThunk)[index]);
  return found == state().by_address.end() ? nullptr : found->second;
}

// A delay-loaded import is normally looked up later, in a patched export table. Some have been looked up
// already if the game has run before this DLL was loaded.
bool patch_delayed_imports(const Module& module) {
  const DWORD table = module.table(IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT).VirtualAddress;
  if (table == 0) return true;
  // Visual C++ 6 wrote addresses in place of RVAs. A packer may have left this table unreadable.
  for (auto* import = module.at<IMAGE_DELAYLOAD_DESCRIPTOR>(table);
       can_read(import) && import->DllNameRVA != 0; ++import) {
    const auto base = static_cast<DWORD>(import->Attributes.RvaBased != 0 ? 0 : module.base);
    for (auto* slot = module.at<uintptr_t>(import->ImportAddressTableRVA - base);
         can_read(slot) && *slot != 0; ++slot) {
      const auto hook = state().by_address.find(*slot);
      if (hook != state().by_address.end() && !patch_slot(slot, hook->second)) return false;
    }
  }
  return true;
}

// Skips relan's DLL and the core system DLLs, which must still reach the original functions.
bool patch_imports(const Module& module) {
  const DWORD table = module.table(IMAGE_DIRECTORY_ENTRY_IMPORT).VirtualAddress;
  if (table == 0 || module.base == state().dll_module ||
      list_contains("kernel32.dll,kernelbase.dll,ntdll.dll", module.name))
    return true;
  for (auto* import = module.at<IMAGE_IMPORT_DESCRIPTOR>(table); import->Name != 0 && import->FirstThunk != 0;
       ++import) {
    auto* const slots = module.at<uintptr_t>(import->FirstThunk);
    for (size_t i = 0; slots[i] != 0; ++i) {
      void* const hook = hook_for_import(module, *import, i);
      if (hook != nullptr && !patch_slot(slots + i, hook)) return false;
    }
  }
  return patch_delayed_imports(module);
}

// Patches each module only once, before its code runs, since copy protection may scramble its tables later.
bool patch_new_modules() {
  std::vector<Module> modules = loaded_modules();
  std::erase_if(modules, [](const Module& module) { return !state().patched.insert(module.base).second; });
  bool ok = true;
  for (const Module& module : modules) {
    const ApiHooks hooks = hooks_for(module.name);
    ok = (hooks.empty() || patch_exports(module, hooks)) && ok;
  }
  for (const Module& module : modules) ok = patch_imports(module) && ok;
  return ok;
}

struct DllNotification {
  ULONG flags;
  const UNICODE_STRING* path;
  const UNICODE_STRING* name;
  uintptr_t base;
};

// The loader calls this on each load, before the DLL's own code runs, and on each unload.
void CALLBACK on_dll_notification(ULONG reason, const DllNotification* module, void* /*context*/) {
  constexpr ULONG kLoaded = 1;
  if (reason != kLoaded) state().patched.erase(module->base);
  if (reason != kLoaded || patch_new_modules()) return;
  log_line(
      "could not redirect the network calls of a DLL that the game loaded, so the game is ended before it "
      "uses the real "
      "network.");
  TerminateProcess(GetCurrentProcess(), 1);
}

}  // namespace

bool install_hooks(HMODULE dll_module) {
  state().dll_module = reinterpret_cast<uintptr_t>(dll_module);
  auto* const register_callback =
      os::native_call<LONG NTAPI(ULONG, decltype(&on_dll_notification), void*, void**)>(
          "LdrRegisterDllNotification");
  void* cookie = nullptr;
  return register_callback != nullptr && patch_new_modules() &&
         register_callback(0, on_dll_notification, nullptr, &cookie) == 0;
}

}  // namespace relan::windows::dll
