// The DirectPlay COM object.
#include "apps/windows_dll/dplay/first_interface.h"

namespace relan::windows::dll {
namespace {

class DPlayObject final : public ComObject {
 public:
  ~DPlayObject() override {
    const std::lock_guard lock(state_->mutex);
    state_->release();
  }

 private:
  IUnknown* find(REFIID id) override {
    if (id == IID_IUnknown || id == IID_IDirectPlay) return &first_;
    const std::array ids{IID_IDirectPlay2A, IID_IDirectPlay2,  IID_IDirectPlay3A,
                         IID_IDirectPlay3,  IID_IDirectPlay4A, IID_IDirectPlay4};
    const auto place = static_cast<size_t>(std::ranges::find(ids, id) - ids.begin());
    return place < later_.size() ? &later_[place] : nullptr;
  }

  DPlayInterface make(DPlayForm form) { return {*this, *state_, form}; }

  std::shared_ptr<DPlayState> state_ = std::make_shared<DPlayState>();
  FirstInterface first_{*this, *state_};
  std::array<DPlayInterface, 6> later_{make(DPlayForm::kAnsi), make(DPlayForm::kWide),
                                       make(DPlayForm::kAnsi), make(DPlayForm::kWide),
                                       make(DPlayForm::kAnsi), make(DPlayForm::kWide)};
};

}  // namespace

HRESULT make_directplay(REFIID id, void** result) { return make_object<DPlayObject>(id, result); }

}  // namespace relan::windows::dll
