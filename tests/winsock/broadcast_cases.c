/* UDP broadcast and multicast. Most senders are bound to their own address, which chooses the adapter where
 * there is no default route. */
#include "harness.h"

#define GROUP inet_addr("239.255.42.1")
#define OTHER_GROUP inet_addr("239.255.42.2")

static SOCKET announcer(u_long address) {
  const SOCKET s = udp_at(A, address);
  check_equal(HERE("SO_BROADCAST"), set_option(s, SOL_SOCKET, SO_BROADCAST, 1), 0);
  return s;
}

static SOCKET sharing(int port) {
  const SOCKET s = udp(B);
  check_equal(HERE("SO_REUSEADDR"), set_option(s, SOL_SOCKET, SO_REUSEADDR, 1), 0);
  check_equal(HERE("a shared bind"), bind_to(s, ANY, port), 0);
  return s;
}

static void heard_once(SOCKET from, u_long destination, SOCKET to) {
  SOCKADDR_IN sender;
  OK(send_text_to(from, "hello", destination, port_of(to)));
  OK(send_text_to(from, "marker", destination, port_of(to)));
  EXPECT(receive_from(to, &sender), 5);
  EXPECT(sender.sin_addr.s_addr, address_of(A));
  EXPECT(ntohs(sender.sin_port), port_of(from));
  EXPECT_TEXT(next_text(to), "marker");
}

static void limited_broadcast_needs_the_option(void) {
  const SOCKET s = udp_at(A, address_of(A));
  FAILS(send_text_to(s, "x", EVERYONE, port_of(s)), WSAEACCES);
}

static void broadcast_option_can_be_taken_back(void) {
  const SOCKET s = announcer(address_of(A));
  OK(set_option(s, SOL_SOCKET, SO_BROADCAST, 0));
  FAILS(send_text_to(s, "x", EVERYONE, port_of(s)), WSAEACCES);
}

static void limited_broadcast_is_heard_once(void) {
  heard_once(announcer(address_of(A)), EVERYONE, udp_at(B, ANY));
}

static void limited_broadcast_from_the_wildcard_needs_no_route(void) {
  heard_once(announcer(ANY), EVERYONE, udp_at(B, ANY));
}

static void directed_broadcast_is_heard_once(void) {
  heard_once(announcer(ANY), lan_broadcast(), udp_at(B, ANY));
}

static void limited_broadcast_reaches_a_socket_bound_to_own_address(void) {
  heard_once(announcer(address_of(A)), EVERYONE, udp_at(B, address_of(B)));
}

static void directed_broadcast_reaches_a_socket_bound_to_own_address(void) {
  heard_once(announcer(ANY), lan_broadcast(), udp_at(B, address_of(B)));
}

static void broadcast_reaches_its_own_machine(void) {
  heard_once(announcer(address_of(A)), EVERYONE, udp_at(A, ANY));
}

static void broadcast_reaches_its_own_socket(void) {
  const SOCKET s = announcer(ANY);
  heard_once(s, lan_broadcast(), s);
}

static void broadcast_reaches_every_socket_on_a_shared_port(void) {
  const SOCKET first = sharing(0);
  const SOCKET second = sharing(port_of(first));
  heard_once(announcer(ANY), lan_broadcast(), first);
  EXPECT_TEXT(next_text(second), "hello");
  EXPECT_TEXT(next_text(second), "marker");
}

static void broadcast_keeps_to_its_port(void) {
  const SOCKET bystander = udp_at(B, ANY);
  const SOCKET from = announcer(ANY);
  heard_once(from, lan_broadcast(), udp_at(B, ANY));
  OK(send_text_to(from, "yours", lan_broadcast(), port_of(bystander)));
  EXPECT_TEXT(next_text(bystander), "yours");
}

static void broadcast_can_be_answered(void) {
  const SOCKET host = udp_at(B, ANY);
  const SOCKET seeker = announcer(ANY);
  SOCKADDR_IN from;
  OK(send_text_to(seeker, "anyone?", lan_broadcast(), port_of(host)));
  EXPECT(receive_from(host, &from), 7);
  EXPECT(sendto(host, "me", 2, 0, NAME(from)), 2);
  EXPECT(receive_from(seeker, &from), 2);
  EXPECT(from.sin_addr.s_addr, address_of(B));
}

static void broadcast_can_be_a_default_peer(void) {
  const SOCKET to = udp_at(B, ANY);
  const SOCKET from = announcer(address_of(A));
  OK(connect_to(from, EVERYONE, port_of(to)));
  OK(send_text(from, "hello"));
  EXPECT_TEXT(next_text(to), "hello");
}

static void broadcast_as_a_default_peer_needs_the_option(void) {
  const SOCKET s = udp_at(A, address_of(A));
  FAILS(connect_to(s, EVERYONE, port_of(s)), WSAEACCES);
}

static void unicast_reaches_one_socket_on_a_shared_port(void) {
  const SOCKET first = sharing(0);
  const SOCKET second = sharing(port_of(first));
  const SOCKET from = announcer(ANY);
  const SOCKET witness = udp_at(B, ANY);
  OK(send_text_to(from, "one", address_of(B), port_of(first)));
  OK(send_text_to(from, "marker", address_of(B), port_of(witness)));
  EXPECT_TEXT(next_text(witness), "marker");
  EXPECT(bytes_waiting(first) + bytes_waiting(second), 3);
}

static int membership(SOCKET s, int change, u_long group, u_long adapter) {
  struct ip_mreq request;
  request.imr_multiaddr.s_addr = group;
  request.imr_interface.s_addr = adapter;
  return setsockopt(s, IPPROTO_IP, change, (const char*)&request, sizeof request);
}

static int join(SOCKET s, u_long group, enum machine machine) {
  return membership(s, IP_ADD_MEMBERSHIP, group, address_of(machine));
}

static SOCKET caster(void) {
  const SOCKET s = udp_at(A, ANY);
  check_equal(HERE("IP_MULTICAST_IF"), set_option(s, IPPROTO_IP, IP_MULTICAST_IF, (int)address_of(A)), 0);
  return s;
}

static void multicast_reaches_a_member_once(void) {
  const SOCKET member = udp_at(B, ANY);
  OK(join(member, GROUP, B));
  heard_once(caster(), GROUP, member);
}

/* A single machine with no default route has no default adapter. */
static void multicast_uses_the_default_adapter(void) {
  const SOCKET member = udp_at(B, ANY);
  OK(membership(member, IP_ADD_MEMBERSHIP, GROUP, ANY));
  heard_once(udp_at(A, ANY), GROUP, member);
}

static void multicast_skips_other_groups(void) {
  const SOCKET member = udp_at(B, ANY);
  const SOCKET from = caster();
  OK(join(member, GROUP, B));
  OK(send_text_to(from, "not ours", OTHER_GROUP, port_of(member)));
  heard_once(from, GROUP, member);
}

static void multicast_stops_after_leaving(void) {
  const SOCKET member = udp_at(B, ANY);
  const SOCKET from = caster();
  OK(join(member, GROUP, B));
  OK(join(member, OTHER_GROUP, B));
  heard_once(from, GROUP, member);
  OK(membership(member, IP_DROP_MEMBERSHIP, GROUP, address_of(B)));
  OK(send_text_to(from, "too late", GROUP, port_of(member)));
  heard_once(from, OTHER_GROUP, member);
}

static void multicast_reaches_every_member_on_a_shared_port(void) {
  const SOCKET first = sharing(0);
  const SOCKET second = sharing(port_of(first));
  OK(join(first, GROUP, B));
  OK(join(second, GROUP, B));
  heard_once(caster(), GROUP, first);
  EXPECT_TEXT(next_text(second), "hello");
}

static void multicast_loops_back_by_default(void) {
  const SOCKET s = caster();
  OK(join(s, GROUP, A));
  heard_once(s, GROUP, s);
}

/* Windows uses the receiver's option and Linux the sender's, so one socket both sends and receives. */
static void multicast_loop_can_be_turned_off(void) {
  const SOCKET s = caster();
  OK(join(s, GROUP, A));
  OK(set_option(s, IPPROTO_IP, IP_MULTICAST_LOOP, 0));
  OK(send_text_to(s, "echo", GROUP, port_of(s)));
  OK(send_text_to(s, "marker", address_of(A), port_of(s)));
  EXPECT_TEXT(next_text(s), "marker");
}

static void multicast_loop_is_the_receivers_choice(void) {
  const SOCKET member = udp_at(A, ANY);
  const SOCKET from = caster();
  OK(join(member, GROUP, A));
  OK(set_option(member, IPPROTO_IP, IP_MULTICAST_LOOP, 0));
  OK(send_text_to(from, "echo", GROUP, port_of(member)));
  OK(send_text_to(from, "marker", address_of(A), port_of(member)));
  EXPECT_TEXT(next_text(member), "marker");
}

/* From "Multicast Socket Option Behavior". */
static void multicast_cannot_leave_what_it_never_joined(void) {
  FAILS(membership(udp_at(A, ANY), IP_DROP_MEMBERSHIP, GROUP, address_of(A)), WSAEINVAL);
}

static void multicast_refuses_a_short_request(void) {
  FAILS(set_option(udp_at(A, ANY), IPPROTO_IP, IP_ADD_MEMBERSHIP, (int)GROUP), WSAEFAULT);
}

const struct test_case broadcast_cases[] = {
    CASE(limited_broadcast_needs_the_option),
    CASE(broadcast_option_can_be_taken_back),
    CASE(limited_broadcast_is_heard_once),
    CASE(limited_broadcast_from_the_wildcard_needs_no_route),
    CASE(directed_broadcast_is_heard_once),
    CASE(limited_broadcast_reaches_a_socket_bound_to_own_address),
    CASE(directed_broadcast_reaches_a_socket_bound_to_own_address),
    CASE(broadcast_reaches_its_own_machine),
    CASE(broadcast_reaches_its_own_socket),
    CASE(broadcast_reaches_every_socket_on_a_shared_port),
    CASE(broadcast_keeps_to_its_port),
    CASE(broadcast_can_be_answered),
    CASE(broadcast_can_be_a_default_peer),
    CASE(broadcast_as_a_default_peer_needs_the_option),
    CASE(unicast_reaches_one_socket_on_a_shared_port),
    CASE(multicast_reaches_a_member_once),
    CASE_THAT(NEEDS_TWO_MACHINES, multicast_uses_the_default_adapter),
    CASE(multicast_skips_other_groups),
    CASE(multicast_stops_after_leaving),
    CASE(multicast_reaches_every_member_on_a_shared_port),
    CASE(multicast_loops_back_by_default),
    CASE(multicast_loop_can_be_turned_off),
    CASE(multicast_loop_is_the_receivers_choice),
    CASE(multicast_cannot_leave_what_it_never_joined),
    CASE(multicast_refuses_a_short_request),
    END_OF_CASES,
};
