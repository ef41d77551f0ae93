/* Leaves the time zone and the reading of dates to the embedder. */

/* The zone's offset from UTC in milliseconds, at a time that is in UTC or is local. */
typedef int32_t JSZoneOffsetFunc(double time_ms, bool is_local);
/* The time that a text in UTF-8 stands for, or NaN. */
typedef double JSParseDateFunc(const char *text, size_t length);

static JSZoneOffsetFunc *js_zone_offset;
static JSParseDateFunc *js_parse_date;

/* Must be called before a Date is used. The functions serve every runtime. */
void JS_SetDateFunctions(JSZoneOffsetFunc *zone_offset, JSParseDateFunc *parse)
{
    js_zone_offset = zone_offset;
    js_parse_date = parse;
}

static JSValue js_Date_parse(JSContext *ctx, JSValueConst this_val, int argc, JSValueConst *argv)
{
    size_t length;
    const char *text = JS_ToCStringLen(ctx, &length, argv[0]);
    double time_ms;

    if (!text)
        return JS_EXCEPTION;
    time_ms = js_parse_date(text, length);
    JS_FreeCString(ctx, text);
    return js_float64(time_clip(time_ms));
}

/* toISOString for the years 0 to 9999, without printf. */
static JSValue js_write_iso_date(JSContext *ctx, const double *fields)
{
    static const int ends[] = { 4, 7, 10, 13, 16, 19, 23 };
    char text[] = "0000-00-00T00:00:00.000Z";

    for (size_t i = 0; i < countof(ends); i++) {
        char *digit = text + ends[i];
        for (int rest = (int)fields[i] + (i == 1); rest > 0; rest /= 10)
            *--digit = '0' + rest % 10;
    }
    return js_new_string8_len(ctx, text, sizeof(text) - 1);
}
