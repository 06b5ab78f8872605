/* Running the system's ssh. */
#pragma once

#include "base/argv.h"
#include "host/route.h"
#include "wire/greeting.h"

#define SSH_FAILURE "Failed to connect to the host via ssh"
/* The exit status by which ssh reports a failure of its own. */
enum { SSH_FAILED = 255 };

/* Starts ssh with one more `option`, such as "-T", to run `command`, which may be absent. What it
 * needs to log in lasts as long as `arena`. */
MUST_USE bool ssh_start(Arena *arena, const Route *route, const char *option, Str command,
                        Peer *peer, Error *err);
/* The words of an ssh that lacks only the address and a command. With `env`, it is to run on the
 * controller, and gets there what it needs to ask for a password. */
MUST_USE bool ssh_words(Arena *arena, const Route *route, Argv *words, Argv *env, Error *err);
/* For -o, quoted as ssh_config wants, so that the value stays one value. */
const char *ssh_text_option(Arena *arena, const char *name, Str value);
/* Retires the ControlMaster, if there is one, so that the next login is a new one. */
void ssh_stop_master(const Route *route);
