// Session: proves a password without revealing it, and gives a changed password to the possible successors.
#include "core/bytes/little_endian.h"
#include "core/crypto/noise.h"
#include "core/sessions/session.h"

namespace relan::sessions {
namespace {

using crypto::Cpace;
using crypto::NoiseHandshake;

constexpr size_t kRunIdSize = 16;

Bytes concatenate(ByteView first, ByteView second) {
  Bytes joined;
  LittleWriter(joined).bytes(first).bytes(second);
  return joined;
}

// Returns our own proof if the host has proved the password.
std::optional<crypto::Key> check_challenge(const Cpace& cpace, ByteView challenge) {
  LittleReader reader(challenge);
  const auto outcome = cpace.finish(reader.bytes(sizeof(Cpace::Share)));
  if (!outcome || !crypto::equal(reader.rest(), outcome->other_tag)) return std::nullopt;
  return outcome->own_tag;
}

}  // namespace

crypto::Key Session::random_key() const {
  crypto::Key key;
  options_.random(key);
  return key;
}

const crypto::KeyPair& Session::own_keys() {
  if (!own_keys_) own_keys_ = crypto::KeyPair::of(random_key());
  return *own_keys_;
}

// The channel names both members, so a third member cannot pass one's messages on to the other.
Cpace Session::start_cpace(const Guid& instance, Index joiner, Index host, std::string_view password,
                           ByteView run_id) const {
  Bytes channel;
  LittleWriter(channel).bytes(bytes_of("relan session")).bytes(instance).u8(joiner).u8(host);
  return Cpace({joiner == index_, bytes_of(password), channel, run_id, random_key()});
}

Cpace Session::offer_proof(const Guid& instance, Index host, std::string_view password, uint32_t number) {
  std::array<uint8_t, kRunIdSize> run_id{};
  options_.random(run_id);
  Cpace cpace = start_cpace(instance, index_, host, password, run_id);
  post({.kind = Op::Kind::kOffer, .to = host, .number = number, .data = concatenate(run_id, cpace.share())});
  return cpace;
}

// Runs the first half of a join, in which the host proves the password. Other hosts cannot be tested.
Session::Result Session::test_password(const Guid& instance, std::string_view password) {
  const Listing* listing = directory_.find(instance);
  if (listing == nullptr) return Result::kNoSuchSession;
  if (!listing->description.has_password || listing->protocol != Directory::Protocol::kCurrent)
    return Result::kOk;
  // A second OFFER would replace the proof that the host expects from our join.
  if (state_ == State::kJoining) return Result::kInSession;
  Query& test = password_tests_[listing->host];
  const bool is_same = test.instance == instance && test.password == password;
  if (is_same && sender_.now() < test.sent_at + kJoinTimeout) return poll(test);
  // Each test lets the host guess the password once, and a host can announce new sessions at will.
  if (std::exchange(tested_password_, std::string(password)) != password) test_rates_.clear();
  if (!test_rates_[listing->host].admit(sender_.now(), kMaxJoins)) {
    drops_.add(Drop::kTooManyJoins);
    return Result::kUnanswered;
  }
  // The previous result stands until the host has answered again.
  test = {instance, std::string(password), sender_.random() | 1, sender_.now(),
          is_same ? poll(test) : Result::kPending};
  test.cpace.emplace(offer_proof(listing->description.instance, listing->host, password, test.number));
  return test.result;
}

// Each answer lets the joiner test one password, so an OFFER counts as a join request.
void Session::handle_offer(Index from, const Op& op) {
  if (op.to != index_) return;
  if (!is_host() || members_[from]) return drops_.add(Drop::kOutOfRole);
  if (op.data.size() != kRunIdSize + sizeof(Cpace::Share)) return drops_.add(Drop::kMalformed);
  if (!join_rates_[from].admit(sender_.now(), kMaxJoins)) return drops_.add(Drop::kTooManyJoins);
  Op answer{.kind = Op::Kind::kChallenge, .to = from, .number = op.number};
  crypto::Key expected;
  if (description_.has_password) {
    const Cpace cpace =
        start_cpace(description_.instance, from, host_, password_, ByteView(op.data).first(kRunIdSize));
    const auto outcome = cpace.finish(ByteView(op.data).subspan(kRunIdSize));
    if (!outcome) return drops_.add(Drop::kMalformed);
    expected = outcome->other_tag;
    answer.data = concatenate(cpace.share(), outcome->own_tag);
  }
  peers_[from].expected_tag = expected;
  post(answer);
}

// The host proves the password first. A host that had announced no password has nothing to prove.
void Session::handle_challenge(Index from, const Op& op) {
  if (op.to != index_) return;
  if (const auto test = password_tests_.find(from);
      test != password_tests_.end() && test->second.number == op.number) {
    const auto cpace = std::exchange(test->second.cpace, std::nullopt);
    if (!cpace) return drops_.add(Drop::kOutOfRole);
    test->second.result = check_challenge(*cpace, op.data) ? Result::kOk : Result::kWrongPassword;
    return;
  }
  if (!cpace_ || from != host_ || op.number != join_number_) return drops_.add(Drop::kOutOfRole);
  if (op.data.empty() && !description_.has_password) return knock({});
  const auto own_tag = check_challenge(*cpace_, op.data);
  own_tag ? knock(*own_tag) : fail_join(Result::kWrongPassword);
}

bool Session::knows_password(const Peer& joiner, const Op& request) const {
  if (!description_.has_password) return true;
  if (request.kind == Op::Kind::kJoin) return crypto::equal(bytes_of(request.name), bytes_of(password_));
  return joiner.key && joiner.expected_tag &&
         crypto::equal(ByteView(request.data).subspan(sizeof(crypto::PublicKey)), *joiner.expected_tag);
}

// Each member's copy is encrypted to that member, because everyone in the room receives the op. One op holds
// all copies, so that either every member or none has the new password if we crash.
void Session::share_password() {
  for (auto& [index, peer] : peers_) peer.expected_tag.reset();
  if (password_.empty()) return;
  Bytes padded;
  LittleWriter(padded).blob(bytes_of(password_));
  padded.resize(2 + dialect_.max_password);
  Op op{Op::Kind::kNewPassword};
  for (const auto& [member, key] : member_keys_) {
    if (member == index_) continue;
    NoiseHandshake noise({.pattern = NoiseHandshake::Pattern::kKpsk0,
                          .initiator = true,
                          .prologue = description_.instance,
                          .s = own_keys(),
                          .e = crypto::KeyPair::of(random_key()),
                          .rs = key});
    if (const auto sealed = noise.write(padded)) LittleWriter(op.data).u8(member).blob(*sealed);
  }
  if (!op.data.empty()) post(op);
}

void Session::handle_new_password(Index from, const Op& op) {
  if (state_ != State::kMember || !members_[from]) return;
  const auto key = member_keys_.find(from);
  if (from != host_ || key == member_keys_.end()) return drops_.add(Drop::kOutOfRole);
  for (LittleReader copies(op.data); copies.ok() && copies.remaining() > 0;) {
    const Index member = copies.u8();
    const ByteView sealed = copies.blob(kMaxMessage);
    if (member != index_) continue;
    NoiseHandshake noise({.pattern = NoiseHandshake::Pattern::kKpsk0,
                          .prologue = description_.instance,
                          .s = own_keys(),
                          .rs = key->second});
    const Bytes padded = noise.read(sealed).value_or(Bytes());
    LittleReader reader(padded);
    const std::string_view password = text_of(reader.blob(dialect_.max_password));
    if (!reader.ok()) return drops_.add(Drop::kMalformed);
    changed_password_ = password;
    return;
  }
}

}  // namespace relan::sessions
