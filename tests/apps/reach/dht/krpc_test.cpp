// The DHT's messages, against the BEPs' test vectors.
#include "apps/reach/dht/krpc.h"

#include <gtest/gtest.h>

#include "apps/reach/dht/bencode.h"
#include "platform/tls/digest.h"
#include "support/bytes.h"

namespace relan::dht::krpc_test {
namespace {

template <size_t Size>
std::array<uint8_t, Size> from_hex(std::string_view text) {
  std::array<uint8_t, Size> bytes{};
  require(parse_hex(text, bytes));
  return bytes;
}

TEST(DhtKrpc, MatchesTheVectorOfBep44) {
  const auto key = from_hex<32>("77ff84905a91936367c01360803104f92432fcd904a43511876df5cdf3e7e548");
  const Item item{1, test::copy(bytes_of("Hello World!")),
                  from_hex<64>("305ac8aeb6c9c151fa120f120ea2cfb923564e11552d06a5d856091e5e853cff"
                               "1260d3f39e4999684aa92eb73ffd136e6f4f3ecbfda0ce53a1608ecd7ae21f01")};
  EXPECT_EQ(item.signed_text(), "3:seqi1e1:v12:Hello World!");
  EXPECT_TRUE(crypto::verify(key, bytes_of(item.signed_text()), item.signature));
  EXPECT_EQ(to_hex(link::sha1(key)), "4a533d47ec9c7d95b1ad75f576cffc641853b750");
}

TEST(DhtKrpc, MatchesTheVectorsOfBep42) {
  for (const auto& [address, id] :
       {std::pair(ipv4(124, 31, 75, 21), "5fbfbff10c5d6a4ec8a88e4c6ab4c28b95eee401"),
        {ipv4(21, 75, 31, 124), "5a3ce9c14e7a08645677bbd1cfe7d8f956d53256"},
        {ipv4(65, 23, 51, 170), "a5d43220bc8f112a3d426c84764f8c2a1150e616"},
        {ipv4(84, 124, 73, 14), "1b0321dd1bb1fe518101ceef99462b947a01ff41"},
        {ipv4(43, 213, 53, 83), "e56f6cbf5b7c4be0237986d5243b87aa6d51305a"}}) {
    Contact contact{from_hex<20>(id), {address, 1}};
    EXPECT_TRUE(is_secure(contact)) << id;
    contact.id[2] ^= 4;
    EXPECT_TRUE(is_secure(contact)) << id;
    contact.id[2] ^= 8;
    EXPECT_FALSE(is_secure(contact)) << id;
  }
}

TEST(DhtKrpc, WritesAReadOnlyQuery) {
  QueryHeader header{{'t', 't', 't', 't'}};
  header.sender.fill('a');
  EXPECT_EQ(get_query(header, header.sender, 7),
            "d1:ad2:id20:aaaaaaaaaaaaaaaaaaaa3:seqi7e6:target20:aaaaaaaaaaaaaaaaaaaae"
            "1:q3:get2:roi1e1:t4:tttt1:y1:qe");
}

TEST(DhtKrpc, RejectsMalformedBencoding) {
  EXPECT_TRUE(bencode::is_valid(bytes_of("d1:ali-1e0:dee1:bi9223372036854775807ee")));
  for (const std::string_view text :
       {"", "d", "de0", "d1:ae", "di1ei1ee", "2:a", "ie", "i9223372036854775808e", "llllllllleeeeeeeee"}) {
    EXPECT_FALSE(bencode::is_valid(bytes_of(text))) << text;
  }
}

}  // namespace
}  // namespace relan::dht::krpc_test
