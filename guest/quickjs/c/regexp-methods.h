/* test, match, replace and split, straight from the matcher's positions.

   The standard has each of them read eight flags through getters, call `exec` for an array per match and, in `split`,
   compile the expression again. For an expression that nobody has tampered with, no script can tell the difference. */

/* The matches of one expression in one text. */
typedef struct JSMatcher {
    JSContext *ctx;
    JSString *bytecode, *text;
    int flags, groups;
    /* Where the next search begins, and the span of the last match. */
    int index, start, end;
    uint8_t **capture, *room[32];
} JSMatcher;

/* The flags of an expression that has only built-in methods and getters, and has none of `refused`. Otherwise -1. */
static int js_plain_regexp_flags(JSContext *ctx, JSValueConst value, int refused)
{
    JSObject *p = JS_IsObject(value) ? JS_VALUE_GET_OBJ(value) : NULL;
    int flags;

    if (!p || p->class_id != JS_CLASS_REGEXP || p->shape != ctx->regexp_shape || !ctx->std_regexp_prototype ||
        JS_VALUE_GET_TAG(p->prop[0].u.value) != JS_TAG_INT ||
        !JS_IsCFunction(ctx, js_peek(ctx, ctx->class_proto[JS_CLASS_REGEXP], JS_ATOM_exec), js_regexp_exec, 0))
        return -1;
    flags = lre_get_flags(str8(p->u.regexp.bytecode));
    return flags & refused ? -1 : flags;
}

/* The caller keeps the text alive. The bytecode is held, since a callback may compile the expression again. */
static int js_matcher_open(JSContext *ctx, JSMatcher *m, JSValueConst regexp, JSValueConst text)
{
    size_t slots;

    m->ctx = ctx;
    m->bytecode = JS_VALUE_GET_OBJ(regexp)->u.regexp.bytecode;
    m->text = JS_VALUE_GET_STRING(text);
    m->flags = lre_get_flags(str8(m->bytecode));
    m->groups = lre_get_capture_count(str8(m->bytecode));
    m->index = 0;
    slots = lre_get_alloc_count(str8(m->bytecode));
    m->capture = slots <= countof(m->room) ? m->room : js_malloc(ctx, sizeof(m->room[0]) * slots);
    if (!m->capture)
        return -1;
    JS_REF_COUNT(m->bytecode)++;
    return 0;
}

static void js_matcher_close(JSMatcher *m)
{
    js_free_string(m->ctx->rt, m->bytecode);
    if (m->capture != m->room)
        js_free(m->ctx, m->capture);
}

static int js_matcher_offset(JSMatcher *m, int slot)
{
    return (m->capture[slot] - str8(m->text)) >> m->text->is_wide_char;
}

/* Gives 1 for a match, 0 for none, and -1 for an exception. */
static int js_matcher_next(JSMatcher *m)
{
    int status;

    if (js_poll_interrupts(m->ctx))
        return -1;
    if (m->index > m->text->len)
        return 0;
    status = js_regexp_run(m->ctx, m->capture, str8(m->bytecode), m->text, m->index);
    if (status == 1) {
        m->start = js_matcher_offset(m, 0);
        m->index = m->end = js_matcher_offset(m, 1);
        if (m->start == m->end)
            m->index = string_advance_index(m->text, m->end, m->flags & (LRE_FLAG_UNICODE | LRE_FLAG_UNICODE_SETS));
    } else if (status == LRE_RET_TIMEOUT) {
        JS_ThrowInterrupted(m->ctx);
    } else if (status < 0) {
        JS_ThrowOutOfMemory(m->ctx);
    }
    return status < 0 ? -1 : status;
}

static JSValue js_matcher_group(JSMatcher *m, int group)
{
    if (!m->capture[2 * group] || !m->capture[2 * group + 1])
        return JS_UNDEFINED;
    return js_sub_string(m->ctx, m->text, js_matcher_offset(m, 2 * group), js_matcher_offset(m, 2 * group + 1));
}

static int js_append(JSContext *ctx, JSValueConst array, JSValue item)
{
    return JS_IsException(item) ? -1 : add_fast_array_element(ctx, JS_VALUE_GET_OBJ(array), item, JS_PROP_THROW);
}

/* Gives `result`, or frees it after an exception. */
static JSValue js_matcher_finish(JSMatcher *m, int status, JSValue result)
{
    js_matcher_close(m);
    if (status >= 0)
        return result;
    JS_FreeValue(m->ctx, result);
    return JS_EXCEPTION;
}

/* For an expression that is neither global nor sticky. */
static JSValue js_plain_regexp_test(JSContext *ctx, JSValueConst regexp, JSValueConst text)
{
    JSMatcher m;
    int status;

    if (js_matcher_open(ctx, &m, regexp, text))
        return JS_EXCEPTION;
    status = js_matcher_next(&m);
    return js_matcher_finish(&m, status, js_bool(status > 0));
}

/* For a global expression. */
static JSValue js_plain_regexp_match(JSContext *ctx, JSValueConst regexp, JSValueConst text)
{
    JSValue matches = JS_NULL;
    JSMatcher m;
    int status;

    if (js_matcher_open(ctx, &m, regexp, text))
        return JS_EXCEPTION;
    JS_VALUE_GET_OBJ(regexp)->prop[0].u.value = js_int32(0);
    while ((status = js_matcher_next(&m)) > 0) {
        if (JS_IsNull(matches))
            matches = JS_NewArray(ctx);
        if ((status = JS_IsException(matches) ? -1 : js_append(ctx, matches, js_matcher_group(&m, 0))) < 0)
            break;
    }
    return js_matcher_finish(&m, status, matches);
}

/* For an expression that is not sticky, and a text that is not empty. */
static JSValue js_plain_regexp_split(JSContext *ctx, JSValueConst regexp, JSValueConst text)
{
    JSValue parts;
    JSMatcher m;
    int status, taken = 0;

    if (js_matcher_open(ctx, &m, regexp, text))
        return JS_EXCEPTION;
    parts = JS_NewArray(ctx);
    status = JS_IsException(parts) ? -1 : 1;
    while (status > 0 && m.index < m.text->len && (status = js_matcher_next(&m)) > 0 && m.start < m.text->len) {
        /* An empty match does not split at the start of a part. */
        if (m.end == taken)
            continue;
        status = js_append(ctx, parts, js_sub_string(ctx, m.text, taken, m.start));
        for (int group = 1; group < m.groups && status > 0; group++)
            status = js_append(ctx, parts, js_matcher_group(&m, group));
        m.index = taken = m.end;
    }
    if (status >= 0)
        status = js_append(ctx, parts, js_sub_string(ctx, m.text, taken, m.text->len));
    return js_matcher_finish(&m, status, parts);
}

/* Writes a replacement in which `$1` and the like stand for parts of the match. */
static int js_matcher_substitute(JSMatcher *m, StringBuffer *out, JSString *pattern)
{
    int copied = 0, sign;

    while ((sign = string_indexof_char(pattern, '$', copied)) >= 0 && sign + 1 < pattern->len) {
        int c = string_get(pattern, sign + 1), group = c == '&' ? 0 : is_digit(c) && c != '0' ? c - '0' : m->groups;
        string_buffer_concat(out, pattern, copied, sign);
        copied = sign + 2;
        if (is_digit(c) && copied < pattern->len && is_digit(string_get(pattern, copied))) {
            int longer = (c - '0') * 10 + string_get(pattern, copied) - '0';
            if (longer >= 1 && longer < m->groups) {
                group = longer;
                copied++;
            }
        }
        if (c == '`')
            string_buffer_concat(out, m->text, 0, m->start);
        else if (c == '\'')
            string_buffer_concat(out, m->text, m->end, m->text->len);
        else if (group >= m->groups)
            string_buffer_concat(out, pattern, sign + (c == '$'), copied);
        else if (m->capture[2 * group] && m->capture[2 * group + 1])
            string_buffer_concat(out, m->text, js_matcher_offset(m, 2 * group), js_matcher_offset(m, 2 * group + 1));
    }
    string_buffer_concat(out, pattern, copied, pattern->len);
    return out->error_status;
}

/* Writes what a function makes of the match. */
static int js_matcher_call(JSMatcher *m, StringBuffer *out, JSValueConst function)
{
    JSValue *arguments = js_malloc(m->ctx, sizeof(JSValue) * (m->groups + 2)), result = JS_EXCEPTION;
    int count = 0;

    if (!arguments)
        return -1;
    while (count < m->groups && !JS_IsException(arguments[count] = js_matcher_group(m, count)))
        count++;
    if (count == m->groups) {
        arguments[count] = js_int32(m->start);
        arguments[count + 1] = JS_MKPTR(JS_TAG_STRING, m->text);
        result = JS_Call(m->ctx, function, JS_UNDEFINED, count + 2, vc(arguments));
    }
    free_arg_list(m->ctx, arguments, count);
    return JS_IsException(result) ? -1 : string_buffer_concat_value_free(out, result);
}

/* For an expression that is not sticky and has no named groups. The replacement is a flat string or a function. */
static JSValue js_plain_regexp_replace(JSContext *ctx, JSValueConst regexp, JSValueConst text, JSValueConst replacement)
{
    StringBuffer out;
    JSMatcher m;
    int status, copied = 0;

    if (js_matcher_open(ctx, &m, regexp, text))
        return JS_EXCEPTION;
    if (m.flags & LRE_FLAG_GLOBAL)
        JS_VALUE_GET_OBJ(regexp)->prop[0].u.value = js_int32(0);
    status = js_matcher_next(&m);
    if (status <= 0)
        return js_matcher_finish(&m, status, js_dup(text));
    if (string_buffer_init(ctx, &out, m.text->len))
        status = -1;
    while (status > 0) {
        status = string_buffer_concat(&out, m.text, copied, m.start);
        copied = m.end;
        if (status == 0 && JS_IsObject(replacement))
            status = js_matcher_call(&m, &out, replacement);
        else if (status == 0)
            status = js_matcher_substitute(&m, &out, JS_VALUE_GET_STRING(replacement));
        if (status == 0 && (m.flags & LRE_FLAG_GLOBAL))
            status = js_matcher_next(&m);
    }
    if (status < 0) {
        string_buffer_free(&out);
        return js_matcher_finish(&m, status, JS_UNDEFINED);
    }
    string_buffer_concat(&out, m.text, copied, m.text->len);
    return js_matcher_finish(&m, status, string_buffer_end(&out));
}

static JSValue js_regexp_flags_text(JSContext *ctx, int flags)
{
    static const int bits[] = {
        LRE_FLAG_INDICES, LRE_FLAG_GLOBAL, LRE_FLAG_IGNORECASE, LRE_FLAG_MULTILINE,
        LRE_FLAG_DOTALL, LRE_FLAG_UNICODE, LRE_FLAG_UNICODE_SETS, LRE_FLAG_STICKY,
    };
    char text[countof(bits)];
    int length = 0;

    for (size_t i = 0; i < countof(bits); i++) {
        if (flags & bits[i])
            text[length++] = "dgimsuvy"[i];
    }
    return js_new_string8_len(ctx, text, length);
}

/* A second expression with the bytecode of the first. */
static JSValue js_copy_regexp(JSContext *ctx, JSValueConst regexp)
{
    JSRegExp *parts = &JS_VALUE_GET_OBJ(regexp)->u.regexp;

    return js_regexp_constructor_internal(ctx, JS_UNDEFINED, js_dup(JS_MKPTR(JS_TAG_STRING, parts->pattern)),
                                          js_dup(JS_MKPTR(JS_TAG_STRING, parts->bytecode)));
}
