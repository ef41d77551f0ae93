/* Splitting and changing the case of strings that have one byte for each character. */

/* `text.split(separator)`, into an empty array. */
static JSValue js_split_at_byte(JSContext *ctx, JSValue array, JSString *text, uint8_t separator)
{
    JSObject *p = JS_VALUE_GET_OBJ(array);
    const uint8_t *bytes = str8(text);
    uint32_t length = text->len, parts = 1, start = 0;

    for (uint32_t i = 0; i < length; i++)
        parts += bytes[i] == separator;
    if (expand_fast_array(ctx, p, parts))
        goto fail;
    while (p->u.array.count < parts) {
        uint32_t end = js_find_byte(bytes, start, length, separator);
        JSValue part = js_sub_string(ctx, text, start, end);
        if (JS_IsException(part))
            goto fail;
        p->u.array.u.values[p->u.array.count++] = part;
        start = end + 1;
    }
    p->prop[0].u.value = js_int32(parts);
    return array;
fail:
    JS_FreeValue(ctx, array);
    return JS_EXCEPTION;
}

/* The text in lower or upper case, or undefined unless it is ASCII. */
static JSValue js_change_ascii_case(JSContext *ctx, JSString *text, bool to_lower)
{
    const uint8_t *from = str8(text), first = to_lower ? 'A' : 'a';
    uint32_t length = text->len;
    uint8_t all = 0, changes = 0, *to;
    JSString *changed;

    if (text->is_wide_char)
        return JS_UNDEFINED;
    for (uint32_t i = 0; i < length; i++) {
        all |= from[i];
        changes |= (uint8_t)(from[i] - first) < 26;
    }
    if (all >= 0x80)
        return JS_UNDEFINED;
    if (!changes)
        return js_dup(JS_MKPTR(JS_TAG_STRING, text));
    changed = js_alloc_string(ctx, length, 0);
    if (!changed)
        return JS_EXCEPTION;
    to = str8(changed);
    for (uint32_t i = 0; i < length; i++)
        to[i] = from[i] ^ ((uint8_t)(from[i] - first) < 26 ? 0x20 : 0);
    to[length] = '\0';
    return JS_MKPTR(JS_TAG_STRING, changed);
}
