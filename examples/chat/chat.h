/* A LAN chat, as its console sees it. One thread makes these three calls, and each may block. */
#ifndef CHAT_H
#define CHAT_H

/* Gives 0 if it could not start, and has then printed why. */
int chat_start(const char* name, int use_ipx);

/* Sends a line to everyone who is here. */
void chat_say(const char* text);

/* Says goodbye, and ends the chat's threads. */
void chat_stop(void);

/* The console supplies this, and any thread may call it. It adds the line's end. */
void console_printf(const char* format, ...);

#endif
