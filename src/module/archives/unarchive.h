/* What the action `unarchive` offers to its module; the listing only if `extra` has `listed`. */
#pragma once

enum { OFFER_ARCHIVE, OFFER_LISTING, OFFER_COUNT };
