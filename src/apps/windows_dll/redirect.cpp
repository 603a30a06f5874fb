// A system DLL's export table is changed, so that whoever looks a function up from then on finds ours: by
// name or by ordinal, through the loader, GetProcAddress() or a packer's own code. Imports that have been
// filled in already are found by the address that they hold.
#include "apps/windows_dll/exports.h"
// It needs that first.
#include <winternl.h>

#include <array>
#include <map>
#include <set>
#include <vector>

#include "apps/windows_dll/call.h"
#include "core/bytes/text.h"

namespace relan::windows::dll {
namespace {

struct Module {
  template <typename Type>
  [[nodiscard]] Type* at(DWORD place) const {
    return static_cast<Type*>(os::handle_from(base + place));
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

// The loader's lock guards it.
struct State {
  uintptr_t own = 0;
  std::set<uintptr_t> swept;
  std::map<uintptr_t, void*> ours;  // by the address of the system's
  // The system may use one function for two calls, so an import's name or ordinal has the last word.
  std::map<std::string, void*> named;  // "mswsock.dll EnumProtocolsA", "wsock32.dll 1111"
};

State& state() {
  static auto* const instance = new State;
  return *instance;
}

std::vector<Exports> exports_for(const std::string& name) {
  if (list_contains("ws2_32.dll,wsock32.dll,mswsock.dll", name)) {
    return {name == "wsock32.dll" ? wsock32_exports() : Exports(),
            socket_exports(),
            transfer_exports(),
            extension_exports(),
            event_exports(),
            name_exports(),
            address_exports(),
            protocol_exports(),
            lacking_socket_exports()};
  }
  if (name == "iphlpapi.dll") return {adapter_exports(), lacking_adapter_exports()};
  if (name == "dplayx.dll") return {directplay_exports()};
  if (name == "kernel32.dll" || name == "kernelbase.dll") return {process_exports(), completion_exports()};
  if (name == "ole32.dll" || name == "combase.dll") return {com_exports()};
  return {};
}

const Export* find_export(const std::vector<Exports>& lists, std::string_view name) {
  for (const Exports list : lists) {
    if (const auto found = std::ranges::find(list, name, &Export::name); found != list.end()) return &*found;
  }
  return nullptr;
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

// What an export table can hold for a function of ours. With 64 bits that is too far, so it is a jump nearby.
class Jumps {
 public:
  explicit Jumps(uintptr_t module) : module_(module) {}

  // Zero if there is no room.
  DWORD to(void* function) {
    if (sizeof function == 4) return static_cast<DWORD>(reinterpret_cast<uintptr_t>(function) - module_);
    if (page_ == 0) page_ = os::allocate_above(GetCurrentProcess(), module_, kSize);
    std::array<uint8_t, 16> jump{0xFF, 0x25};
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

bool change_exports(const Module& module, const std::vector<Exports>& lists) {
  const IMAGE_DATA_DIRECTORY table = module.table(IMAGE_DIRECTORY_ENTRY_EXPORT);
  if (table.VirtualAddress == 0) return true;
  HMODULE pinned = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     module.at<wchar_t>(0), &pinned);
  const auto& list = *module.at<IMAGE_EXPORT_DIRECTORY>(table.VirtualAddress);
  Jumps jumps(module.base);
  for (DWORD i = 0; i < list.NumberOfNames; ++i) {
    const Export* ours = find_export(lists, module.at<char>(module.at<DWORD>(list.AddressOfNames)[i]));
    if (ours == nullptr) continue;
    const WORD index = module.at<WORD>(list.AddressOfNameOrdinals)[i];
    DWORD* const place = module.at<DWORD>(list.AddressOfFunctions) + index;
    state().named[module.name + ' ' + ours->name] = ours->function;
    state().named[module.name + ' ' + std::to_string(list.Base + index)] = ours->function;
    // One that only names another DLL's is noted with that DLL. ole32's own may call combase's.
    if (*place - table.VirtualAddress >= table.Size) {
      state().ours.emplace(module.base + *place, ours->function);
      if (ours->original != nullptr && (*ours->original == nullptr || module.name == "combase.dll"))
        *ours->original = module.at<void>(*place);
    }
    const DWORD next = jumps.to(ours->function);
    if (next == 0 ||
        !os::overwrite(GetCurrentProcess(), reinterpret_cast<uintptr_t>(place), &next, sizeof next))
      return false;
  }
  return true;
}

// Null for an import that stays. Windows' compatibility modes put their own functions in a game's imports, so
// its name is tried before its address.
void* replacement(const Module& module, const IMAGE_IMPORT_DESCRIPTOR& import, size_t index) {
  if (import.OriginalFirstThunk != 0) {
    const uintptr_t wanted = module.at<uintptr_t>(import.OriginalFirstThunk)[index];
    const auto named = state().named.find(to_lower(module.at<char>(import.Name)) + ' ' +
                                          (IMAGE_SNAP_BY_ORDINAL(wanted)
                                               ? std::to_string(IMAGE_ORDINAL(wanted))
                                               : module.at<char>(static_cast<DWORD>(wanted + sizeof(WORD)))));
    if (named != state().named.end()) return named->second;
  }
  const auto found = state().ours.find(module.at<uintptr_t>(import.FirstThunk)[index]);
  return found == state().ours.end() ? nullptr : found->second;
}

// Ours, and those below ours, must still reach the system's.
bool change_imports(const Module& module) {
  const DWORD table = module.table(IMAGE_DIRECTORY_ENTRY_IMPORT).VirtualAddress;
  if (table == 0 || module.base == state().own ||
      list_contains("kernel32.dll,kernelbase.dll,ntdll.dll", module.name))
    return true;
  for (auto* import = module.at<IMAGE_IMPORT_DESCRIPTOR>(table); import->Name != 0 && import->FirstThunk != 0;
       ++import) {
    auto* const places = module.at<uintptr_t>(import->FirstThunk);
    for (size_t i = 0; places[i] != 0; ++i) {
      void* const ours = replacement(module, *import, i);
      if (ours != nullptr && !os::overwrite(GetCurrentProcess(), reinterpret_cast<uintptr_t>(places + i),
                                            static_cast<const void*>(&ours), sizeof ours))
        return false;
    }
  }
  return true;
}

// Each module is visited once, before its own code has run: a protected game may spoil its tables later.
bool sweep() {
  std::vector<Module> modules = loaded_modules();
  std::erase_if(modules, [](const Module& module) { return !state().swept.insert(module.base).second; });
  bool done = true;
  for (const Module& module : modules) {
    const std::vector<Exports> lists = exports_for(module.name);
    done = (lists.empty() || change_exports(module, lists)) && done;
  }
  for (const Module& module : modules) done = change_imports(module) && done;
  return done;
}

struct Notification {
  ULONG flags;
  const UNICODE_STRING* path;
  const UNICODE_STRING* name;
  uintptr_t base;
};

// The loader calls it before the DLL's own code.
void CALLBACK handle_module(ULONG reason, const Notification* module, void* /*context*/) {
  constexpr ULONG kLoaded = 1;
  if (reason != kLoaded) state().swept.erase(module->base);
  if (reason != kLoaded || sweep()) return;
  say("could not take hold of a DLL that the game loaded, so the game is ended before it uses the real "
      "network.");
  TerminateProcess(GetCurrentProcess(), 1);
}

}  // namespace

bool redirect(HMODULE own) {
  state().own = reinterpret_cast<uintptr_t>(own);
  auto* const follow = os::native_call<LONG NTAPI(ULONG, decltype(&handle_module), void*, void**)>(
      "LdrRegisterDllNotification");
  void* cookie = nullptr;
  return follow != nullptr && sweep() && follow(0, handle_module, nullptr, &cookie) == 0;
}

}  // namespace relan::windows::dll
