/* The common cases of the interpreter's instructions, with no call and no loop.

   wasmtime checks its epoch at the entry of each function and at the head of each loop, the dispatch loop included. So
   these cost more here than they do in native code. */

/* Goes straight to the next instruction if it is `op`, past the dispatch loop. These jumps must form no cycle, since
   WebAssembly can express only loops with one entry. */
#if DIRECT_DISPATCH
#define PREDICT(op) if (*pc == op) { opcode = *pc++; goto case_##op; }
#define PREDICT_DIGIT() if ((uint8_t)(*pc - OP_push_0) <= 7) { opcode = *pc++; goto case_OP_push_0; }
#else
#define PREDICT(op)
#define PREDICT_DIGIT()
#endif

/* Goes before a loop of a few rounds, which vector instructions would only slow. */
#ifdef __clang__
#define SHORT_LOOP _Pragma("clang loop vectorize(disable) unroll(disable)")
#else
#define SHORT_LOOP
#endif

static js_always_inline void js_release(JSRuntime *rt, JSValue value)
{
    if (JS_VALUE_HAS_REF_COUNT(value) && unlikely(--JS_REF_COUNT(JS_VALUE_GET_PTR(value)) <= 0))
        js_free_value_rt(rt, value);
}

static js_always_inline void js_store(JSRuntime *rt, JSValue *place, JSValue value)
{
    JSValue old = *place;

    *place = value;
    js_release(rt, old);
}

/* Where a method is, if the object or its prototype has it. NULL leaves the question to the full lookup. */
static js_always_inline JSValue *js_find_method(JSContext *ctx, JSValueConst object, JSAtom atom)
{
    JSShapeProperty *found;
    JSProperty *property;
    JSObject *p;

    if (likely(JS_IsObject(object))) {
        p = JS_VALUE_GET_OBJ(object);
        found = p->shape == ctx->array_shape && atom != JS_ATOM_length ? NULL : find_own_property(&property, p, atom);
        if (found)
            return likely(!(found->flags & JS_PROP_TMASK)) ? &property->u.value : NULL;
        /* The only exotic properties of an array are its items. */
        if (p->is_exotic && (p->class_id != JS_CLASS_ARRAY || __JS_AtomIsTaggedInt(atom)))
            return NULL;
        p = p->shape->proto;
        if (!p)
            return NULL;
    } else if (JS_VALUE_GET_TAG(object) == JS_TAG_STRING && atom != JS_ATOM_length && !__JS_AtomIsTaggedInt(atom)) {
        p = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_STRING]);
    } else {
        return NULL;
    }
    found = find_own_property(&property, p, atom);
    return found && !(found->flags & JS_PROP_TMASK) ? &property->u.value : NULL;
}

/* Where an own data property is, if it has all of the `required` flags. */
static js_always_inline JSValue *js_find_own_data(JSObject *p, JSAtom atom, int required)
{
    JSProperty *property;
    JSShapeProperty *found = find_own_property(&property, p, atom);

    if (likely(found && (found->flags & (JS_PROP_TMASK | JS_PROP_LENGTH | required)) == required))
        return &property->u.value;
    return NULL;
}

/* Where the instruction whose operand is at `pc` last found its property, as an index. A hint is checked at each use,
   so instructions can share one, and nothing ever has to clear it. */
#define JS_HINT(rt, pc) (rt)->property_hints[(uintptr_t)(pc) / 4 % countof((rt)->property_hints)]

/* js_find_own_data for the name at `pc`, if the property is where the hint says. */
static js_always_inline JSValue *js_find_by_hint(JSRuntime *rt, JSObject *p, const uint8_t *pc, int required)
{
    uint32_t index = JS_HINT(rt, pc);
    JSShape *shape = p->shape;

    if (likely(index < (uint32_t)shape->prop_count)) {
        JSShapeProperty *name = get_shape_prop(shape) + index;
        int mask = JS_PROP_TMASK | JS_PROP_LENGTH | required;
        if (likely(name->atom == get_u32(pc) && (name->flags & mask) == required))
            return &p->prop[index].u.value;
    }
    return NULL;
}

/* js_find_own_data for a global. A script's top-level names are properties of the global object, which no `let` hides. */
static js_always_inline JSValue *js_find_global(JSRuntime *rt, JSContext *ctx, const uint8_t *pc, int required)
{
    JSObject *global = JS_VALUE_GET_OBJ(ctx->global_obj);
    JSValue *value;

    if (unlikely(ctx->has_lexical_globals))
        return NULL;
    value = js_find_by_hint(rt, global, pc, required);
    if (unlikely(!value) && (value = js_find_own_data(global, get_u32(pc), required)))
        JS_HINT(rt, pc) = (JSProperty *)value - global->prop;
    return value;
}

/* js_find_own_data for `object[key]`. A string that is no atom yet names no property. */
static no_inline JSValue *js_find_keyed(JSRuntime *rt, JSValueConst object, JSValueConst key, int required)
{
    JSAtom atom;

    if (!JS_IsObject(object))
        return NULL;
    if (JS_VALUE_GET_TAG(key) == JS_TAG_STRING) {
        JSString *name = JS_VALUE_GET_STRING(key), *other;
        uint32_t hash = js_string_hash(rt, name);
        for (atom = rt->atom_hash[hash & (rt->atom_hash_size - 1)];; atom = other->hash_next) {
            if (atom == JS_ATOM_NULL)
                return NULL;
            other = rt->atom_array[atom];
            if (other->atom_type == JS_ATOM_TYPE_STRING &&
                (other == name || (other->hash == hash && js_string_eq(other, name))))
                break;
        }
    } else if (JS_VALUE_GET_TAG(key) == JS_TAG_INT && JS_VALUE_GET_INT(key) >= 0) {
        atom = __JS_AtomFromUInt32(JS_VALUE_GET_INT(key));
    } else {
        return NULL;
    }
    return js_find_own_data(JS_VALUE_GET_OBJ(object), atom, required);
}

/* js_strict_eq2, which it calls only for what the tags and addresses leave open. */
static js_always_inline bool js_is_equal(JSContext *ctx, JSValueConst left, JSValueConst right, JSStrictEqModeEnum mode)
{
    int tag = JS_VALUE_GET_TAG(left);

    if (tag == JS_VALUE_GET_TAG(right)) {
        if (tag == JS_TAG_INT || tag == JS_TAG_BOOL)
            return JS_VALUE_GET_INT(left) == JS_VALUE_GET_INT(right);
        if (tag == JS_TAG_OBJECT)
            return JS_VALUE_GET_OBJ(left) == JS_VALUE_GET_OBJ(right);
        if (tag == JS_TAG_STRING) {
            JSString *first = JS_VALUE_GET_STRING(left), *second = JS_VALUE_GET_STRING(right);
            if (first == second || first->len != second->len)
                return first == second;
            if (first->atom_type == JS_ATOM_TYPE_STRING && second->atom_type == JS_ATOM_TYPE_STRING)
                return false;
            return js_string_memcmp(first, second, first->len) == 0;
        }
    }
    return js_strict_eq2(ctx, left, right, mode);
}

/* Whether `left % right` is that of two positive integers, for which a division is far quicker than fmod. */
static js_always_inline bool js_remainder_of_integers(JSValue left, JSValue right, JSValue *remainder)
{
    double dividend, divisor;

    if (!js_arith_to_float64(left, &dividend) || !js_arith_to_float64(right, &divisor) ||
        !(dividend > 0 && dividend < 0x1p63 && divisor > 0 && divisor < 0x1p63) ||
        (double)(int64_t)dividend != dividend || (double)(int64_t)divisor != divisor)
        return false;
    *remainder = js_int64((int64_t)dividend % (int64_t)divisor);
    return true;
}

/* A call from the interpreter. A built-in function does not need the interpreter's large frame. */
static js_always_inline JSValue js_call_from_bytecode(JSContext *ctx, JSValueConst function, JSValueConst receiver,
                                                      int argc, JSValueConst *argv)
{
    if (JS_IsObject(function) && JS_VALUE_GET_OBJ(function)->class_id == JS_CLASS_C_FUNCTION)
        return js_call_c_function(ctx, function, receiver, argc, argv, 0);
    return JS_CallInternal(ctx, function, receiver, JS_UNDEFINED, argc, argv, 0);
}
