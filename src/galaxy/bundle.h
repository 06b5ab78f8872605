/* The files of a role or a collection, in memory, wherever they came from. */
#pragma once

#include "value/value.h"

enum { BUNDLE_SIZE_LIMIT = 1 << 30, BUNDLE_MEMBER_LIMIT = 200000 };

typedef enum { MEMBER_FILE, MEMBER_FOLDER, MEMBER_LINK } MemberKind;

typedef struct {
    const char *path; /* relative, and without ".." */
    MemberKind kind;
    bool executable;
    Str content; /* a link's target */
} Member;

typedef struct {
    Arena *arena;
    VEC(Member) members;
    size_t size;
} Bundle;

/* These add to a bundle that has its arena. */
MUST_USE bool bundle_add(Bundle *bundle, Member member, Error *err);
MUST_USE bool bundle_add_archive(Bundle *bundle, Str tar, Error *err);
MUST_USE bool bundle_add_folder(Bundle *bundle, const char *folder, bool with_git_folder,
                                Error *err);

typedef struct {
    const char *url, *revision; /* NULL for the default branch */
    bool as_export;             /* without what .gitattributes marks export-ignore */
    bool with_git_folder, ignore_certs;
} GitSource;

MUST_USE bool bundle_add_git(Bundle *bundle, GitSource source, Error *err);

/* The members below `folder`, relative to it; "" is all. */
Bundle bundle_part(const Bundle *bundle, const char *folder);
/* Parses a YAML or JSON member; `*out` is NULL if there is none. */
MUST_USE bool bundle_data(const Bundle *bundle, const char *path, const Value **out, Error *err);
/* Replaces `destination` with the bundle, or on failure leaves it as it was. Nothing is written
 * outside it, and no link leads out of it. */
MUST_USE bool bundle_install(const Bundle *bundle, const char *destination, Error *err);
