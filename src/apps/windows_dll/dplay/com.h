// COM objects as DirectPlay has them: each interface reports a reference count of its own, and the object
// lives until all are zero.
#pragma once

#include <atomic>

#include "apps/windows_dll/dplay/packer.h"

namespace relan::windows::dll {

class ComObject : NonCopyable {
 public:
  virtual ~ComObject() = default;

  HRESULT query(REFIID id, void** result) {
    if (!can_read(&id) || !is_pointer_output(result)) return DPERR_INVALIDPARAMS;
    IUnknown* found = find(id);
    *result = found;
    if (found == nullptr) return E_NOINTERFACE;
    found->AddRef();
    return S_OK;
  }

  void add_reference() { ++references_; }
  void release() {
    if (--references_ == 0) delete this;
  }

 private:
  virtual IUnknown* find(REFIID id) = 0;  // returns null if the object lacks the interface

  std::atomic<ULONG> references_ = 0;
};

template <typename Interface>
class ComInterface : public Interface {
 public:
  explicit ComInterface(ComObject& object) : object_(object) {}

  STDMETHODIMP QueryInterface(REFIID id, void** result) override { return object_.query(id, result); }

  STDMETHODIMP_(ULONG) AddRef() override {
    object_.add_reference();
    return static_cast<ULONG>(++references_);
  }

  // A game may release through another interface than the one that it got, so the count can be negative.
  STDMETHODIMP_(ULONG) Release() override {
    const LONG left = --references_;
    object_.release();
    return static_cast<ULONG>(std::max(left, LONG{0}));
  }

 private:
  ComObject& object_;
  std::atomic<LONG> references_ = 0;
};

// Each creates an object, and returns one of its interfaces.
HRESULT make_directplay(REFIID id, void** result);
HRESULT make_lobby(REFIID id, void** result);

template <typename Object>
HRESULT make_object(REFIID id, void** result) {
  auto* const object = new Object;
  object->add_reference();
  const HRESULT outcome = object->query(id, result);
  object->release();
  return outcome;
}

}  // namespace relan::windows::dll
