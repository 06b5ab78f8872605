/* A webhook's delivery from GitHub or GitLab, in the terms that both share. */
#pragma once

#include "http/http.h"
#include "value/value.h"

typedef enum { SENDER_GITHUB, SENDER_GITLAB } Sender;

/* "github" and "gitlab". */
extern const char *const sender_names[];

/* Texts that the payload lacks are empty. */
typedef struct {
    Sender sender;
    Str kind; /* as its sender names it: "push", "release". GitLab's "tag_push" is "push" */
    const Value *payload;
    Str id;             /* of the delivery */
    bool is_id_trusted; /* so the same payload under another id is another event */
    Str commit, ref, branch, tag;
    Str base; /* the branch that a pull or merge request is for */
    Str repository_url, repository_name;
    Str user;
    bool is_run_of_fork; /* so `branch` is not one of this repository */
    bool is_deletion;
} Event;

/* Whether the headers prove that the body is from someone who knows `secret`, and whose they are.
 * `now` is in seconds since 1970. */
bool event_is_authentic(HttpHeaders headers, Str body, Str secret, int64_t now, Sender *sender);
/* Errors are ERROR_SYNTAX. */
MUST_USE bool event_parse(Arena *arena, Sender sender, HttpHeaders headers, Str body, Event *out,
                          Error *err);
