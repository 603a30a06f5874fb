#include "packet.h"

#include <string.h>

#define MAGIC "CHAT"

enum { TYPE_AT = 4, ID_AT = TYPE_AT + 1, NAME_AT = ID_AT + ID_SIZE, TEXT_AT = NAME_AT + MAX_NAME };

/* Rejects control characters, which could control a terminal, and line separators and bidirectional
 * overrides. */
static int is_printable(unsigned long c) {
  if (c < 0x20 || (c >= 0x7F && c <= 0x9F)) return 0;
  if ((c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069)) return 0;
  return c <= 0x10FFFF && (c < 0xD800 || c > 0xDFFF);
}

/* Returns the size of the printable UTF-8 character that `text` starts with, or 0. */
static size_t printable_size(const unsigned char* text, size_t available) {
  static const unsigned long least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (text[0] < 0x80) return is_printable(text[0]) ? 1 : 0;
  if (text[0] < 0xC0 || text[0] >= 0xF8) return 0;

  const size_t size = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
  if (size > available) return 0;
  unsigned long c = text[0] & (0x7Fu >> size);
  for (size_t i = 1; i < size; i++) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    c = c << 6 | (text[i] & 0x3Fu);
  }
  return c >= least[size] && is_printable(c) ? size : 0;
}

void copy_printable(char* to, const char* from, size_t size) {
  size_t at = 0;
  while (at < size && from[at] != '\0') {
    const size_t good = printable_size((const unsigned char*)from + at, size - at);
    if (good == 0) {
      to[at++] = '?';
    } else {
      memcpy(to + at, from + at, good);
      at += good;
    }
  }
  to[at] = '\0';
}

static unsigned long stir(unsigned long hash, const char* text) {
  for (; *text != '\0'; text++) hash = hash * 65599 + (unsigned char)*text;
  return hash;
}

void sender_init(Sender* sender, const char* name, const char* machine, unsigned long salt) {
  const unsigned long hash = stir(stir(salt, name), machine);
  memset(sender, 0, sizeof *sender);
  for (int i = 0; i < ID_SIZE; i++) sender->id[i] = (char)(hash >> 8 * i & 0xFF);
  copy_printable(sender->name, name[0] != '\0' ? name : "guest", MAX_NAME);
}

int packet_write(char* bytes, int type, const Sender* sender, const char* text) {
  const size_t length = strlen(text) < MAX_TEXT ? strlen(text) : MAX_TEXT;
  memcpy(bytes, MAGIC, TYPE_AT);
  bytes[TYPE_AT] = (char)type;
  memcpy(bytes + ID_AT, sender->id, ID_SIZE);
  memcpy(bytes + NAME_AT, sender->name, MAX_NAME);
  memcpy(bytes + TEXT_AT, text, length);
  return TEXT_AT + (int)length;
}

int packet_read(Packet* packet, const char* bytes, int size) {
  if (size < TEXT_AT || size > MAX_PACKET || memcmp(bytes, MAGIC, TYPE_AT) != 0) return 0;
  packet->type = (unsigned char)bytes[TYPE_AT];
  memcpy(packet->sender.id, bytes + ID_AT, ID_SIZE);
  copy_printable(packet->sender.name, bytes + NAME_AT, MAX_NAME);
  copy_printable(packet->text, bytes + TEXT_AT, (size_t)(size - TEXT_AT));
  return packet->sender.name[0] != '\0';
}
