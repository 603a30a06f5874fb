// Implements IDirectPlayLobby 1 to 3. Under relan no lobby application launches the game, so the lobby
// serves only to build addresses, and to connect with settings that the game itself has set.
#include <atomic>

#include "apps/windows_dll/dplay/dp_address.h"
#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {
namespace {

struct LobbySettings {
  DWORD flags = 0;
  relan_session_desc session{};
  std::optional<relan_dp_entry> player;
  GUID provider{};
  Bytes address;
};

// Returns the process-wide connection settings, after replacing them with `next` if given.
std::optional<LobbySettings> settings(const std::optional<LobbySettings>& next = {}) {
  static auto* const mutex = new RecursiveMutex;
  static auto* const current = new std::optional<LobbySettings>;
  const std::lock_guard lock(*mutex);
  if (next) *current = next;
  return *current;
}

class LobbyInterface final : public IDirectPlayLobby3 {
 public:
  LobbyInterface(IUnknown& object, bool wide) : object_(object), wide_(wide) {}

  STDMETHODIMP QueryInterface(REFIID id, void** result) override {
    return object_.QueryInterface(id, result);
  }
  STDMETHODIMP_(ULONG) AddRef() override { return object_.AddRef(); }
  STDMETHODIMP_(ULONG) Release() override { return object_.Release(); }

  STDMETHODIMP CreateAddress(REFGUID provider, REFGUID type, const void* data, DWORD data_size, void* buffer,
                             DWORD* size) override {
    GUID own = provider;
    const std::array<DPCOMPOUNDADDRESSELEMENT, 2> elements{
        {{DPAID_ServiceProvider, sizeof own, &own}, {type, data_size, const_cast<void*>(data)}}};
    return CreateCompoundAddress(elements.data(), 2, buffer, size);
  }

  STDMETHODIMP CreateCompoundAddress(const DPCOMPOUNDADDRESSELEMENT* elements, DWORD count, void* buffer,
                                     DWORD* size) override {
    return elements == nullptr || count == 0
               ? DPERR_INVALIDPARAMS
               : copy_to_game(compound_address({elements, count}), buffer, size);
  }

  STDMETHODIMP EnumAddress(LPDPENUMADDRESSCALLBACK callback, const void* address, DWORD size,
                           void* context) override {
    const auto chunks = parse_dp_address(bytes_in(address, size));
    if (callback == nullptr || !chunks || chunks->empty()) return DPERR_INVALIDPARAMS;
    for (const DpAddressChunk& chunk : *chunks) {
      if (callback(std::bit_cast<GUID>(chunk.type), static_cast<DWORD>(chunk.data.size()), chunk.data.data(),
                   context) == 0)
        break;
    }
    return DP_OK;
  }

  STDMETHODIMP EnumAddressTypes(LPDPLENUMADDRESSTYPESCALLBACK callback, REFGUID provider, void* context,
                                DWORD flags) override {
    if (callback == nullptr || flags != 0) return DPERR_INVALIDPARAMS;
    if (provider == DPSPGUID_TCPIP) callback(DPAID_INet, context, 0);
    return DP_OK;
  }

  STDMETHODIMP EnumLocalApplications(LPDPLENUMLOCALAPPLICATIONSCALLBACK callback, void* /*context*/,
                                     DWORD flags) override {
    return callback == nullptr || flags != 0 ? DPERR_INVALIDPARAMS : DP_OK;
  }

  STDMETHODIMP SetConnectionSettings(DWORD flags, DWORD application, DPLCONNECTION* connection) override {
    if (flags != 0 || application != 0 || connection == nullptr || connection->dwSize != sizeof *connection ||
        connection->lpSessionDesc == nullptr)
      return DPERR_INVALIDPARAMS;
    const ByteView address = bytes_in(connection->lpAddress, connection->dwAddressSize);
    LobbySettings next{connection->dwFlags,
                       read_session(*connection->lpSessionDesc, wide_),
                       {},
                       connection->guidSP,
                       {address.begin(), address.end()}};
    if (connection->lpPlayerName != nullptr)
      read_name(connection->lpPlayerName, wide_, next.player.emplace());
    settings(next);
    return DP_OK;
  }

  STDMETHODIMP GetConnectionSettings(DWORD application, void* buffer, DWORD* size) override {
    const auto known = settings();
    if (application != 0 || !known) return DPERR_NOTLOBBIED;
    return DPlayPacker::write(wide_, buffer, size, [&](DPlayPacker& packer) {
      return DPLCONNECTION{sizeof(DPLCONNECTION),
                           known->flags,
                           packer.add_value(packer.describe(known->session)),
                           known->player ? packer.add_value(packer.name_of(*known->player)) : nullptr,
                           known->provider,
                           packer.add(known->address),
                           static_cast<DWORD>(known->address.size())};
    });
  }

  STDMETHODIMP Connect(DWORD flags, IDirectPlay2** result, IUnknown* outer) override {
    return ConnectEx(flags, wide_ ? IID_IDirectPlay2 : IID_IDirectPlay2A, reinterpret_cast<void**>(result),
                     outer);
  }

  STDMETHODIMP ConnectEx(DWORD /*flags*/, REFIID id, void** result, IUnknown* outer) override {
    if (result == nullptr) return DPERR_INVALIDPARAMS;
    *result = nullptr;
    if (outer != nullptr) return CLASS_E_NOAGGREGATION;
    const auto known = settings();
    if (!known) return DPERR_NOTLOBBIED;
    IUnknown* object = make_directplay();
    IDirectPlay4* play = nullptr;
    object->QueryInterface(IID_IDirectPlay4, reinterpret_cast<void**>(&play));
    object->Release();
    Bytes session = DPlayPacker::to_bytes(
        /*wide=*/true, [&](DPlayPacker& packer) { return packer.describe(known->session); });
    HRESULT outcome = play->InitializeConnection(provider_address(known->provider).data(), 0);
    if (outcome == DP_OK)
      outcome = play->Open(reinterpret_cast<DPSESSIONDESC2*>(session.data()), known->flags);
    if (outcome == DP_OK) outcome = play->QueryInterface(id, result);
    play->Release();
    return outcome;
  }

  // NOLINTBEGIN(readability-named-parameter)
  STDMETHODIMP ReceiveLobbyMessage(DWORD, DWORD, DWORD*, void*, DWORD*) override { return DPERR_NOMESSAGES; }
  STDMETHODIMP SetLobbyMessageEvent(DWORD, DWORD, HANDLE) override { return DP_OK; }
  STDMETHODIMP SendLobbyMessage(DWORD, DWORD, void*, DWORD) override {
    return unsupported("SendLobbyMessage", DPERR_APPNOTSTARTED);
  }
  STDMETHODIMP RunApplication(DWORD, DWORD*, DPLCONNECTION*, HANDLE) override {
    return unsupported("RunApplication", DPERR_UNKNOWNAPPLICATION);
  }
  STDMETHODIMP RegisterApplication(DWORD, DPAPPLICATIONDESC*) override {
    return unsupported("RegisterApplication", DPERR_GENERIC);
  }
  STDMETHODIMP UnregisterApplication(DWORD, REFGUID) override { return DPERR_UNKNOWNAPPLICATION; }
  STDMETHODIMP WaitForConnectionSettings(DWORD) override {
    return unsupported("WaitForConnectionSettings", DP_OK);
  }
  // NOLINTEND(readability-named-parameter)

 private:
  IUnknown& object_;
  bool wide_;
};

class LobbyObject final : public IUnknown {
 public:
  STDMETHODIMP QueryInterface(REFIID id, void** result) override {
    if (result == nullptr) return DPERR_INVALIDPARAMS;
    *result = nullptr;
    if (id == IID_IUnknown) *result = this;
    if (id == IID_IDirectPlayLobby || id == IID_IDirectPlayLobby2 || id == IID_IDirectPlayLobby3)
      *result = &wide_;
    if (id == IID_IDirectPlayLobbyA || id == IID_IDirectPlayLobby2A || id == IID_IDirectPlayLobby3A)
      *result = &ansi_;
    if (*result == nullptr) return E_NOINTERFACE;
    AddRef();
    return S_OK;
  }

  STDMETHODIMP_(ULONG) AddRef() override { return ++references_; }

  STDMETHODIMP_(ULONG) Release() override {
    const ULONG left = --references_;
    if (left == 0) delete this;
    return left;
  }

 private:
  std::atomic<ULONG> references_ = 1;
  LobbyInterface ansi_{*this, false};
  LobbyInterface wide_{*this, true};
};

}  // namespace

IUnknown* make_lobby() { return new LobbyObject; }

}  // namespace relan::windows::dll
