/* Runs the instructions of regexp-compile.h. */

/* A long scan counts towards the next look at the time limit. */
static inline void re_count_scan(REExecContext *s, size_t bytes)
{
    s->interrupt_counter -= min_int(bytes / 16, s->interrupt_counter);
}

/* The first place from `cptr` on at which a match can begin, or NULL. */
static inline const uint8_t *re_search(REExecContext *s, const uint8_t *search, const uint8_t *cptr)
{
    const uint8_t *table = search + RE_SEARCH_TABLE, *end = s->cbuf_end;
    int flags = search[RE_SEARCH_FLAGS];

    if (cptr == s->cbuf && (flags & RE_BEGINS_AT_START))
        return cptr;
    if (!(flags & RE_BEGINS_LATER))
        return NULL;
    if (s->cbuf_type == 0) {
        while (cptr < end && !re_table_has(table, *cptr))
            cptr++;
    } else {
        for (; cptr < end; cptr += 2) {
            uint32_t c = *(const uint16_t *)cptr;
            if (c < 256 ? re_table_has(table, c) : flags & RE_BEGINS_AT_WIDE)
                break;
        }
    }
    return cptr < end || (flags & RE_BEGINS_AT_END) ? cptr : NULL;
}

/* Where a `repeat` ends at the latest, or NULL if it fails. `*earliest` is where it may end at the earliest. */
static inline const uint8_t *re_repeat(REExecContext *s, const uint8_t *repeat, const uint8_t *cptr,
                                       const uint8_t **earliest)
{
    const uint8_t *table = repeat + RE_REPEAT_TABLE, *start = cptr, *end = s->cbuf_end;
    uint32_t min = get_u32(repeat + RE_REPEAT_MIN), max = get_u32(repeat + RE_REPEAT_MAX), count = 0, c;

    *earliest = start;
    if (s->cbuf_type == 0) {
        if (max < (size_t)(end - start))
            end = start + max;
        while (cptr < end && re_table_has(table, *cptr))
            cptr++;
        count = cptr - start;
        *earliest += min_uint32(min, count);
    } else {
        while (cptr < end && count < max) {
            const uint8_t *next = cptr;
            GET_CHAR(c, next, end, s->cbuf_type);
            if (c < 256 ? !re_table_has(table, c) : !re_atom_has(repeat + RE_REPEAT_BYTES, c, s->is_unicode))
                break;
            cptr = next;
            if (++count == min)
                *earliest = cptr;
        }
    }
    re_count_scan(s, cptr - start);
    return count < min ? NULL : cptr;
}

/* The next place before `cptr` at which to end a `repeat`. `pc` is what follows the loop. */
static inline const uint8_t *re_give_back(REExecContext *s, const uint8_t *pc, const uint8_t *cptr,
                                          const uint8_t *earliest)
{
    PREV_CHAR(cptr, earliest, s->cbuf_type);
    if (*pc == REOP_save_end)
        pc += 2;
    if (*pc == REOP_char && s->cbuf_type == 0) {
        while (cptr > earliest && *cptr != get_u16(pc + 1))
            cptr--;
    }
    return cptr;
}
