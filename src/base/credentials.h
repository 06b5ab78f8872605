/* Finding credentials in source text, which may not even parse, by the names that they are given.
 */
#pragma once

#include "base/str.h"

/* Whether a variable, parameter or header is, by the end of its name, a credential. */
bool name_is_credential(Str name);
/* Cuts each line where it spells one out, as `NAME: VALUE` or `NAME=VALUE`, and masks those in
 * URLs. */
void credentials_hide(Arena *arena, StrList lines);

/* The part of a URL before its host, without the "@"; absent if there is none. A password that was
 * not escaped is taken to reach as far as it can. */
Str url_user_part(Str url);
/* Without a password before its host or in its query. NUL-terminated. */
Str url_without_password(Arena *arena, Str url);

/* The credentials in the URLs of any text, in order, as parts of it: what stands before a host,
 * and the values of parameters such as `token`. */
StrList url_credentials(Arena *arena, Str text);
/* With asterisks in place of each of those parts. Without any, the text is not copied. */
Str credentials_mask(Arena *arena, Str text, StrList parts);
Str urls_mask(Arena *arena, Str text);
