/* An archive's listing, made once however many hosts need it. Any thread may ask. */
#pragma once

#include "host/connection.h"

/* `checksum` is that of `archive`. The offer lasts as long as `arena`. False if the archive cannot
 * be listed; the host then reads it, and says what is wrong with it. */
bool listing_offer(Arena *arena, const Offer *archive, Str checksum, Offer *offer);
