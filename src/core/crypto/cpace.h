// CPace (draft-irtf-cfrg-cpace), a password-authenticated key exchange, with ristretto255 and SHA-512 in the
// initiator-responder setting. A party without the password can test one guess in each run, and an observer
// can test none.
#pragma once

#include "core/crypto/crypto.h"

namespace relan::crypto {

// One party's side of one run. Every input must be shorter than 128 bytes.
class Cpace {
 public:
  using Share = std::array<uint8_t, 32>;  // what each party sends to the other

  struct Options {
    bool initiator = false;
    ByteView password;    // PRS in the specification
    ByteView channel;     // CI: names both parties
    ByteView session_id;  // sid: differs for each run
    Key random;
  };

  // Both parties get the same key if their passwords, channels and session ids are equal. A party proves
  // that by sending `own_tag`.
  struct Outcome {
    Digest key;  // ISK
    Key own_tag;
    Key other_tag;
  };

  explicit Cpace(const Options& options);

  [[nodiscard]] const Share& share() const { return share_; }
  // Returns nullopt for an invalid share. The last two arguments are each party's associated data.
  [[nodiscard]] std::optional<Outcome> finish(ByteView other_share, ByteView own_data = {},
                                              ByteView other_data = {}) const;

 private:
  bool initiator_;
  Bytes session_id_;
  Key scalar_;
  Share share_{};
};

}  // namespace relan::crypto
