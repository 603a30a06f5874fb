#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <winsock2.h>

/* Returns whether a call to the DLL that this build imports has worked. */
int use_library(void);
/* Starts a program in the way that `how` names, and returns its exit code. */
int start_program(const char* how, const char* program, const char* arguments);
