/* `for (… of array)` and `[a, b] = array` without an iterator object.

   The interpreter keeps an iterator and its `next` method on the stack. Here it keeps the array and the next index,
   under a tag that no script can make. Generators reach into those two places, so they do not use this. */

#define JS_TAG_ARRAY_CURSOR JS_TAG_UNINITIALIZED

static js_always_inline bool js_is_array_cursor(JSValueConst value)
{
    return JS_VALUE_GET_TAG(value) == JS_TAG_ARRAY_CURSOR;
}

/* Whether `value` is an array that the built-in iterator would serve. */
static bool js_iterates_by_index(JSContext *ctx, JSValueConst value)
{
    JSValueConst arrays = ctx->class_proto[JS_CLASS_ARRAY], iterators = ctx->class_proto[JS_CLASS_ARRAY_ITERATOR];
    JSCFunctionType next = { .iterator_next = js_array_iterator_next };
    JSObject *p;

    if (!JS_IsObject(value))
        return false;
    p = JS_VALUE_GET_OBJ(value);
    if (p->class_id != JS_CLASS_ARRAY || p->shape->proto != JS_VALUE_GET_OBJ(arrays) ||
        (p->shape != ctx->array_shape && find_own_property1(p, JS_ATOM_Symbol_iterator)) ||
        !js_is_same_object(js_peek(ctx, arrays, JS_ATOM_Symbol_iterator), ctx->array_proto_values) ||
        !JS_IsCFunction(ctx, js_peek(ctx, iterators, JS_ATOM_next), next.generic, 0))
        return false;
    for (p = JS_VALUE_GET_OBJ(iterators); p; p = p->shape->proto) {
        if (p->is_exotic || find_own_property1(p, JS_ATOM_return))
            return false;
    }
    return true;
}

/* js_for_of_next, for a cursor that is at a hole or at the end. `record` is the array and the cursor. */
static no_inline __exception int js_array_cursor_next(JSContext *ctx, JSValue *record, JSValue *sp)
{
    uint32_t index = JS_VALUE_GET_INT(record[1]), length = 0;
    JSValue item = JS_UNDEFINED;

    if (!JS_IsUndefined(record[0]))
        JS_ToUint32(ctx, &length, JS_VALUE_GET_OBJ(record[0])->prop[0].u.value);
    if (index < length) {
        item = JS_GetPropertyUint32(ctx, record[0], index);
        if (JS_IsException(item))
            return -1;
        record[1] = JS_MKVAL(JS_TAG_ARRAY_CURSOR, index + 1);
    } else {
        set_value(ctx, &record[0], JS_UNDEFINED);
    }
    sp[0] = item;
    sp[1] = js_bool(index >= length);
    return 0;
}

/* Whether an object is ordinary and has no enumerable property, as a built-in prototype is. */
static bool js_hides_all_properties(JSObject *p)
{
    JSShapeProperty *names = get_shape_prop(p->shape);
    int flags = 0;

    for (int i = 0; i < p->shape->prop_count; i++)
        flags |= names[i].flags;
    return !p->is_exotic && !(flags & JS_PROP_ENUMERABLE);
}
