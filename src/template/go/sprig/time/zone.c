/* Reads the system's time zone files (RFC 8536). The C library knows other zones than the local
 * one only through the environment, which threads cannot change. */
#include "base/file.h"
#include "template/go/sprig/time/moment.h"

#include <ctype.h>
#include <stdio.h>

enum { HEADER_SIZE = 44, COUNTS_AT = 20, TYPE_SIZE = 6, TIME_SIZE = 8, OLD_TIME_SIZE = 4 };

typedef struct {
    Str times, type_of_time, types, names;
} Transitions;

static int64_t big_endian(Str bytes) {
    uint64_t number = bytes.len && (bytes.ptr[0] & 0x80) ? UINT64_MAX : 0;
    while (bytes.len)
        number = number << 8 | (uint8_t)str_take_byte(&bytes);
    return (int64_t)number;
}

static bool take_block(Str *file, size_t time_size, Transitions *out) {
    if (file->len < HEADER_SIZE || !str_starts_with(*file, S("TZif")))
        return false;
    enum { UNIVERSAL_FLAGS, STANDARD_FLAGS, LEAPS, TIMES, TYPES, NAME_BYTES, COUNTS };
    Str header = str_skip(str_take(file, HEADER_SIZE), COUNTS_AT);
    size_t counts[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = (uint32_t)big_endian(str_take(&header, 4));
    out->times = str_take(file, counts[TIMES] * time_size);
    out->type_of_time = str_take(file, counts[TIMES]);
    out->types = str_take(file, counts[TYPES] * TYPE_SIZE);
    out->names = str_take(file, counts[NAME_BYTES]);
    str_take(file,
             counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] + counts[UNIVERSAL_FLAGS]);
    return file->len > 0;
}

static Zone zone_named(Str name, int64_t offset) {
    Zone zone = {.known = true, .offset = (int32_t)offset};
    snprintf(zone.name, sizeof zone.name, "%.*s", STR_ARG(name));
    return zone;
}

static int64_t take_count(Str *rule) {
    int64_t count;
    return str_to_int(str_slice(str_take_while(rule, isdigit), 0, 3), 10, &count) ? count : 0;
}

/* "-3:30", in seconds. */
static int64_t take_clock(Str *rule) {
    int64_t sign = str_take_prefix(rule, S("-")) ? -1 : 1;
    str_take_prefix(rule, S("+"));
    int64_t seconds = take_count(rule) * SECONDS_PER_HOUR;
    for (int64_t unit = 60; str_take_prefix(rule, S(":")); unit /= 60)
        seconds += take_count(rule) * unit;
    return sign * seconds;
}

/* "CET-1" or "<+03>-3". The number counts westward. */
static Zone take_zone(Str *rule, int64_t usual_offset) {
    Str name;
    if (str_take_prefix(rule, S("<")))
        str_cut(*rule, S(">"), &name, rule);
    else
        name = str_take_while(rule, isalpha);
    return zone_named(name, rule->len && rule->ptr[0] != ',' ? -take_clock(rule) : usual_offset);
}

/* When ",M3.5.0/2" (month, week, weekday, and the time in the zone `before`) falls in a year. */
static int64_t take_change(Str *rule, int64_t year, Zone before) {
    enum { DAYS_PER_WEEK = 7 };
    Reading date = {.year = year, .month = 1};
    str_take_prefix(rule, S(","));
    if (str_take_prefix(rule, S("M"))) {
        date.month = take_count(rule);
        int64_t week = str_take_prefix(rule, S(".")) ? take_count(rule) : 1;
        int64_t weekday = str_take_prefix(rule, S(".")) ? take_count(rule) : 0;
        /* The fifth week is the last: the seven days before the next month. */
        date.month += week == 5;
        date.day = week == 5 ? 1 - DAYS_PER_WEEK : 1 + (week - 1) * DAYS_PER_WEEK;
        int64_t first = moment_reading(moment_from_reading(date, 0, ZONE_UTC)).weekday;
        date.day += (weekday - first + DAYS_PER_WEEK) % DAYS_PER_WEEK;
    } else if (str_take_prefix(rule, S("J"))) {
        enum { LAST_OF_FEBRUARY = 59 }; /* these days leave out February 29 */
        date.day = take_count(rule);
        if (date.day > LAST_OF_FEBRUARY)
            date = (Reading){year, 3, date.day - LAST_OF_FEBRUARY};
    } else {
        date.day = take_count(rule) + 1;
    }
    int64_t clock =
        str_take_prefix(rule, S("/")) ? take_clock(rule) : (int64_t)2 * SECONDS_PER_HOUR;
    return moment_from_reading(date, 0, before).seconds + clock;
}

/* A rule such as "CET-1CEST,M3.5.0,M10.5.0/3" holds after the last listed transition. */
static Zone zone_by_rule(Str rule, int64_t seconds) {
    Zone standard = take_zone(&rule, 0);
    if (!rule.len)
        return standard;
    Zone summer = take_zone(&rule, standard.offset + SECONDS_PER_HOUR);
    int64_t year = moment_reading((Moment){seconds, 0, standard}).year;
    int64_t start = take_change(&rule, year, standard), end = take_change(&rule, year, summer);
    bool is_summer =
        start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return is_summer ? summer : standard;
}

static Zone zone_by_table(Transitions table, Str rule, int64_t seconds) {
    size_t type = 0;
    while (table.type_of_time.len && big_endian(str_take(&table.times, TIME_SIZE)) <= seconds)
        type = (uint8_t)str_take_byte(&table.type_of_time);
    if (!table.type_of_time.len && rule.len)
        return zone_by_rule(rule, seconds);
    Str entry = str_skip(table.types, type * TYPE_SIZE);
    uint8_t name_at = (uint8_t)big_endian(str_slice(entry, TYPE_SIZE - 1, TYPE_SIZE));
    return zone_named(str_skip(table.names, name_at), big_endian(str_slice(entry, 0, 4)));
}

bool zone_lookup(Str name, int64_t seconds, Zone *out) {
    if (str_contains(name, S("..")) || str_starts_with(name, S("/")) || str_has_byte(name, '\0'))
        return false;
    SCRATCH(scratch);
    Str file, path = str_format(scratch, "/usr/share/zoneinfo/%.*s", STR_ARG(name));
    Transitions table;
    if (!file_read(scratch, path.ptr, &file, &(Error){.arena = scratch}) ||
        !take_block(&file, OLD_TIME_SIZE, &table) || !take_block(&file, TIME_SIZE, &table))
        return false;
    *out = zone_by_table(table, str_trim(file), seconds);
    return true;
}
