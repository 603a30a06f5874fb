// DtlsRouter's handshake. Simultaneous opens and restarts follow SCTP: RFC 4960, section 5.2.
#include "games/blur/protocol/router.h"

namespace relan::blur {
namespace {

uint32_t seconds_of(Time now) {
  return static_cast<uint32_t>(std::chrono::floor<std::chrono::seconds>(now.time_since_epoch()).count());
}

}  // namespace

// Never returns zero, which means "no tag".
Tag DtlsRouter::make_tag() const {
  return std::max<Tag>(LittleReader(random_block<2>(options_.entropy)).u16(), 1);
}

void DtlsRouter::handle(Endpoint from, const Init& init, Time now) {
  const Association* known = find_by_endpoint(from);
  const Tag tag = known == nullptr || known->state == State::kEstablished ? make_tag() : known->own_tag;
  InitAck ack{init.initiator, seconds_of(now), {}, tag, tag, init.initiator, {}, from, init.session};
  if (known != nullptr && known->state != State::kAwaitsInitAck) ack.ties = {known->own_tag, known->peer_tag};
  ack.signature = block_of<4>(hmac_sha1(cookie_secret_, {ack.signed_part()}));
  options_.send(from, encode(ack));
}

void DtlsRouter::handle(Endpoint from, const InitAck& ack, Time now) {
  Association* association = find_by_endpoint(from);
  if (association == nullptr || association->state != State::kAwaitsInitAck)
    return drops_.add(Drop::kUnexpected);
  if (ack.tag != association->own_tag) return drops_.add(Drop::kWrongTag);
  association->peer_tag = ack.responder;
  association->keys = KeyPair::make(options_.entropy);
  enter(*association, State::kAwaitsCookieAck,
        CookieEcho{ack.responder, ack, options_.own, options_.session.id, association->keys->public_key},
        now);
}

bool DtlsRouter::is_our_cookie(Endpoint from, const CookieEcho& echo, Time now) const {
  const InitAck& cookie = echo.cookie;
  return seconds_of(now) - cookie.timestamp < kCookieSeconds && cookie.seen == from &&
         echo.tag == cookie.responder &&
         verify_hmac(cookie.signature, cookie_secret_, {cookie.signed_part()});
}

// Returns why `echo` may not create or replace an association, or nullopt if it may.
std::optional<Drop> DtlsRouter::check_echo(Endpoint from, const CookieEcho& echo, Time now) {
  const PeerId id = echo.address.id();
  if (id == own_id_) return Drop::kOwnIdentity;
  const Association* existing = find_by_endpoint(from);
  if (existing != nullptr) {
    // Crossed: both ends started a handshake at once. Restart: the cookie's tie-tags name this association.
    const bool is_crossed =
        existing->state != State::kEstablished && echo.cookie.responder == existing->own_tag;
    const bool restarts = echo.cookie.ties == std::array{existing->own_tag, existing->peer_tag} &&
                          echo.cookie.responder != existing->own_tag;
    if (!is_crossed && !restarts) return Drop::kUnexpected;
  }
  if (const auto other = associations_.find(id); other != associations_.end() && &other->second != existing) {
    const Association& elsewhere = other->second;
    if (elsewhere.state == State::kEstablished && now < elsewhere.deadline - kReceiveTimeout + kActiveWindow)
      return Drop::kIdentityTaken;
    // Simultaneous handshakes on different paths: the one initiated by the lower ID wins.
    if (elsewhere.state != State::kProbing && elsewhere.state != State::kEstablished && id > own_id_)
      return Drop::kUnexpected;
  } else if (existing == nullptr && associations_.size() >= kMaxAssociations) {
    return Drop::kTooManyPeers;
  }
  return is_on_curve(echo.key) ? std::nullopt : std::optional(Drop::kBadKey);
}

void DtlsRouter::handle(Endpoint from, const CookieEcho& echo, Time now) {
  const InitAck& cookie = echo.cookie;
  if (!is_our_cookie(from, echo, now)) return drops_.add(Drop::kBadCookie);
  if (echo.session != options_.session.id) {
    drops_.add(Drop::kUnknownSession);
    return options_.send(from, encode(DtlsError{cookie.initiator, DtlsError::kBadSession, echo.session}));
  }
  const Association* existing = find_by_endpoint(from);
  const bool is_same = existing != nullptr && existing->own_tag == cookie.responder;
  if (is_same && existing->state == State::kEstablished && existing->peer_tag == cookie.initiator)
    return options_.send(from, existing->last_packet);  // a duplicate: resend the CookieAck
  if (const auto why = check_echo(from, echo, now)) return drops_.add(*why);

  // If this end's CookieEcho is in flight, the peer may use the key in it, so keep the same key pair.
  const KeyPair keys = is_same && existing->keys ? *existing->keys : KeyPair::make(options_.entropy);
  const PeerId id = echo.address.id();
  if (existing != nullptr && existing->id != id) end(*existing, Event::Kind::kReceiveTimeout);
  Association& association = associations_[id] = {
      id, echo.address, State::kEstablished, from, cookie.responder, cookie.initiator, keys};
  establish(association, keys.agree(echo.key).value(), now);
  options_.send(from, association.last_packet);
}

void DtlsRouter::handle(Endpoint from, const CookieAck& ack, Time now) {
  Association* association = find_by_endpoint(from);
  if (association == nullptr || association->state != State::kAwaitsCookieAck)
    return drops_.add(Drop::kUnexpected);
  if (ack.tag != association->own_tag) return drops_.add(Drop::kWrongTag);
  if (ack.session != options_.session.id) return drops_.add(Drop::kUnknownSession);
  const auto shared = association->keys->agree(ack.key);
  shared ? establish(*association, *shared, now) : drops_.add(Drop::kBadKey);
}

void DtlsRouter::handle(Endpoint from, const DtlsError& error, Time /*now*/) {
  const Association* association = find_by_endpoint(from);
  if (association == nullptr || error.code != DtlsError::kBadSession) return drops_.add(Drop::kUnexpected);
  if (error.tag != association->own_tag) return drops_.add(Drop::kWrongTag);
  end(*association, Event::Kind::kStaleSession);
}

void DtlsRouter::establish(Association& association, const Coordinate& shared, Time now) {
  association.state = State::kEstablished;
  association.cipher.emplace(shared, options_.session, options_.only);
  association.last_packet =
      encode(CookieAck{association.peer_tag, association.keys->public_key, options_.session.id});
  association.deadline = now + kReceiveTimeout;
  events_.push_back({Event::Kind::kEstablished, association.id, association.endpoint});
}

}  // namespace relan::blur
