/* Decimal numbers of any size that lose no digit. As values they are equal if they mean the same
 * number, and they print in JSON's syntax. */
#pragma once

#include "value/value.h"

/* Gives NULL unless the text is a number such as "-12", "+.5" or "1.0e3". Fails past a limit. */
MUST_USE bool decimal_parse(Arena *arena, Str text, const Value **out, Error *err);
/* The same number in plain digits, or NULL if it has a fraction. Fails past a limit. */
MUST_USE bool decimal_as_integer(Arena *arena, const Value *decimal, const Value **out, Error *err);
bool value_is_decimal(const Value *value);

/* JSON in which every number is a decimal. */
MUST_USE bool exact_json_parse(Arena *arena, Str text, const Value **out, Error *err);
/* Without an `indent` there is no white space. */
MUST_USE bool exact_json_write(Buf *out, const Value *value, const char *indent, Error *err);
