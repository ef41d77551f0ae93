/* Remembers which shape follows which when a property is added.

   QuickJS finds only shapes that some object has at the moment. So on the way to { a, b, c } each object builds the
   shapes { a } and { a, b } anew, and destroys them. An entry keeps both of its shapes alive, until the next search for
   cycles. A hashed shape with a second owner is never changed in place, so an entry stays true. */

/* Larger objects are dictionaries, for which a shape per step would take quadratic time. */
#define JS_TRANSITION_MAX_PROPERTIES 64

static js_always_inline uint32_t js_transition_hash(JSShape *from, JSAtom atom)
{
    return hash32(from->hash ^ atom);
}

static js_always_inline JSTransition *js_transition_entry(JSRuntime *rt, uint32_t hash)
{
    return &rt->transitions[hash >> (32 - JS_TRANSITION_BITS)];
}

static void js_forget_transition(JSRuntime *rt, JSTransition *entry)
{
    JSShape *from = entry->from, *to = entry->to;

    if (from) {
        entry->from = entry->to = NULL;
        js_free_shape(rt, from);
        js_free_shape(rt, to);
    }
}

static void js_forget_transitions(JSRuntime *rt)
{
    for (size_t i = 0; i < countof(rt->transitions); i++)
        js_forget_transition(rt, &rt->transitions[i]);
}

/* Adds a property whose value the caller must set, if its shape is remembered. Otherwise, gives NULL. */
static js_always_inline JSProperty *js_follow_transition(JSRuntime *rt, JSObject *p, JSAtom atom, int flags)
{
    JSShape *from = p->shape, *to;
    JSTransition *entry = js_transition_entry(rt, js_transition_hash(from, atom));

    if (entry->from != from || entry->atom != atom || entry->flags != flags || p->is_prototype)
        return NULL;
    to = entry->to;
    if (to->prop_size != from->prop_size && js_arena_usable_size(rt, p->prop) < sizeof(JSProperty) * to->prop_size) {
        JSProperty *grown = js_realloc_rt(rt, p->prop, sizeof(JSProperty) * to->prop_size);
        if (!grown)
            return NULL;
        p->prop = grown;
    }
    p->shape = js_dup_shape(to);
    JS_REF_COUNT(from)--; /* The entry has a reference too. */
    return &p->prop[from->prop_count];
}

static JSProperty *js_add_property_by_search(JSContext *ctx, JSObject *p, JSAtom atom, int flags);

/* Adds a property that the object lacks, and leaves its value to the caller. Gives NULL if there is no memory. */
static JSProperty *add_property(JSContext *ctx, JSObject *p, JSAtom atom, int flags)
{
    JSRuntime *rt = ctx->rt;
    JSShape *from = p->shape;
    JSProperty *property;
    JSTransition *entry;
    uint32_t hash;

    if (!from->is_hashed || from->prop_count >= JS_TRANSITION_MAX_PROPERTIES || __JS_AtomIsTaggedInt(atom))
        return js_add_property_by_search(ctx, p, atom, flags);
    property = js_follow_transition(rt, p, atom, flags);
    if (property)
        return property;
    hash = js_transition_hash(from, atom);
    entry = js_transition_entry(rt, hash);
    /* Only a step that comes twice is worth the copy of a shape. */
    if (entry->last_miss != (uint16_t)(hash >> 4)) {
        entry->last_miss = hash >> 4;
        return js_add_property_by_search(ctx, p, atom, flags);
    }
    js_forget_transition(rt, entry);
    js_dup_shape(from);
    property = js_add_property_by_search(ctx, p, atom, flags);
    if (property)
        *entry = (JSTransition){ .from = from, .to = js_dup_shape(p->shape), .atom = atom, .flags = flags };
    else
        js_free_shape(rt, from);
    return property;
}

/* An empty object, with room for `count` properties. */
static JSValue js_new_object_with_room(JSContext *ctx, int count)
{
    JSValue object = JS_NewObject(ctx);
    JSProperty *room;
    int size = JS_PROP_INITIAL_SIZE;

    /* The sizes by which resize_properties grows a shape. */
    while (size < count)
        size = size * 3 / 2;
    if (!JS_IsException(object) && size > JS_VALUE_GET_OBJ(object)->shape->prop_size) {
        room = js_malloc_rt(ctx->rt, sizeof(JSProperty) * size);
        if (room) {
            js_free_rt(ctx->rt, JS_VALUE_GET_OBJ(object)->prop);
            JS_VALUE_GET_OBJ(object)->prop = room;
        }
    }
    return object;
}

/* `{ ...source }`, by giving an empty object the shape of a plain one. Says whether it could. */
static bool js_copy_with_shape(JSContext *ctx, JSObject *target, JSObject *source)
{
    JSShape *empty = target->shape, *shape = source->shape;
    JSShapeProperty *names = get_shape_prop(shape);
    JSProperty *room;

    if (target->class_id != JS_CLASS_OBJECT || source->class_id != JS_CLASS_OBJECT || !target->extensible ||
        target->is_prototype || empty->prop_count != 0 || !shape->is_hashed || shape->proto != empty->proto)
        return false;
    for (int i = 0; i < shape->prop_count; i++) {
        if (names[i].flags != JS_PROP_C_W_E || names[i].atom == JS_ATOM_NULL ||
            JS_AtomGetKind(ctx, names[i].atom) != JS_ATOM_KIND_STRING)
            return false;
    }
    room = js_realloc_rt(ctx->rt, target->prop, sizeof(JSProperty) * shape->prop_size);
    if (!room)
        return false;
    for (int i = 0; i < shape->prop_count; i++)
        room[i].u.value = js_dup(source->prop[i].u.value);
    target->prop = room;
    target->shape = js_dup_shape(shape);
    js_free_shape(ctx->rt, empty);
    return true;
}
