/* Numbers of up to 15 digits, to text and back, without the arithmetic on long integers that others need.

   Such an integer and such a power of ten are both exact as doubles, so their quotient is correctly rounded. And no two
   decimals of up to 15 digits round to the same double. */

#define JS_EXACT_DIGITS 15

static const double js_powers_of_ten[JS_EXACT_DIGITS + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
};

/* Reads a text such as `-12.50`, and says whether it was nothing but such a number. */
static bool js_read_short_decimal(const uint8_t *text, uint32_t length, double *number)
{
    bool is_negative = length > 0 && text[0] == '-';
    uint32_t point = length, digits = 0;
    int64_t integer = 0;

    if (length > JS_EXACT_DIGITS)
        return false;
    for (uint32_t i = is_negative; i < length; i++) {
        if (text[i] >= '0' && text[i] <= '9') {
            integer = integer * 10 + (text[i] - '0');
            digits++;
        } else if (text[i] == '.' && point == length) {
            point = i;
        } else {
            return false;
        }
    }
    *number = point == length ? (double)integer : (double)integer / js_powers_of_ten[length - point - 1];
    if (is_negative)
        *number = -*number;
    return digits > 0;
}

/* The text of `integer` divided by ten to the power of `places`, with that many digits after the point. */
static JSValue js_write_scaled(JSContext *ctx, bool is_negative, uint64_t integer, int places)
{
    char buffer[32], *end = buffer + sizeof(buffer), *start = end;

    for (int digits = 0; integer > 0 || digits <= places; digits++) {
        if (digits == places && places > 0)
            *--start = '.';
        *--start = '0' + integer % 10;
        integer /= 10;
    }
    if (is_negative)
        *--start = '-';
    return js_new_string8_len(ctx, start, end - start);
}

/* The shortest text of a number that has up to six places, or else undefined. */
static JSValue js_write_short_decimal(JSContext *ctx, double number)
{
    double size = fabs(number);
    int places = size < 1e9 ? 6 : size < 1e13 ? 2 : 0;
    double scaled = floor(size * js_powers_of_ten[places] + 0.5);
    uint64_t integer;

    if (!(scaled < 1e15) || scaled / js_powers_of_ten[places] != size)
        return JS_UNDEFINED;
    for (integer = scaled; places > 0 && integer % 10 == 0; places--)
        integer /= 10;
    return js_write_scaled(ctx, number < 0, integer, places);
}

/* `number.toFixed(places)`, or undefined where the product's own error could decide the rounding. */
static JSValue js_write_fixed(JSContext *ctx, double number, int places)
{
    double scaled = places <= JS_EXACT_DIGITS ? fabs(number) * js_powers_of_ten[places] : INFINITY;

    /* Below this bound the product is off by less than 0.0001. */
    if (!(scaled < 0x1p39) || fabs(scaled - floor(scaled) - 0.5) < 0.001)
        return JS_UNDEFINED;
    return js_write_scaled(ctx, number < 0, floor(scaled + 0.5), places);
}
