/* A merge sort for Array.prototype.sort.

   Scripts often compare with `a > b ? 1 : -1`, which leaves the order of ties to the engine. V8 only ever asks whether
   a later item goes before an earlier one, so a merge sort that does the same gives the same order. */

/* Sorts `items`, with `spare` as room for a half of them. After an exception, each item is still there once. */
static void js_merge_slots(ValueSlot *items, size_t count, ValueSlot *spare, struct array_sort_context *order)
{
    size_t middle = count / 2, earlier = 0, later = middle;

    if (middle > 1)
        js_merge_slots(items, middle, spare, order);
    if (count - middle > 1)
        js_merge_slots(items + middle, count - middle, spare, order);
    /* Data is often in order already. For a few items, the question costs more than it saves. */
    if (middle > 8 && js_array_cmp_generic(&items[middle], &items[middle - 1], order) >= 0)
        return;
    js_copy_bytes(spare, items, sizeof(ValueSlot) * middle);
    for (ValueSlot *next = items; earlier < middle; next++) {
        if (later < count && js_array_cmp_generic(&items[later], &spare[earlier], order) < 0)
            *next = items[later++];
        else
            *next = spare[earlier++];
    }
}

static void js_sort_slots(ValueSlot *items, size_t count, struct array_sort_context *order)
{
    ValueSlot *spare;

    if (count < 2)
        return;
    spare = js_malloc(order->ctx, sizeof(ValueSlot) * (count / 2));
    if (!spare) {
        order->exception = 1;
        return;
    }
    js_merge_slots(items, count, spare, order);
    js_free(order->ctx, spare);
}
