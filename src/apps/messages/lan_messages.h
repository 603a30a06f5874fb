// English text for the events of a LanNode. The commands and librelan's log share these sentences.
#pragma once

#include "core/lan/events.h"

namespace relan::messages {

std::string describe(const lan::MemberChanged& change);

// `trust_advice`, such as "give --ca FILE", appears in the message about an untrusted certificate.
std::string describe(const lan::MembershipChanged& change, const link::Url& url,
                     std::string_view trust_advice = link::kDefaultTrustAdvice);

}  // namespace relan::messages
