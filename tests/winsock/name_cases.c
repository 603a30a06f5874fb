/* Name lookup and address conversion. Games put their own address into packets, so every way to find that
 * address must agree. */
#include "harness.h"

#define UNKNOWN_HOST "no-such-host.invalid"

static u_long first_address(const HOSTENT* host) {
  u_long address = 0;
  if (host && host->h_addr_list[0]) memcpy(&address, host->h_addr_list[0], sizeof address);
  return address;
}

static const char* name_of(enum machine machine) {
  static char names[2][256];
  on(machine);
  check_equal(HERE("gethostname"), gethostname(names[machine], sizeof names[machine]), 0);
  return names[machine];
}

static void gethostname_needs_room_for_the_nul(void) {
  const int length = (int)strlen(name_of(A));
  EXPECT_RANGE(length, 1, 255);
  OK(gethostname(scratch, length + 1));
  FAILS(gethostname(scratch, length), WSAEFAULT);
  FAILS(gethostname(NULL, 256), WSAEFAULT);
}

static void own_name_gives_the_lan_address_first(void) {
  const HOSTENT* host = gethostbyname(name_of(B));
  EXPECT(first_address(host), address_of(B));
  EXPECT(host->h_addrtype, AF_INET);
  EXPECT(host->h_length, 4);
  EXPECT_TRUE(host->h_name && host->h_aliases);
}

static void empty_name_means_own_name(void) {
  EXPECT(first_address(gethostbyname("")), address_of(A));
  EXPECT(first_address(gethostbyname(NULL)), address_of(A));
}

static void own_name_is_found_in_capitals(void) {
  snprintf(scratch, sizeof scratch, "%s", name_of(A));
  for (char* c = scratch; *c; ++c) {
    if (*c >= 'a' && *c <= 'z') *c = (char)(*c - 'a' + 'A');
  }
  EXPECT(first_address(gethostbyname(scratch)), address_of(A));
}

static void other_machine_is_found_by_name_and_address(void) {
  const char* name = name_of(B);
  const u_long address = address_of(B);
  on(A);
  EXPECT(first_address(gethostbyname(name)), address);
  const HOSTENT* host = gethostbyaddr((const char*)&address, 4, AF_INET);
  EXPECT_TRUE(host);
  EXPECT_TEXT(host->h_name, name);
}

static void gethostbyname_knows_localhost(void) {
  EXPECT(first_address(gethostbyname("localhost")), LOOPBACK);
}

static void gethostbyname_takes_dotted_numbers(void) {
  const HOSTENT* host = gethostbyname("192.0.2.7");
  EXPECT(first_address(host), htonl(0xC0000207));
  EXPECT_TRUE(host->h_addr_list[1] == NULL);
}

static void gethostbyname_fails_for_an_unknown_name(void) {
  GIVES_NULL(gethostbyname(UNKNOWN_HOST), WSAHOST_NOT_FOUND);
}

static void gethostbyaddr_knows_loopback(void) {
  const u_long address = LOOPBACK;
  const HOSTENT* host = gethostbyaddr((const char*)&address, 4, AF_INET);
  EXPECT(first_address(host), LOOPBACK);
  EXPECT_TRUE(host->h_name[0]);
}

static void gethostbyaddr_fails_for_an_absent_machine(void) {
  const u_long address = absent_address();
  FAILS_EITHER(gethostbyaddr((const char*)&address, 4, AF_INET) ? 0 : SOCKET_ERROR, WSAHOST_NOT_FOUND,
               WSANO_DATA);
}

/* Part of the first result of look_up(). */
static struct {
  struct addrinfo info;
  SOCKADDR_IN name;
} found;

static int look_up(const char* node, const char* service, int type, int flags) {
  struct addrinfo hints;
  struct addrinfo* list = NULL;
  memset(&hints, 0, sizeof hints);
  memset(&found, 0, sizeof found);
  hints.ai_family = AF_INET;
  hints.ai_socktype = type;
  hints.ai_flags = flags;
  const int result = getaddrinfo(node, service, &hints, &list);
  if (result != 0 || !list) return result;
  found.info.ai_family = list->ai_family;
  found.info.ai_socktype = list->ai_socktype;
  found.info.ai_addrlen = list->ai_addrlen;
  memcpy(&found.name, list->ai_addr, sizeof found.name);
  freeaddrinfo(list);
  return 0;
}

static void getaddrinfo_takes_numbers(void) {
  OK(look_up("192.0.2.7", "3074", SOCK_DGRAM, 0));
  EXPECT(found.info.ai_family, AF_INET);
  EXPECT(found.info.ai_socktype, SOCK_DGRAM);
  EXPECT(found.info.ai_addrlen, 16);
  EXPECT(found.name.sin_family, AF_INET);
  EXPECT(found.name.sin_addr.s_addr, htonl(0xC0000207));
  EXPECT(ntohs(found.name.sin_port), 3074);
}

static void getaddrinfo_without_a_node_gives_loopback_or_the_wildcard(void) {
  OK(look_up(NULL, "3074", SOCK_STREAM, 0));
  EXPECT(found.name.sin_addr.s_addr, LOOPBACK);
  OK(look_up(NULL, "3074", SOCK_STREAM, AI_PASSIVE));
  EXPECT(found.name.sin_addr.s_addr, ANY);
  EXPECT(ntohs(found.name.sin_port), 3074);
}

static void getaddrinfo_knows_localhost_and_services(void) {
  OK(look_up("localhost", "http", SOCK_STREAM, 0));
  EXPECT(found.name.sin_addr.s_addr, LOOPBACK);
  EXPECT(ntohs(found.name.sin_port), 80);
}

static void getaddrinfo_gives_the_lan_address_for_own_name(void) {
  OK(look_up(name_of(A), NULL, SOCK_DGRAM, 0));
  EXPECT(found.name.sin_addr.s_addr, address_of(A));
  EXPECT(found.name.sin_port, 0);
}

static void getaddrinfo_needs_a_node_or_a_service(void) {
  EXPECT(look_up(NULL, NULL, 0, 0), WSAHOST_NOT_FOUND);
}

static void getaddrinfo_fails_for_an_unknown_name(void) {
  EXPECT(look_up(UNKNOWN_HOST, NULL, 0, 0), WSAHOST_NOT_FOUND);
  EXPECT(WSAGetLastError(), WSAHOST_NOT_FOUND);
}

static void getaddrinfo_fails_for_an_unknown_service(void) {
  EXPECT(look_up("127.0.0.1", "no-such-service", SOCK_STREAM, 0), WSATYPE_NOT_FOUND);
}

static void getaddrinfo_can_insist_on_numbers(void) {
  EXPECT(look_up("localhost", NULL, 0, AI_NUMERICHOST), WSAHOST_NOT_FOUND);
}

static void getservbyname_gives_the_port_in_network_order(void) {
  const SERVENT* service = getservbyname("ftp", "tcp");
  EXPECT_TRUE(service);
  EXPECT(ntohs((u_short)service->s_port), 21);
  EXPECT_TEXT(service->s_name, "ftp");
  EXPECT_TEXT(service->s_proto, "tcp");
  EXPECT_TRUE(getservbyname("telnet", NULL));
}

static void getservbyport_takes_the_port_in_network_order(void) {
  const SERVENT* service = getservbyport(htons(53), "udp");
  EXPECT_TRUE(service);
  EXPECT_TEXT(service->s_name, "domain");
  EXPECT_TEXT(service->s_proto, "udp");
}

static void getservbyname_fails_for_an_unknown_name(void) {
  GIVES_NULL(getservbyname("no-such-service", "tcp"), WSANO_DATA);
}

static void protocols_are_found_by_name_and_number(void) {
  static const char* const names[] = {"icmp", "tcp", "udp"};
  static const int numbers[] = {1, 6, 17};
  for (int i = 0; i < 3; ++i) {
    const PROTOENT* protocol = getprotobyname(names[i]);
    EXPECT_TRUE(protocol);
    EXPECT(protocol->p_proto, numbers[i]);
    protocol = getprotobynumber(numbers[i]);
    EXPECT_TRUE(protocol);
    EXPECT_TEXT(protocol->p_name, names[i]);
  }
}

static void protocol_has_its_name_in_capitals_as_an_alias(void) {
  const PROTOENT* protocol = getprotobynumber(8);
  EXPECT_TRUE(protocol);
  EXPECT_TEXT(protocol->p_name, "egp");
  EXPECT_TRUE(protocol->p_aliases[0]);
  EXPECT_TEXT(protocol->p_aliases[0], "EGP");
}

/* Code that copies a hostent as one block relies on this order. */
static void hostent_is_followed_by_its_lists_and_then_its_addresses(void) {
  const HOSTENT* host = gethostbyname("192.0.2.7");
  EXPECT_TRUE(host);
  EXPECT_TRUE(host->h_aliases == (char**)(host + 1));
  EXPECT_TRUE(host->h_addr_list == host->h_aliases + 1);
  EXPECT_TRUE(host->h_addr_list[0] == (char*)(host->h_addr_list + 2));
}

static void unknown_protocols_are_not_found(void) {
  GIVES_NULL(getprotobyname("no-such-protocol"), WSANO_DATA);
  GIVES_NULL(getprotobynumber(222), WSANO_DATA);
}

static void inet_addr_takes_four_decimal_parts(void) {
  EXPECT(ntohl(inet_addr("192.168.1.20")), 0xC0A80114);
  EXPECT(inet_addr("0.0.0.0"), INADDR_ANY);
  EXPECT(inet_addr("255.255.255.255"), INADDR_NONE);
}

static void inet_addr_takes_octal_and_hex(void) {
  EXPECT(ntohl(inet_addr("010.011.012.020")), 0x08090A10);
  EXPECT(ntohl(inet_addr("0xA.0X1f.7.010")), 0x0A1F0708);
}

static void inet_addr_takes_fewer_parts(void) {
  EXPECT(ntohl(inet_addr("10.1.513")), 0x0A010201);
  EXPECT(ntohl(inet_addr("127.1")), 0x7F000001);
  EXPECT(ntohl(inet_addr("167772161")), 0x0A000001);
}

static void inet_addr_refuses_what_is_no_address(void) {
  EXPECT(inet_addr("1.2.3.256"), INADDR_NONE);
  EXPECT(inet_addr("1.2.3.4.5"), INADDR_NONE);
  EXPECT(inet_addr("1.2.65536"), INADDR_NONE);
  EXPECT(inet_addr("1..2.3"), INADDR_NONE);
  EXPECT(inet_addr("localhost"), INADDR_NONE);
  EXPECT(inet_addr(""), INADDR_NONE);
  FAILS(inet_addr(NULL), WSAEFAULT);
}

static void inet_addr_takes_a_space_for_0(void) { EXPECT(inet_addr(" "), 0); }

static void inet_ntoa_writes_four_parts(void) {
  EXPECT_TEXT(inet_ntoa(endpoint(htonl(0x0A00FF01), 0).sin_addr), "10.0.255.1");
  EXPECT_TEXT(inet_ntoa(endpoint(EVERYONE, 0).sin_addr), "255.255.255.255");
}

static void inet_pton_takes_only_four_decimal_parts(void) {
  IN_ADDR address;
  EXPECT(inet_pton(AF_INET, "10.0.255.1", &address), 1);
  EXPECT(ntohl(address.s_addr), 0x0A00FF01);
  EXPECT(inet_pton(AF_INET, "127.1", &address), 0);
  EXPECT(inet_pton(AF_INET, "0x7f.0.0.1", &address), 0);
  EXPECT(inet_pton(AF_INET, "1.2.3.256", &address), 0);
}

static void inet_pton_refuses_null_and_another_family(void) {
  IN_ADDR address;
  FAILS(inet_pton(99, "1.2.3.4", &address), WSAEAFNOSUPPORT);
  FAILS(inet_pton(AF_INET, NULL, &address), WSAEFAULT);
}

static void inet_ntop_needs_room_and_a_known_family(void) {
  IN_ADDR address = endpoint(htonl(0x0A00FF01), 0).sin_addr;
  EXPECT_TEXT(inet_ntop(AF_INET, &address, scratch, 11), "10.0.255.1");
  EXPECT_TRUE(inet_ntop(AF_INET, &address, scratch, 10) == NULL);
  GIVES_NULL(inet_ntop(99, &address, scratch, 100), WSAEAFNOSUPPORT);
}

static void byte_order_is_big_endian_and_needs_no_startup(void) {
  const u_short narrow = htons(0x0102);
  const u_long wide = htonl(0x01020304);
  OK(memcmp(&narrow, "\1\2", 2));
  OK(memcmp(&wide, "\1\2\3\4", 4));
  EXPECT(ntohs(narrow), 0x0102);
  EXPECT(ntohl(wide), 0x01020304);
}

const struct test_case name_cases[] = {
    CASE(gethostname_needs_room_for_the_nul),
    CASE(own_name_gives_the_lan_address_first),
    CASE(empty_name_means_own_name),
    CASE(own_name_is_found_in_capitals),
    CASE_THAT(NEEDS_TWO_MACHINES, other_machine_is_found_by_name_and_address),
    CASE(gethostbyname_knows_localhost),
    CASE(gethostbyname_takes_dotted_numbers),
    CASE(gethostbyname_fails_for_an_unknown_name),
    CASE(gethostbyaddr_knows_loopback),
    CASE(gethostbyaddr_fails_for_an_absent_machine),
    CASE(getaddrinfo_takes_numbers),
    CASE(getaddrinfo_without_a_node_gives_loopback_or_the_wildcard),
    CASE(getaddrinfo_knows_localhost_and_services),
    CASE(getaddrinfo_gives_the_lan_address_for_own_name),
    CASE(getaddrinfo_needs_a_node_or_a_service),
    CASE(getaddrinfo_fails_for_an_unknown_name),
    CASE(getaddrinfo_fails_for_an_unknown_service),
    CASE(getaddrinfo_can_insist_on_numbers),
    CASE(getservbyname_gives_the_port_in_network_order),
    CASE(getservbyport_takes_the_port_in_network_order),
    CASE(getservbyname_fails_for_an_unknown_name),
    CASE(protocols_are_found_by_name_and_number),
    CASE(protocol_has_its_name_in_capitals_as_an_alias),
    CASE(hostent_is_followed_by_its_lists_and_then_its_addresses),
    CASE(unknown_protocols_are_not_found),
    CASE(inet_addr_takes_four_decimal_parts),
    CASE(inet_addr_takes_octal_and_hex),
    CASE(inet_addr_takes_fewer_parts),
    CASE(inet_addr_refuses_what_is_no_address),
    CASE(inet_addr_takes_a_space_for_0),
    CASE(inet_ntoa_writes_four_parts),
    CASE(inet_pton_takes_only_four_decimal_parts),
    CASE(inet_pton_refuses_null_and_another_family),
    CASE(inet_ntop_needs_room_and_a_known_family),
    CASE_THAT(NO_STARTUP, byte_order_is_big_endian_and_needs_no_startup),
    END_OF_CASES,
};
