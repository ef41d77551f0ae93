/* Arrays that grow and shrink at either end in constant time.

   `values` points `skipped` items into its allocation, and `size` counts from `values`. */

/* Shorter arrays are moved, which is quicker than keeping room at their front. */
#define JS_ARRAY_FRONT_ROOM_FROM 32

/* The array, if it has no holes, may change, and inherits no items. */
static js_always_inline JSObject *js_as_plain_array(JSContext *ctx, JSValueConst value)
{
    JSObject *p;

    if (!JS_IsObject(value))
        return NULL;
    p = JS_VALUE_GET_OBJ(value);
    if (p->class_id != JS_CLASS_ARRAY || !p->fast_array || !p->extensible || !ctx->std_array_prototype ||
        p->shape->proto != JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_ARRAY]) ||
        !(get_shape_prop(p->shape)->flags & JS_PROP_WRITABLE) || JS_VALUE_GET_TAG(p->prop[0].u.value) != JS_TAG_INT)
        return NULL;
    return (uint32_t)JS_VALUE_GET_INT(p->prop[0].u.value) == p->u.array.count ? p : NULL;
}

/* Moves the items, so that `skipped` free places come before them. */
static void js_slide_items(JSObject *p, uint32_t skipped)
{
    JSValue *values = p->u.array.u.values - p->u.array.skipped + skipped;

    memmove(values, p->u.array.u.values, sizeof(JSValue) * p->u.array.count);
    p->u.array.u.values = values;
    p->u.array.u1.size += p->u.array.skipped - skipped;
    p->u.array.skipped = skipped;
}

/* Replaces `removed` items at `start` with `items`, by moving those on the shorter side. The caller must have a
   reference of its own to each removed item. Gives -1 if there is no memory, with nothing changed. */
static int js_splice_plain_array(JSContext *ctx, JSObject *p, uint32_t start, uint32_t removed, JSValueConst *items,
                                 uint32_t added)
{
    uint32_t count = p->u.array.count, after = count - start - removed, new_count = count - removed + added;
    int32_t growth = (int32_t)added - (int32_t)removed;
    bool moves_front = start < after && count >= JS_ARRAY_FRONT_ROOM_FROM;
    JSValue *values;

    if (moves_front && growth > (int32_t)p->u.array.skipped) {
        uint32_t room = growth + count / 4;
        if (p->u.array.u1.size + p->u.array.skipped < room + count && expand_fast_array(ctx, p, room + count))
            return -1;
        js_slide_items(p, room);
    } else if (!moves_front && new_count > p->u.array.u1.size && expand_fast_array(ctx, p, new_count)) {
        return -1;
    }
    values = p->u.array.u.values;
    for (uint32_t i = 0; i < removed; i++)
        JS_FreeValue(ctx, values[start + i]);
    if (moves_front) {
        if (start > 0 && growth != 0)
            memmove(values - growth, values, sizeof(JSValue) * start);
        p->u.array.u.values = values -= growth;
        p->u.array.skipped -= growth;
        p->u.array.u1.size += growth;
    } else if (after > 0 && growth != 0) {
        memmove(values + start + added, values + start + removed, sizeof(JSValue) * after);
    }
    for (uint32_t i = 0; i < added; i++)
        values[start + i] = js_dup(items[i]);
    p->u.array.count = new_count;
    p->prop[0].u.value = js_int32(new_count);
    return 0;
}

/* The array, if defining an ordinary property at `index` only appends an item to it. */
static js_always_inline JSObject *js_as_appendable(JSValueConst value, int64_t index, int flags)
{
    JSObject *p;

    if (!JS_IsObject(value) || (flags & JS_PROP_C_W_E) != JS_PROP_C_W_E)
        return NULL;
    p = JS_VALUE_GET_OBJ(value);
    if (p->class_id != JS_CLASS_ARRAY || !p->fast_array || !p->extensible || p->is_prototype)
        return NULL;
    return index == p->u.array.count && index < INT32_MAX ? p : NULL;
}
