/* The interface between the LAN chat and its console. Call the three chat_ functions from one thread. Each
 * may block. */
#ifndef CHAT_H
#define CHAT_H

/* Starts the chat. On failure, prints the reason and returns 0. */
int chat_start(const char* name, int use_ipx);

/* Sends a line to every known peer. */
void chat_say(const char* text);

/* Ends the chat's threads and broadcasts a goodbye. */
void chat_stop(void);

/* Prints a line and appends the newline. The console implements this function, and any thread may call it. */
void console_printf(const char* format, ...);

#endif
