// bdDTLS's handshake. Simultaneous opens and restarts are SCTP's: RFC 4960, section 5.2.
#include "games/blur/protocol/router.h"

namespace relan::blur {
namespace {

uint32_t seconds_of(Time now) {
  return static_cast<uint32_t>(std::chrono::floor<std::chrono::seconds>(now.time_since_epoch()).count());
}

}  // namespace

// Zero stands for none.
Tag Router::make_tag() const { return std::max<Tag>(LittleReader(draw<2>(options_.entropy)).u16(), 1); }

void Router::handle(Endpoint from, const Init& init, Time now) {
  const Association* known = at(from);
  const Tag tag = known == nullptr || known->state == State::kEstablished ? make_tag() : known->own_tag;
  InitAck ack{init.initiator, seconds_of(now), {}, tag, tag, init.initiator, {}, from, init.session};
  if (known != nullptr && known->state != State::kAwaitsInitAck) ack.ties = {known->own_tag, known->peer_tag};
  ack.signature = block_of<4>(hmac_sha1(cookie_secret_, {ack.signed_part()}));
  options_.send(from, encode(ack));
}

void Router::handle(Endpoint from, const InitAck& ack, Time now) {
  Association* association = at(from);
  if (association == nullptr || association->state != State::kAwaitsInitAck)
    return drops_.add(Drop::kUnexpected);
  if (ack.tag != association->own_tag) return drops_.add(Drop::kWrongTag);
  association->peer_tag = ack.responder;
  association->keys = KeyPair::make(options_.entropy);
  enter(*association, State::kAwaitsCookieAck,
        CookieEcho{ack.responder, ack, options_.own, options_.session.id, association->keys->shown}, now);
}

bool Router::is_our_cookie(Endpoint from, const CookieEcho& echo, Time now) const {
  const InitAck& cookie = echo.cookie;
  return seconds_of(now) - cookie.timestamp < kCookieSeconds && cookie.seen == from &&
         echo.tag == cookie.responder && is_signed(cookie.signature, cookie_secret_, {cookie.signed_part()});
}

// To an association that the echo would begin or replace.
std::optional<Drop> Router::find_objection(Endpoint from, const CookieEcho& echo, Time now) {
  const PeerId id = echo.address.id();
  if (id == own_id_) return Drop::kOwnIdentity;
  const Association* here = at(from);
  if (here != nullptr) {
    const bool crosses_ours = here->state != State::kEstablished && echo.cookie.responder == here->own_tag;
    const bool restarts = echo.cookie.ties == std::array{here->own_tag, here->peer_tag} &&
                          echo.cookie.responder != here->own_tag;
    if (!crosses_ours && !restarts) return Drop::kUnexpected;
  }
  if (const auto other = associations_.find(id); other != associations_.end() && &other->second != here) {
    const Association& elsewhere = other->second;
    if (elsewhere.state == State::kEstablished && now < elsewhere.due - kReceiveTimeout + kInUse)
      return Drop::kIdentityTaken;
    // Two handshakes have crossed on different ways. The lower id's goes on.
    if (elsewhere.state != State::kProbing && elsewhere.state != State::kEstablished && id > own_id_)
      return Drop::kUnexpected;
  } else if (here == nullptr && associations_.size() >= kMaxAssociations) {
    return Drop::kTooManyPeers;
  }
  return is_on_curve(echo.key) ? std::nullopt : std::optional(Drop::kBadKey);
}

void Router::handle(Endpoint from, const CookieEcho& echo, Time now) {
  const InitAck& cookie = echo.cookie;
  if (!is_our_cookie(from, echo, now)) return drops_.add(Drop::kBadCookie);
  if (echo.session != options_.session.id) {
    drops_.add(Drop::kUnknownSession);
    return options_.send(from, encode(Error{cookie.initiator, Error::kBadSession, echo.session}));
  }
  const Association* here = at(from);
  const bool is_same = here != nullptr && here->own_tag == cookie.responder;
  if (is_same && here->state == State::kEstablished && here->peer_tag == cookie.initiator)
    return options_.send(from, here->repeated);
  if (const auto objection = find_objection(from, echo, now)) return drops_.add(*objection);

  // If our own echo is on its way, the peer may take the key that is in that.
  const KeyPair keys = is_same && here->keys ? *here->keys : KeyPair::make(options_.entropy);
  const PeerId id = echo.address.id();
  if (here != nullptr && here->id != id) end(*here, Event::Kind::kReceiveTimeout);
  Association& association = associations_[id] = {
      id, echo.address, State::kEstablished, from, cookie.responder, cookie.initiator, keys};
  establish(association, keys.agree(echo.key).value(), now);
  options_.send(from, association.repeated);
}

void Router::handle(Endpoint from, const CookieAck& ack, Time now) {
  Association* association = at(from);
  if (association == nullptr || association->state != State::kAwaitsCookieAck)
    return drops_.add(Drop::kUnexpected);
  if (ack.tag != association->own_tag) return drops_.add(Drop::kWrongTag);
  if (ack.session != options_.session.id) return drops_.add(Drop::kUnknownSession);
  const auto shared = association->keys->agree(ack.key);
  shared ? establish(*association, *shared, now) : drops_.add(Drop::kBadKey);
}

void Router::handle(Endpoint from, const Error& error, Time /*now*/) {
  const Association* association = at(from);
  if (association == nullptr || error.code != Error::kBadSession) return drops_.add(Drop::kUnexpected);
  if (error.tag != association->own_tag) return drops_.add(Drop::kWrongTag);
  end(*association, Event::Kind::kStaleSession);
}

void Router::establish(Association& association, const Coordinate& shared, Time now) {
  association.state = State::kEstablished;
  association.cipher.emplace(shared, options_.session, options_.only);
  association.repeated =
      encode(CookieAck{association.peer_tag, association.keys->shown, options_.session.id});
  association.due = now + kReceiveTimeout;
  events_.push_back({Event::Kind::kEstablished, association.id, association.endpoint});
}

}  // namespace relan::blur
