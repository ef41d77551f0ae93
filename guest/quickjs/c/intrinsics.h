/* Tests of whether a built-in is still the engine's own, so that a shortcut may stand in for it. None runs JavaScript. */

static bool JS_IsCFunction(JSContext *ctx, JSValueConst val, JSCFunction *func, int magic);
static JSValue js_get_this(JSContext *ctx, JSValueConst this_val);

/* The value of an own data property, or else undefined. */
static JSValueConst js_peek(JSContext *ctx, JSValueConst object, JSAtom atom)
{
    JSProperty *property;
    JSShapeProperty *found = find_own_property(&property, JS_VALUE_GET_OBJ(object), atom);

    /* A built-in method is made when it is first read. */
    if (unlikely(found && (found->flags & JS_PROP_TMASK) == JS_PROP_AUTOINIT)) {
        JS_FreeValue(ctx, JS_GetProperty(ctx, object, atom));
        found = find_own_property(&property, JS_VALUE_GET_OBJ(object), atom);
    }
    return found && !(found->flags & JS_PROP_TMASK) ? property->u.value : JS_UNDEFINED;
}

static js_always_inline bool js_is_same_object(JSValueConst value, JSValueConst object)
{
    return JS_IsObject(value) && JS_VALUE_GET_OBJ(value) == JS_VALUE_GET_OBJ(object);
}

/* Whether objects with this prototype, and no `constructor` of their own, make their results with `constructor`. */
static bool js_has_own_species(JSContext *ctx, JSValueConst prototype, JSValueConst constructor)
{
    JSCFunctionType get_this = { .getter = js_get_this };
    JSShapeProperty *found;
    JSProperty *species;

    if (!js_is_same_object(js_peek(ctx, prototype, JS_ATOM_constructor), constructor))
        return false;
    found = find_own_property(&species, JS_VALUE_GET_OBJ(constructor), JS_ATOM_Symbol_species);
    return found && (found->flags & JS_PROP_TMASK) == JS_PROP_GETSET && species->u.getset.getter &&
           JS_IsCFunction(ctx, JS_MKPTR(JS_TAG_OBJECT, species->u.getset.getter), get_this.generic, 0);
}
