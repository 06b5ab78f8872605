/* What passes between starting a peer and its first frame: banners, password prompts and the
 * upload of the agent. The far side reports in lines of "GREETING_MARK WORD DETAIL":
 *     script          a shell waits for the bootstrap script
 *     cached          it is about to run an agent from its cache
 *     missing MACHINE it needs the agent for that machine
 *     more COUNT      it waits for so many further bytes of that
 *     refused REASON  it cannot run an agent
 *     ready PATH      the agent runs, and all that follows is its own */
#pragma once

#include "wire/peer.h"

#define GREETING_MARK "muster-bootstrap:"
#define SUDO_PROMPT "[sudo via muster] password:"

/* An agent's file is named by this prefix and the start of its SHA-256. */
#define AGENT_PREFIX "agent-"
enum { AGENT_HASH_DIGITS = 32 };

/* The key of a result by which the small agent asks for the full one. It holds `uname -m`. */
#define FULL_AGENT_WANTED "_muster_full_agent"
/* A result has this key if its request had `ahead` and took only looking. It lists the encoded
 * results of those requests, as far as they were probed, with null for one that takes more. */
#define ANSWERS_AHEAD "_muster_ahead"

/* The variable that makes the agent answer ssh's questions. It holds the path of a pipe with the
 * password in it, or nothing. The second holds what a request for that password says. */
#define ASKPASS_PIPE "MUSTER_ASKPASS_PIPE"
#define ASKPASS_PROMPT "MUSTER_ASKPASS_PROMPT"
/* An option of the ssh that the password is for. A jump host's inherits only the variables. */
#define ASKPASS_OPTION "NumberOfPasswordPrompts=1"

typedef struct {
    /* The bytes of the agent for a `uname -m`, or absent. May be NULL. */
    Str (*find_agent)(Str machine);
    const char *method; /* "sudo", "su" or "doas" if the peer may ask for a password */
    Str password, script;
    double deadline;
    double patience; /* seconds from the first output to the first report; 0 for no limit */
    /* What the greeting found out. */
    const char *agent_path;
    bool cache_failed; /* a cached agent did not start */
} Greeting;

/* A peer that ends first gives ERROR_UNREACHABLE with its last words, unless it had a `method`. */
MUST_USE bool greeting_await(Arena *arena, Peer *peer, Greeting *greeting, Error *err);
