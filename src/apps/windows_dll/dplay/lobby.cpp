// Implements IDirectPlayLobby 1 to 3. A lobby program and the games that it starts run under one relan.exe,
// which keeps their connection settings and messages. An application's id is its process id, and 0 means the
// caller.
#include "apps/windows_dll/dplay/applications.h"
#include "apps/windows_dll/dplay/dp_address.h"
#include "apps/windows_dll/dplay/interface.h"
#include "apps/windows_dll/dplay/providers.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kMaxLobbyData = 64 * kKiB;  // bytes of a message or an address

// A DPLCONNECTION.
struct LobbySettings {
  SessionRecord connection;  // the flags, the provider in `instance`, and the address in `data`
  SessionRecord session;
  std::optional<SessionRecord> player;
};

std::optional<LobbySettings> read_settings(const DPLCONNECTION* given, bool wide) {
  if (!can_read(given) || given->dwSize != sizeof *given || !is_description(given->lpSessionDesc))
    return std::nullopt;
  const ByteView address = bytes_in(given->lpAddress, given->dwAddressSize);
  if (address.size() > kMaxLobbyData || !can_read(address.data(), address.size())) return std::nullopt;
  LobbySettings settings{
      {{.flags = given->dwFlags, .instance = std::bit_cast<SessionRecord::Guid>(given->guidSP)}}};
  settings.connection.data.assign(address.begin(), address.end());
  if (!read_session(*given->lpSessionDesc, wide, settings.session) ||
      (given->lpPlayerName != nullptr && !read_name(given->lpPlayerName, wide, settings.player.emplace())))
    return std::nullopt;
  return settings;
}

HRESULT run_lobby_call(SessionOp op, std::array<int64_t, 4> args, ByteView data = {}) {
  return DPlayState::run(BrokerCall(op, 0, args).data_in(data));
}

HRESULT store_settings(DWORD application, const LobbySettings& settings) {
  Bytes bytes = encode_record(settings.connection);
  append_record(settings.session, bytes);
  if (settings.player) append_record(*settings.player, bytes);
  return DPlayState::run(BrokerCall(SessionOp::kLobbySetSettings, 0, {application})
                             .name_in(settings.session.instance.data(), sizeof(GUID))
                             .data_in(bytes));
}

HRESULT load_settings(DWORD application, LobbySettings& settings) {
  Bytes bytes(kMaxData);
  int size = kMaxData;
  const HRESULT result = DPlayState::run(
      BrokerCall(SessionOp::kLobbyGetSettings, 0, {application}).data_out(bytes.data(), &size));
  if (result != DP_OK) return result;
  const std::vector<SessionRecord> records = parse_records(ByteView(bytes).first(static_cast<size_t>(size)));
  if (records.size() < 2) return DPERR_NOTLOBBIED;
  settings = {records[0], records[1], records.size() > 2 ? std::optional(records[2]) : std::nullopt};
  return DP_OK;
}

std::string file_name_of(const std::wstring& path) {
  return os::narrow(path.substr(path.find_last_of(L"\\/") + 1));
}

// Makes us the application's lobby, and gives the application its settings.
HRESULT attach_application(DWORD application, const LobbySettings& settings, HANDLE event) {
  const HRESULT result = run_lobby_call(SessionOp::kLobbyAttach, {application, os::number_of(event)});
  return result == DP_OK ? store_settings(application, settings) : result;
}

HRESULT launch_application(const LobbyApplication& application, const LobbySettings& settings, HANDLE event,
                           DWORD& id) {
  const std::string file = file_name_of(application.file);
  BrokerCall waiting(SessionOp::kLobbyFindWaiting);
  if (DPlayState::run(waiting.data_in(bytes_of(file))) == DP_OK && waiting.args[0] != 0) {
    id = static_cast<DWORD>(waiting.args[0]);
    return attach_application(id, settings, event);
  }
  PROCESS_INFORMATION started{};
  if (!start_application(application, started)) return DPERR_CANTCREATEPROCESS;
  const os::Handle process(started.hProcess);
  const os::Handle thread(started.hThread);
  id = started.dwProcessId;
  const HRESULT result = attach_application(id, settings, event);
  if (result == DP_OK) ResumeThread(thread.get());
  if (result != DP_OK) TerminateProcess(process.get(), 1);
  return result;
}

class LobbyInterface final : public ComInterface<IDirectPlayLobby3> {
 public:
  LobbyInterface(ComObject& object, bool wide) : ComInterface(object), wide_(wide) {}

  STDMETHODIMP CreateAddress(REFGUID provider, REFGUID type, const void* data, DWORD data_size, void* buffer,
                             DWORD* size) override {
    if (!can_read(&provider) || !can_read(&type)) return DPERR_INVALIDPARAMS;
    GUID own = provider;
    const std::array<DPCOMPOUNDADDRESSELEMENT, 2> elements{
        {{DPAID_ServiceProvider, sizeof own, &own}, {type, data_size, const_cast<void*>(data)}}};
    return CreateCompoundAddress(elements.data(), 2, buffer, size);
  }

  STDMETHODIMP CreateCompoundAddress(const DPCOMPOUNDADDRESSELEMENT* elements, DWORD count, void* buffer,
                                     DWORD* size) override {
    const auto is_readable = [](const DPCOMPOUNDADDRESSELEMENT& element) {
      return element.lpData == nullptr ||
             (element.dwDataSize <= kMaxLobbyData && can_read(element.lpData, element.dwDataSize));
    };
    constexpr DWORD kMaxElements = 256;
    if (count == 0 || count > kMaxElements || !can_read(elements, count * sizeof *elements) ||
        !std::all_of(elements, elements + count, is_readable))
      return DPERR_INVALIDPARAMS;
    return copy_to_game(compound_address({elements, count}), buffer, size);
  }

  STDMETHODIMP EnumAddress(LPDPENUMADDRESSCALLBACK callback, const void* address, DWORD size,
                           void* context) override {
    if (!is_callback(callback) || !is_data(address, size)) return DPERR_INVALIDPARAMS;
    const auto chunks = parse_dp_address(bytes_in(address, size));
    if (!chunks || chunks->empty()) return DPERR_INVALIDPARAMS;
    for (const DpAddressChunk& chunk : *chunks) {
      if (callback(std::bit_cast<GUID>(chunk.type), static_cast<DWORD>(chunk.data.size()), chunk.data.data(),
                   context) == 0)
        break;
    }
    return DP_OK;
  }

  STDMETHODIMP EnumAddressTypes(LPDPLENUMADDRESSTYPESCALLBACK callback, REFGUID provider, void* context,
                                DWORD flags) override {
    if (!is_callback(callback) || !can_read(&provider) || flags != 0) return DPERR_INVALIDPARAMS;
    if (provider == DPSPGUID_TCPIP) callback(DPAID_INet, context, 0);
    return DP_OK;
  }

  STDMETHODIMP RegisterApplication(DWORD flags, DPAPPLICATIONDESC* desc) override {
    return flags != 0 ? DPERR_INVALIDFLAGS : register_application(desc, wide_);
  }

  STDMETHODIMP UnregisterApplication(DWORD flags, REFGUID guid) override {
    if (flags != 0) return DPERR_INVALIDFLAGS;
    return can_read(&guid) ? unregister_application(guid) : DPERR_INVALIDPARAMS;
  }

  STDMETHODIMP EnumLocalApplications(LPDPLENUMLOCALAPPLICATIONSCALLBACK callback, void* context,
                                     DWORD flags) override {
    if (!is_callback(callback) || flags != 0) return DPERR_INVALIDPARAMS;
    for (const LobbyApplication& application : registered_applications()) {
      const Bytes info = DPlayPacker::to_bytes(wide_, [&](DPlayPacker& packer) {
        DPLAPPINFO head{sizeof head, application.guid};
        head.lpszAppName = packer.add_text(os::narrow(application.name));
        return head;
      });
      if (callback(reinterpret_cast<const DPLAPPINFO*>(info.data()), context, 0) == 0) break;
    }
    return DP_OK;
  }

  STDMETHODIMP RunApplication(DWORD flags, DWORD* id, DPLCONNECTION* connection, HANDLE event) override {
    const auto settings = read_settings(connection, wide_);
    if (flags != 0 || !can_write(id) || !settings) return DPERR_INVALIDPARAMS;
    const std::vector<LobbyApplication> known = registered_applications();
    const auto found =
        std::ranges::find(known, std::bit_cast<GUID>(settings->session.application), &LobbyApplication::guid);
    return found == known.end() ? DPERR_UNKNOWNAPPLICATION
                                : launch_application(*found, *settings, event, *id);
  }

  STDMETHODIMP WaitForConnectionSettings(DWORD flags) override {
    if ((flags & ~DWORD{DPLWAIT_CANCEL}) != 0) return DPERR_INVALIDFLAGS;
    return run_lobby_call(SessionOp::kLobbyWait, {flags == 0}, bytes_of(file_name_of(os::file_of(nullptr))));
  }

  STDMETHODIMP SetConnectionSettings(DWORD flags, DWORD application, DPLCONNECTION* connection) override {
    const auto settings = read_settings(connection, wide_);
    return flags == 0 && settings ? store_settings(application, *settings) : DPERR_INVALIDPARAMS;
  }

  STDMETHODIMP GetConnectionSettings(DWORD application, void* buffer, DWORD* size) override {
    if (!is_buffer(buffer, size)) return DPERR_INVALIDPARAMS;
    LobbySettings known;
    HRESULT result = load_settings(application, known);
    if (result != DP_OK) return result;
    result = DPlayPacker::write(wide_, buffer, size, [&](DPlayPacker& packer) {
      return DPLCONNECTION{sizeof(DPLCONNECTION),
                           known.connection.flags,
                           packer.add_value(packer.describe(known.session)),
                           known.player ? packer.add_value(packer.name_of(*known.player)) : nullptr,
                           std::bit_cast<GUID>(known.connection.instance),
                           packer.add(known.connection.data),
                           static_cast<DWORD>(known.connection.data.size())};
    });
    if (result == DP_OK && application == 0)
      run_lobby_call(SessionOp::kLobbyReport, {DPLSYS_CONNECTIONSETTINGSREAD});
    return result;
  }

  STDMETHODIMP Connect(DWORD flags, IDirectPlay2** result, IUnknown* outer) override {
    return ConnectEx(flags, wide_ ? IID_IDirectPlay2 : IID_IDirectPlay2A, reinterpret_cast<void**>(result),
                     outer);
  }

  // Returns only with the final result, also under DPCONNECT_RETURNSTATUS.
  STDMETHODIMP ConnectEx(DWORD /*flags*/, REFIID id, void** result, IUnknown* outer) override {
    if (!is_pointer_output(result)) return DPERR_INVALIDPARAMS;
    *result = nullptr;
    if (outer != nullptr) return CLASS_E_NOAGGREGATION;
    LobbySettings known;
    if (const HRESULT outcome = load_settings(0, known); outcome != DP_OK) return outcome;
    void* made = nullptr;
    make_directplay(IID_IDirectPlay4, &made);
    auto* const play = static_cast<DPlayInterface*>(static_cast<IDirectPlay4*>(made));
    HRESULT outcome =
        play->connect(std::bit_cast<GUID>(known.connection.instance), known.session, known.connection.flags);
    if (outcome == DP_OK) outcome = play->QueryInterface(id, result);
    play->Release();
    run_lobby_call(SessionOp::kLobbyReport,
                   {outcome == DP_OK ? DPLSYS_DPLAYCONNECTSUCCEEDED : DPLSYS_DPLAYCONNECTFAILED});
    return outcome;
  }

  STDMETHODIMP SendLobbyMessage(DWORD flags, DWORD application, void* data, DWORD size) override {
    if ((flags & ~DWORD{DPLMSG_STANDARD}) != 0) return DPERR_INVALIDFLAGS;
    if (size == 0 || !is_data(data, size)) return DPERR_INVALIDPARAMS;
    if (size > kMaxLobbyData) return unsupported("a lobby message above 64 KiB", DPERR_BUFFERTOOLARGE);
    return run_lobby_call(SessionOp::kLobbySend, {application, flags}, bytes_in(data, size));
  }

  STDMETHODIMP ReceiveLobbyMessage(DWORD flags, DWORD application, DWORD* message_flags, void* buffer,
                                   DWORD* size) override {
    if (flags != 0 || !can_write(message_flags) || !is_buffer(buffer, size)) return DPERR_INVALIDPARAMS;
    Bytes message(buffer == nullptr ? 0 : std::min(*size, kMaxLobbyData));
    if (!can_write(buffer, message.size())) return DPERR_INVALIDPARAMS;
    auto capacity = static_cast<int>(message.size());
    BrokerCall call(SessionOp::kLobbyReceive, 0, {application});
    const HRESULT result = DPlayState::run(call.data_out(message.data(), &capacity));
    if (result != DP_OK && result != DPERR_BUFFERTOOSMALL) return result;
    *message_flags = static_cast<DWORD>(call.args[0]);
    *size = static_cast<DWORD>(call.args[1]);
    if (result == DP_OK) std::memcpy(buffer, message.data(), *size);
    return result;
  }

  STDMETHODIMP SetLobbyMessageEvent(DWORD flags, DWORD application, HANDLE event) override {
    return flags != 0 ? DPERR_INVALIDFLAGS
                      : run_lobby_call(SessionOp::kLobbySetEvent, {application, os::number_of(event)});
  }

 private:
  bool wide_;
};

class LobbyObject final : public ComObject {
  IUnknown* find(REFIID id) override {
    const std::array ids{IID_IDirectPlayLobby,   IID_IDirectPlayLobbyA, IID_IDirectPlayLobby2,
                         IID_IDirectPlayLobby2A, IID_IDirectPlayLobby3, IID_IDirectPlayLobby3A};
    const auto place = id == IID_IUnknown ? 0 : static_cast<size_t>(std::ranges::find(ids, id) - ids.begin());
    return place < interfaces_.size() ? &interfaces_[place] : nullptr;
  }

  std::array<LobbyInterface, 6> interfaces_{
      {{*this, true}, {*this, false}, {*this, true}, {*this, false}, {*this, true}, {*this, false}}};
};

}  // namespace

HRESULT make_lobby(REFIID id, void** result) { return make_object<LobbyObject>(id, result); }

}  // namespace relan::windows::dll
