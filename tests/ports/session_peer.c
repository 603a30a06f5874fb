/* session_peer NAME PASSWORD: joins the room's DirectPlay session through librelan's C API, and replies
 * "heard TEXT" to each player's message. Exits after about a minute. */
#include <relan/directplay.h>
#include <relan/thread.h>
#include <stdio.h>

static int take(void* instance, const relan_session_desc* session) {
  *(relan_guid*)instance = session->instance;
  return 0;
}

int main(int count, char** words) {
  relan_dp* dp = relan_dp_create(NULL);
  relan_guid instance = {{0}};
  relan_dp_id own = 0;
  if (count != 3 || relan_dp_initialize_connection(dp) != RELAN_DP_OK) return 2;
  for (int i = 0; i < 6000; i++, relan_sleep(10)) {
    char text[sizeof(relan_dp_system_message)];
    relan_dp_id from = 0;
    uint32_t size = sizeof text;
    if (own == 0) relan_dp_enum_sessions(dp, NULL, take, &instance);
    if (own == 0 && relan_dp_join(dp, &instance, words[2]) == RELAN_DP_OK)
      relan_dp_create_player(dp, &own, words[1], NULL, NULL, 0);
    if (relan_dp_receive(dp, &from, NULL, text, &size) != RELAN_DP_OK || from == 0) continue;
    char answer[100];
    relan_dp_send(dp, own, from, answer,
                  (size_t)snprintf(answer, sizeof answer, "heard %.*s", (int)(size % 80), text));
  }
  return 0;
}
