/* RegExp.$1 and the other properties that show the last match. */

/* As `magic` of the getter. Lower numbers are groups. */
enum { JS_MATCH_LAST_GROUP = 10, JS_MATCH_BEFORE, JS_MATCH_AFTER, JS_MATCH_INPUT };

/* The matches of built-in modules, whose file names start with `node:`, must not replace a script's. */
static bool js_is_called_by_script(JSRuntime *rt)
{
    for (JSStackFrame *frame = rt->current_stack_frame; frame; frame = frame->prev_frame) {
        JSObject *function = JS_IsObject(frame->cur_func) ? JS_VALUE_GET_OBJ(frame->cur_func) : NULL;
        if (function && js_class_has_bytecode(function->class_id)) {
            JSAtom atom = function->u.func.function_bytecode->filename;
            JSString *name = __JS_AtomIsTaggedInt(atom) ? NULL : rt->atom_array[atom];
            return !name || name->len < 5 || memcmp(str8(name), "node:", 5) != 0;
        }
    }
    return false;
}

/* lre_exec, which also keeps the match. */
static int js_regexp_run(JSContext *ctx, uint8_t **capture, const uint8_t *bytecode, JSString *text, int index)
{
    uint8_t *start = str8(text);
    int groups, status = lre_exec(capture, bytecode, start, index, text->len, text->is_wide_char, ctx);

    if (status != 1 || !js_is_called_by_script(ctx->rt))
        return status;
    groups = lre_get_capture_count(bytecode);
    ctx->last_match.groups = groups;
    for (int i = 0; i < groups && i <= JS_MATCH_LAST_GROUP; i++) {
        uint8_t **span = capture + 2 * (i == JS_MATCH_LAST_GROUP ? groups - 1 : i);
        bool took_part = span[0] && span[1];
        ctx->last_match.spans[i][0] = took_part ? (span[0] - start) >> text->is_wide_char : 0;
        ctx->last_match.spans[i][1] = took_part ? (span[1] - start) >> text->is_wide_char : 0;
    }
    JS_REF_COUNT(text)++;
    if (ctx->last_match.text)
        js_free_string(ctx->rt, ctx->last_match.text);
    ctx->last_match.text = text;
    return status;
}

static JSValue js_regexp_get_last_match(JSContext *ctx, JSValueConst this_val, int magic)
{
    JSString *text = ctx->last_match.text;
    int groups = ctx->last_match.groups, (*spans)[2] = ctx->last_match.spans;

    if (text && magic == JS_MATCH_INPUT)
        return js_sub_string(ctx, text, 0, text->len);
    if (text && magic == JS_MATCH_BEFORE)
        return js_sub_string(ctx, text, 0, spans[0][0]);
    if (text && magic == JS_MATCH_AFTER)
        return js_sub_string(ctx, text, spans[0][1], text->len);
    if (magic == JS_MATCH_LAST_GROUP && groups > 1)
        magic = min_int(groups - 1, JS_MATCH_LAST_GROUP);
    if (!text || magic >= groups)
        return js_empty_string(ctx->rt);
    return js_sub_string(ctx, text, spans[magic][0], spans[magic][1]);
}

#define JS_LAST_MATCH_DEF(name, part) JS_CGETSET_MAGIC_DEF(name, js_regexp_get_last_match, NULL, part)

#define JS_LAST_MATCH_DEFS                                                                              \
    JS_LAST_MATCH_DEF("$1", 1), JS_LAST_MATCH_DEF("$2", 2), JS_LAST_MATCH_DEF("$3", 3),                 \
    JS_LAST_MATCH_DEF("$4", 4), JS_LAST_MATCH_DEF("$5", 5), JS_LAST_MATCH_DEF("$6", 6),                 \
    JS_LAST_MATCH_DEF("$7", 7), JS_LAST_MATCH_DEF("$8", 8), JS_LAST_MATCH_DEF("$9", 9),                 \
    JS_LAST_MATCH_DEF("$&", 0), JS_LAST_MATCH_DEF("lastMatch", 0),                                      \
    JS_LAST_MATCH_DEF("$+", JS_MATCH_LAST_GROUP), JS_LAST_MATCH_DEF("lastParen", JS_MATCH_LAST_GROUP),  \
    JS_LAST_MATCH_DEF("$`", JS_MATCH_BEFORE), JS_LAST_MATCH_DEF("leftContext", JS_MATCH_BEFORE),        \
    JS_LAST_MATCH_DEF("$'", JS_MATCH_AFTER), JS_LAST_MATCH_DEF("rightContext", JS_MATCH_AFTER),         \
    JS_LAST_MATCH_DEF("$_", JS_MATCH_INPUT), JS_LAST_MATCH_DEF("input", JS_MATCH_INPUT)
