/* Reading the clock, and dates to and from text. */
#include "template/filters/support.h"
#include "template/time/datetime.h"

static bool now_apply(Call *call, const Value **out, Error *err) {
    Str format = {0};
    if (call_flag(call, 1, false) && !call_text(call, 1, &format, err))
        return false;
    DateTime now = datetime_at(current_instant(), (Zone){.known = call_flag(call, 0, false)});
    now.zone = (Zone){0};
    if (format.len)
        return give_text(call, out, datetime_format(call->arena, now, format));
    return datetime_value(call->arena, &datetime_class, now, out, err);
}

GLOBAL(global_now) = {
    .name = "now",
    .only_looks = true,
    .params = WORDS("utc", "fmt"),
    .flags = FUNCTION_IMPURE,
    .apply = now_apply,
    .summary = "The controller's date and time, or with `fmt` a text of them.",
};

static bool to_datetime_apply(Call *call, const Value **out, Error *err) {
    Str text, format = S("%Y-%m-%d %H:%M:%S");
    DateTime time;
    return input_text(call, &text, err) && call_text(call, 0, &format, err) &&
           datetime_parse(call->arena, text, format, &time, err) &&
           datetime_value(call->arena, &datetime_class, time, out, err);
}

FILTER(filter_to_datetime) = {
    .name = "to_datetime",
    .params = WORDS("format"),
    .apply = to_datetime_apply,
    .summary = "The date and time that a text spells in this format.",
};

static bool strftime_apply(Call *call, const Value **out, Error *err) {
    Str format;
    if (!input_text(call, &format, err))
        return false;
    const Value *epoch = call->args[0];
    int64_t instant = current_instant();
    double given;
    if (!value_is_none(epoch) && !((as_real(epoch, &given) || value_to_float(epoch, &given)) &&
                                   instant_from_seconds(given, &instant, err)))
        return fail(err, "Invalid value for epoch value (%s)",
                    value_to_str(call->arena, epoch).ptr);
    time_t seconds = floor_divide(instant, MICROS_PER_SECOND);
    struct tm calendar;
    (call_flag(call, 1, false) ? gmtime_r : localtime_r)(&seconds, &calendar);
    return give_text(call, out, calendar_format(call->arena, &calendar, format));
}

FILTER(filter_strftime) = {
    .name = "strftime",
    .only_looks = true,
    .params = WORDS("second", "utc"),
    .flags = FUNCTION_IMPURE,
    .apply = strftime_apply,
    .settled_by = "second",
    .summary = "This format filled in with the time now, or at `second`.",
};
